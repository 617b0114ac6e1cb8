"""What is known of mentions and pairs straight from the encoder. All members share it."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from bridging_plugin.network.encoder import Encoder
from bridging_plugin.network.inputs import Spans, candidate_indices
from bridging_plugin.network.layers import BUCKETS, bucket, select
from bridging_plugin.systems.cascade.passages import Passage

# Two distances in buckets; same string, same head word, nesting, and the cosine of the cores.
SURFACE_FEATURES = 2 * BUCKETS + 4

_CORE_TOKENS = 8
_ROWS_PER_BLOCK = 64
_TOKENS_FOR_STATISTICS = 20_000


class Standardizer(nn.Module):
    """Gives each dimension of each layer a mean of 0 and a variance of 1.

    A few of RoBERTa's dimensions are forty times the size of the rest, and would drown them. The
    statistics come from the first tokens of training, and then stay fixed.
    """

    tokens: Tensor
    mean: Tensor
    variance: Tensor

    def __init__(self, layers: int, size: int) -> None:
        super().__init__()
        self.register_buffer("tokens", torch.zeros(()))
        self.register_buffer("mean", torch.zeros(layers, size))
        self.register_buffer("variance", torch.ones(layers, size))

    @torch.no_grad()
    def observe(self, states: Tensor) -> None:
        if self.training and self.tokens < _TOKENS_FOR_STATISTICS:
            self.tokens += len(states)
            share = len(states) / self.tokens
            variance, mean = torch.var_mean(states, dim=0, correction=0)
            self.variance.lerp_(variance + (1 - share) * (mean - self.mean).square(), share)
            self.mean.lerp_(mean, share)

    def forward(self, states: Tensor) -> Tensor:
        return (states - self.mean).mul_((self.variance + 1e-4).rsqrt())


class Mentions(NamedTuple):
    """A row per mention, in text order. Tokens and sentences are counted through the document."""

    documents: Tensor
    segments: Tensor
    """The first token of the mention's segment."""
    starts: Tensor
    ends: Tensor
    sentences: Tensor
    strings: Tensor
    heads: Tensor
    depths: Tensor
    """How many other mentions cover the head word."""
    cores: Tensor
    """(mentions, encoder size): the mean state from the first word to the head word."""
    queries: Tensor
    keys: Tensor
    """Both (mentions, attention heads, head size), of the core."""


class Candidates(NamedTuple):
    """Mentions with their candidates, nearest first."""

    rows: Tensor
    candidates: Tensor
    """(rows, candidates) mention indices; the row's own where `exists` is false."""
    exists: Tensor
    features: Tensor
    """(rows, candidates, features)"""
    matches: Tensor
    """(rows, 2): whether any candidate has the same string, and the same head word."""

    def narrow(self, rows: Tensor, candidates: int) -> "Candidates":
        columns = (part[rows, :candidates] for part in self[1:4])
        return Candidates(self.rows[rows], *columns, self.matches[rows])  # type: ignore[call-arg]


def describe_mentions(
    passage: Passage,
    spans: Spans,
    states: Tensor,
    standardizer: Standardizer,
    encoder: Encoder | None,
) -> Mentions:
    """`states` is the encoder's (tokens, layers, size). Without `encoder`, there are no keys."""
    heads = passage.words.head_tokens(spans)
    tokens = heads[:, None] - torch.arange(_CORE_TOKENS, device=heads.device)
    inside = tokens >= spans.starts[:, None]
    widths = inside.sum(1)
    cores = functional.embedding_bag(tokens[inside], states.flatten(1), widths.cumsum(0) - widths)
    cores = cores.view(len(heads), *states.shape[1:])
    nothing = cores.new_zeros(len(heads), 0, 1)
    with torch.no_grad():
        queries, keys = (nothing, nothing) if encoder is None else encoder.queries_and_keys(cores)
    opened, closed = (edges.bincount(minlength=len(states) + 1) for edges in spans)
    surface = passage.words.surface(spans)
    segment_starts = heads.new_tensor([segment.start for segment in passage.segments])
    return Mentions(
        passage.documents[spans.starts],
        segment_starts[passage.segment_of_token[spans.starts]],
        passage.positions[spans.starts],
        passage.positions[spans.ends - 1] + 1,
        passage.sentences[spans.starts],
        surface.strings,
        surface.heads,
        (opened - closed).cumsum(0)[heads] - 1,
        standardizer(cores).mean(1),
        queries,
        keys,
    )


@torch.no_grad()
def describe_pairs(mentions: Mentions, first_row: int, reach: int) -> Candidates:
    """Pair each mention from `first_row` on with up to `reach` earlier ones of its document."""
    rows = torch.arange(first_row, len(mentions.starts), device=mentions.starts.device)
    earlier = rows - torch.searchsorted(mentions.documents, mentions.documents[rows])
    candidates = candidate_indices(rows, int(earlier.max().clamp(1, reach)))
    exists = rows[:, None] - candidates <= earlier[:, None]
    own = rows[:, None]
    candidates = torch.where(exists, candidates, own)

    same_string = exists & (mentions.strings[own] == mentions.strings[candidates])
    same_head = exists & (mentions.heads[own] == mentions.heads[candidates])
    nested = mentions.starts[own] < mentions.ends[candidates]
    features = mentions.cores.new_zeros(*exists.shape, SURFACE_FEATURES + mentions.keys.size(1))
    sentences_apart = mentions.sentences[own] - mentions.sentences[candidates]
    distances = torch.stack([bucket(own - candidates), BUCKETS + bucket(sentences_apart)], dim=2)
    features.scatter_(2, distances, 1.0)
    features[:, :, 2 * BUCKETS : 2 * BUCKETS + 3] = torch.stack([same_string, same_head, nested], 2)
    for start in range(0, len(rows), _ROWS_PER_BLOCK):
        block = slice(start, start + _ROWS_PER_BLOCK)
        affinities = _affinities(mentions, rows[block], candidates[block], exists[block])
        features[block, :, SURFACE_FEATURES - 1 :] = affinities
    matches = torch.stack([same_string.any(1), same_head.any(1)], dim=1).float()
    return Candidates(rows, candidates, exists, features, matches)


def _affinities(mentions: Mentions, rows: Tensor, candidates: Tensor, exists: Tensor) -> Tensor:
    """(rows, candidates, 1 + attention heads): the cosine, then each head's attention.

    A head's attention is shared out among the candidates and the mention itself. Its cube root
    keeps small shares apart.
    """
    first, end = int(candidates.min()), int(rows[-1]) + 1
    own = slice(end - len(rows), end)
    # Shape: (rows, options), as indices into a flattened (rows, nearby mentions); 0 is the row.
    options = torch.cat([rows[:, None], candidates], dim=1) - first
    options += torch.arange(len(rows), device=rows.device)[:, None] * (end - first)

    cores = functional.normalize(mentions.cores[first:end], dim=1)
    cosines = (cores[-len(rows) :] @ cores.T).flatten()[options[:, 1:]]
    logits = mentions.queries[own].transpose(0, 1) @ mentions.keys[first:end].permute(1, 2, 0)
    logits = select(logits.flatten(1).T.contiguous(), options)
    logits[:, 1:].masked_fill_(~exists[:, :, None], -torch.inf)
    attention = logits.log_softmax(1)[:, 1:].div_(3).exp_()
    return 3 * torch.cat([cosines[:, :, None], attention], dim=2)
