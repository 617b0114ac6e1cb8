"""The trained layers that the networks share, from the encoder's states to scores and losses."""

import heapq
from itertools import chain
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.rnn import PackedSequence

from bridging_plugin.network.settings import ContextSettings, SpanSettings

FEATURE_SIZE = 20

# The first distance of each bucket after bucket 0: 0, 1, 2, 3, 4, 5-7, 8-15, 16-31, 32-63, 64+.
_BUCKET_STARTS = (1, 2, 3, 4, 5, 8, 16, 32, 64)
BUCKETS = len(_BUCKET_STARTS) + 1

# With `scope: document` the BiLSTM starts afresh after this many tokens, which bounds its memory.
LONGEST_RUN = 8192
# A weight that shuts an LSTM's gates, whatever else they are given.
_SHUT = -1e4


class Spans(NamedTuple):
    """Mentions, sorted by start and then by end."""

    starts: Tensor
    ends: Tensor


def bucket(distances: Tensor) -> Tensor:
    starts = torch.tensor(_BUCKET_STARTS, device=distances.device)
    return torch.bucketize(distances, starts, right=True)


def with_dummy(scores: Tensor) -> Tensor:
    """(mentions, candidates) -> (mentions, options): the dummy scores 0."""
    return functional.pad(scores, (1, 0))


def select(rows: Tensor, indices: Tensor) -> Tensor:
    """`rows[indices]` for a matrix, with a backward pass that is much quicker on a CPU."""
    return rows.index_select(0, indices.flatten()).view(*indices.shape, rows.size(1))


def learns_on_cpu(tensor: Tensor) -> bool:
    """Whether to take the routes that make a backward pass quick there. They give equal values."""
    return tensor.is_cpu and torch.is_grad_enabled()


class RowDropout(nn.Dropout):
    """Dropout on (mentions, candidates, size) with one mask for all of a mention's candidates.

    The candidates compete, so they should be judged on the same features; it is cheaper too.
    """

    def forward(self, input: Tensor) -> Tensor:
        if not self.training:
            return input
        return input * super().forward(input.new_ones(input.size(0), 1, input.size(2)))


class LayerMix(nn.Module):
    """A learned mix of the encoder's layers. It works token by token, and so window by window."""

    def __init__(
        self, settings: ContextSettings, layers: int, encoder_size: int, scale: float | None = None
    ) -> None:
        """Without a `scale`, one is learned."""
        super().__init__()
        self._normalize = settings.normalize_layers
        self.weights = nn.Parameter(torch.zeros(layers))
        self.scale = nn.Parameter(torch.ones(())) if scale is None else scale
        self.dropout = nn.Dropout(settings.input_dropout)
        self.size = 2 * settings.lstm_size if settings.residual else encoder_size
        self.projection = nn.Linear(encoder_size, self.size) if settings.residual else nn.Identity()

    def forward(self, states: Tensor) -> Tensor:
        """(tokens, layers, encoder size) -> (tokens, size)"""
        if self._normalize:
            states = functional.layer_norm(states, states.shape[-1:])
        weights = (self.scale * self.weights.softmax(0)).expand(len(states), 1, -1)
        return self.projection(self.dropout(torch.bmm(weights, states)[:, 0]))


class BiLstm(nn.Module):
    """Stacked, with a highway gate on every layer after the first."""

    def __init__(self, settings: ContextSettings, input_size: int) -> None:
        super().__init__()
        self._settings = settings
        self.size = 2 * settings.lstm_size
        sizes = [input_size] + [self.size] * (settings.lstm_layers - 1)
        self.layers = nn.ModuleList(
            nn.LSTM(size, settings.lstm_size, bidirectional=True) for size in sizes
        )
        self.gates = nn.ModuleList(nn.Linear(self.size, self.size) for _ in sizes[1:])
        self.dropout = nn.Dropout(settings.dropout)

    def forward(self, inputs: Tensor, sentences: Tensor) -> Tensor:
        """`sentences` gives each token's sentence. Returns (tokens, size)."""
        if len(inputs) == 0:
            return inputs.new_zeros(0, self.size)
        states = self._run(self.layers[0], inputs, sentences)
        for layer, gate in zip(self.layers[1:], self.gates, strict=True):
            outputs = self._run(layer, states, sentences)
            states = torch.lerp(states, outputs, gate(outputs).sigmoid())
        return states + inputs if self._settings.residual else states

    def _run(self, layer: nn.Module, inputs: Tensor, sentences: Tensor) -> Tensor:
        if self._settings.scope == "document":
            return self.dropout(torch.cat([layer(run)[0] for run in inputs.split(LONGEST_RUN)]))
        if sentences[0] == sentences[-1]:  # PyTorch's quick kernels take no packed input.
            return self.dropout(layer(inputs)[0])
        if learns_on_cpu(inputs):
            return self.dropout(_in_lanes(layer, inputs, sentences))
        # Pack without padding: all first tokens, then all second ones, longest sentence first.
        lengths = sentences.bincount()
        starts = lengths.cumsum(0) - lengths
        positions = torch.arange(len(sentences), device=sentences.device) - starts[sentences]
        ranks = lengths.argsort(descending=True, stable=True).argsort()
        order = (positions * len(lengths) + ranks[sentences]).argsort()
        packed = PackedSequence(inputs.index_select(0, order), positions.bincount().cpu())
        return self.dropout(layer(packed)[0].data.index_select(0, order.argsort()))


def _in_lanes(layer: Any, inputs: Tensor, sentences: Tensor) -> Tensor:
    """What packing gives, without its backward pass, which takes quadratic time on a CPU.

    The sentences lie end to end in lanes of about equal length, with a gap after each. One more
    input marks the gaps and shuts all gates there, so that the next sentence starts from zero.
    """
    lengths = sentences.unique_consecutive(return_counts=True)[1].tolist()
    lanes = (len(inputs) + len(lengths)) // (max(lengths) + 1)
    free = list(range(lanes))  # A heap of each lane's next place in the flattened (steps, lanes).
    places = [range(0)] * len(lengths)
    for index in sorted(range(len(lengths)), key=lambda index: -lengths[index]):
        places[index] = range(free[0], free[0] + lengths[index] * lanes, lanes)
        heapq.heapreplace(free, places[index].stop + lanes)
    tokens = torch.tensor(list(chain.from_iterable(places)))
    grid = inputs.new_zeros(max(free) // lanes * lanes, inputs.size(1) + 1)
    grid[:, -1] = 1
    grid[tokens] = functional.pad(inputs, (0, 1))
    weights = [
        functional.pad(weight, (0, 1), value=_SHUT) if name.startswith("weight_ih") else weight
        for name, weight in layer.named_parameters()
    ]
    state = [inputs.new_zeros(2, lanes, layer.hidden_size)] * 2
    # As `nn.LSTM` calls it: biases, one layer, no dropout, training, both directions, steps first.
    options = (True, 1, 0.0, True, True, False)
    outputs = torch.lstm(grid.unflatten(0, (-1, lanes)), state, weights, *options)[0]
    return select(outputs.flatten(0, 1), tokens)


class SpanEncoder(nn.Module):
    """Both ends, an attended head and the width."""

    def __init__(self, settings: SpanSettings, state_size: int) -> None:
        super().__init__()
        self._max_width = settings.max_width
        self.attention = nn.Linear(state_size, 1, bias=False)
        self.width = nn.Embedding(settings.max_width, FEATURE_SIZE)
        full_size = 3 * state_size + FEATURE_SIZE
        self.size = settings.size or full_size
        self.projection = nn.Linear(full_size, self.size) if settings.size else nn.Identity()
        self.dropout = nn.Dropout(settings.dropout)

    def forward(self, states: Tensor, spans: Spans, block_size: int) -> Tensor:
        """(tokens, state size) -> (mentions, size)"""
        attention = self.attention(states)[:, 0]
        blocks = zip(spans.starts.split(block_size), spans.ends.split(block_size), strict=True)
        return torch.cat([self._encode(states, attention, *block) for block in blocks])

    def _encode(self, states: Tensor, attention: Tensor, starts: Tensor, ends: Tensor) -> Tensor:
        # Shape: (mentions, max_width)
        tokens = starts[:, None] + torch.arange(self._max_width, device=starts.device)
        inside = tokens < ends[:, None]
        tokens = tokens * inside
        weights = attention[tokens].masked_fill(~inside, -torch.inf).softmax(1)
        widths = inside.sum(1)
        heads = functional.embedding_bag(
            tokens[inside],
            states,
            offsets=widths.cumsum(0) - widths,
            mode="sum",
            per_sample_weights=weights[inside],
        )
        parts = [select(states, starts), select(states, ends - 1), heads, self.width(widths - 1)]
        return self.dropout(self.projection(torch.cat(parts, dim=1)))


class PairLayer(nn.Module):
    """One layer over [mention; candidate; their product; features], computed in parts.

    That way the first two parts cost a product for each mention, and not for each pair.
    """

    def __init__(self, input_size: int, size: int, features: int, dropout: float) -> None:
        super().__init__()
        self.anaphor = nn.Linear(input_size, size)
        self.antecedent = nn.Linear(input_size, size, bias=False)
        self.product = nn.Linear(input_size, size, bias=False)
        self.features = nn.Linear(features, size, bias=False) if features else None
        self.dropout = RowDropout(dropout)

    def forward(
        self, own: Tensor, others: Tensor, terms: Tensor, features: Tensor | None
    ) -> Tensor:
        """`own` is (rows, input size), and all else (rows, candidates, a size).

        `terms` is `self.antecedent` of the candidates, with whatever else the caller adds.
        """
        return self.finish(self.product(own[:, None] * others), own, terms, features)

    def finish(self, hidden: Tensor, own: Tensor, terms: Tensor, features: Tensor | None) -> Tensor:
        """Add the other parts to the product's, in place."""
        if self.features is not None:
            hidden += self.features(features)
        hidden += terms
        hidden += self.anaphor(own)[:, None]
        return self.dropout(hidden.relu_())


def likelihood(scores: Tensor, gold: Tensor) -> Tensor:
    """The negative log of the right options' probability, summed over (mentions, options) rows."""
    scores, gold = learnable(scores, gold)
    return (scores.logsumexp(1) - scores.masked_fill(~gold, -torch.inf).logsumexp(1)).sum()


def learnable(scores: Tensor, gold: Tensor) -> tuple[Tensor, Tensor]:
    """Without the rows whose right options are all absent or masked."""
    rows = (gold & scores.isfinite()).any(1)
    return scores[rows], gold[rows]


def consistent_statuses(
    scores: Tensor, is_linked: Tensor, is_later: Tensor | None, is_bridging: Tensor, is_old: Tensor
) -> Tensor:
    """The best label among those that agree with each mention's links, if the inventory has any.

    `is_linked` and `is_later` (than its entity's first mention) have a value per mention, and
    `is_bridging` and `is_old` one per label.
    """
    allowed = (~is_bridging).expand_as(scores)
    if is_later is not None and is_old.any() and not (is_old | is_bridging).all():
        allowed = allowed & (is_old == is_later[:, None])
    if is_bridging.any():
        allowed = torch.where(is_linked[:, None], is_bridging, allowed)
    return scores.masked_fill(~allowed, -torch.inf).argmax(1)
