"""What all members share: passages of text, and the features of mentions, pairs and entities.

Documents become a stream of passages, so that memory depends on no document's length. A long
document is cut into segments, between sentences where it can be. A passage is a few segments side
by side, which lets many short documents share each tensor operation.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from bridging_plugin.core.document import Document, Span
from bridging_plugin.network.encoder import Encoder
from bridging_plugin.network.inputs import Words, candidate_indices
from bridging_plugin.network.layers import BUCKETS, Spans, bucket, select
from bridging_plugin.systems.cascade.chains import Entities

SEGMENT_TOKENS = 2048
PASSAGE_TOKENS = 4096
# The encoder reads this many tokens of the previous segment again, as context.
_CONTEXT_TOKENS = 48

# Two distances in buckets; same string, same head word, nesting, and the cosine of the cores.
SURFACE_FEATURES = 2 * BUCKETS + 4

_CORE_TOKENS = 8
_ROWS_PER_BLOCK = 64
_TOKENS_FOR_STATISTICS = 20_000

ENTITY_FEATURES = BUCKETS + 14

_LOOKAHEAD = 30
_LARGEST_SIZE = 40


class Segment(NamedTuple):
    number: int
    """The document's place in the batch."""
    document: Document
    start: int
    end: int
    given: list[Span]
    """The document's mentions that start here, in text order."""

    @property
    def context(self) -> int:
        return min(self.start, _CONTEXT_TOKENS)

    @property
    def encoder_input(self) -> list[str]:
        return self.document.tokens[self.start - self.context : self.end]


class Passage:
    """Every tensor has a value per token."""

    def __init__(self, segments: list[Segment], device: torch.device) -> None:
        self.segments = segments
        self.finds_mentions = segments[0].document.mentions is None
        lengths = torch.tensor([segment.end - segment.start for segment in segments], device=device)
        self.segment_of_token = torch.repeat_interleave(lengths)
        self.documents = lengths.new_tensor([s.number for s in segments])[self.segment_of_token]
        self.positions = lengths.new_tensor([t for s in segments for t in range(s.start, s.end)])
        self.sentences = lengths.new_tensor(
            [n for s in segments for n in s.document.sentence_of_token[s.start : s.end]]
        )
        tokens = [token for s in segments for token in s.document.tokens[s.start : s.end]]
        keys = self.segment_of_token * (int(self.sentences.max()) + 1) + self.sentences
        self.words = Words.of_tokens(tokens, keys.unique_consecutive(return_inverse=True)[1])

    def given_spans(self) -> Spans:
        """Counted through the passage. A mention that outruns its segment is read to there."""
        offsets = accumulate((s.end - s.start for s in self.segments), initial=0)
        edges = [
            (offset + start - segment.start, offset + min(end, segment.end) - segment.start)
            for segment, offset in zip(self.segments, offsets, strict=False)
            for start, end in segment.given
        ]
        return Spans(*self.positions.new_tensor(edges).view(-1, 2).T.contiguous())


def passages(documents: Sequence[Document], device: torch.device) -> Iterator[Passage]:
    """Either all documents have mentions or none has. One without tokens is in no passage."""
    segments: list[Segment] = []
    tokens = 0
    for number, document in enumerate(documents):
        for segment in _segments(number, document):
            if tokens + segment.end - segment.start > PASSAGE_TOKENS:
                yield Passage(segments, device)
                segments, tokens = [], 0
            segments.append(segment)
            tokens += segment.end - segment.start
    if segments:
        yield Passage(segments, device)


def _segments(number: int, document: Document) -> Iterator[Segment]:
    given = sorted((mention.start, mention.end) for mention in document.mentions or ())
    breaks, start = document.sentence_starts, 0
    while start < len(document.tokens):
        end = breaks[bisect_right(breaks, start + SEGMENT_TOKENS) - 1]
        if end <= start:
            end = start + SEGMENT_TOKENS
        own = given[bisect_left(given, (start, 0)) : bisect_left(given, (end, 0))]
        yield Segment(number, document, start, end, own)
        start = end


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


class Salience(NamedTuple):
    features: Tensor
    """(anaphors, candidates, features)"""
    same_entity: Tensor
    """(anaphors, candidates, candidates), 1.0 where two candidates corefer."""


def salience(mentions: Mentions, entities: Entities, pairs: Candidates) -> Salience:
    """Each candidate's entity: its recency, its size, and its place around the anaphor."""
    own, others = pairs.rows[:, None], pairs.candidates
    ids = entities.ids[others].masked_fill(~pairs.exists, -1)
    same = (ids[:, :, None] == ids[:, None, :]).float()

    def count(condition: Tensor) -> Tensor:
        """How many mentions of each candidate's entity meet the condition."""
        return (same @ condition.float()[:, :, None])[:, :, 0]

    # The mentions after the anaphor. The next segment may not have been read yet.
    ahead = own + torch.arange(1, _LOOKAHEAD + 1, device=own.device)
    known = ahead < len(entities.ids)
    ahead = ahead * known
    known &= mentions.documents[ahead] == mentions.documents[own]
    known &= mentions.segments[ahead] == mentions.segments[own]
    recurs = (ids[:, :, None] == entities.ids[ahead][:, None]) & known[:, None]
    within = (recurs & (mentions.ends[ahead] <= mentions.ends[own])[:, None]).any(2)

    nearer = same.tril(-1).sum(2)
    is_latest = nearer == 0
    sentences_apart = mentions.sentences[own] - mentions.sentences[others]
    gaps = mentions.starts[own] - mentions.ends[others]
    columns = [
        is_latest,
        nearer.log1p(),
        same.sum(2).log(),
        entities.sizes[others].clamp(max=_LARGEST_SIZE).log(),
        entities.sizes[others] == 1,
        entities.in_opening[others],
        count(sentences_apart <= 1).log1p(),
        count(sentences_apart == 0) > 0,
        count(mentions.ends[others] > mentions.ends[own]) > 0,
        within | (count(mentions.starts[others] == mentions.starts[own]) > 0),
        recurs.sum(2).log1p(),
        mentions.depths[others].clamp(max=2),
        gaps.clamp(min=0).log1p() / 2,
        (mentions.ends - mentions.starts)[others].log(),
    ]
    recency = functional.one_hot(bucket(is_latest.cumsum(1) - 1), BUCKETS) * is_latest[:, :, None]
    scalars = torch.stack([column.float() for column in columns], dim=2)
    return Salience(torch.cat([recency.float(), scalars], dim=2), same)
