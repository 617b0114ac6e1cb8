"""Documents as a stream of passages, so that memory depends on no document's length.

A long document is cut into segments, between sentences where it can be. A passage is a few
segments side by side, which lets many short documents share each tensor operation.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

import torch

from bridging_plugin.core.document import Document, Span
from bridging_plugin.network.inputs import Spans, Words

SEGMENT_TOKENS = 2048
PASSAGE_TOKENS = 4096
# The encoder reads this many tokens of the previous segment again, as context.
_CONTEXT_TOKENS = 48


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
