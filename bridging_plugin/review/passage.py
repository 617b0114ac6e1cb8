"""A stretch of a document with its questions, as the language model reads it."""

import hashlib
import json
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, groupby, pairwise
from math import ceil

from bridging_plugin.answers.names import Kind, one_line
from bridging_plugin.core.document import Mention, Span
from bridging_plugin.review.questions import Option, Question, Questions
from bridging_plugin.text.outline import headings, trails

OMISSION = "..."

# In tokens.
_LONGEST_PASSAGE = 1500
_LEAD_IN = 100
_LONGEST_LINE = 120
_LONGEST_PHRASE = 12
# In characters.
_LONGEST_TOKEN = 60
_LONGEST_NAME = 120
_LONGEST_CONTEXT = 5000


def digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


@dataclass(frozen=True)
class Passage:
    text: str
    questions: dict[int, Question]
    """By the number that each has in `text`."""
    lines: dict[int, Span]
    """The tokens of each line that is shown, by its number."""
    source: Questions

    @cached_property
    def id(self) -> str:
        """A hash of all that an answer depends on, but the instructions. Scores play no part."""
        places = [
            [q.mention.extent, [o.mention and o.mention.extent for o in q.options.values()]]
            for q in self.questions.values()
        ]
        return f"passage-{digest([self.text, self.lines, places])[:16]}"


def passages(questions: Questions) -> Iterator[Passage]:
    """The document in parts of about the same length, without those that have no question.

    Each also shows the context, the title, the headings that it stands under, the lines that lead
    up to it, and the line of every option. Its length has a bound, whatever the document's.
    """
    if not questions.asked:
        return
    lines, size = _Lines(questions), len(questions.document.tokens)
    length = ceil(size / ceil(size / _LONGEST_PASSAGE))

    def part(question: Question) -> int:
        return lines.spans[lines.of(question.mention.start)][0] // length

    for number, asked in groupby(questions.asked, part):
        first = lines.of(max(0, number * length - _LEAD_IN))
        last = lines.of(min(size, (number + 1) * length) - 1)
        yield lines.passage(first, last, dict(enumerate(asked, 1)))


class _Lines:
    """A document as numbered lines: its sentences, and the pieces of any that is very long."""

    def __init__(self, questions: Questions) -> None:
        self._questions = questions
        self._document = document = questions.document
        self.spans = [
            (start, min(start + _LONGEST_LINE, end))
            for first, end in pairwise(document.sentence_starts)
            for start in range(first, end, _LONGEST_LINE)
        ]
        self._speakers = list(chain.from_iterable(document.speakers or ()))
        self._trails = list(trails(headings(document)))

    def of(self, token: int) -> int:
        return bisect_right(self.spans, token, key=lambda span: span[0]) - 1

    def passage(self, first: int, last: int, asked: dict[int, Question]) -> Passage:
        under: defaultdict[int, list[str]] = defaultdict(list)
        shown = {0, *self._above(first), *range(first, last + 1)}
        for number, question in asked.items():
            under[self.of(question.mention.start)].append(self._question(number, question))
            shown |= {self.of(o.mention.start) for o in question.options.values() if o.mention}
        context = self._document.context
        rows = [f"Context: {_cut(context.text, _LONGEST_CONTEXT)}"] if context else []
        speaker = ""
        for before, line in pairwise([-1, *sorted(shown)]):
            if line > before + 1:
                rows.append(OMISSION)
            text, speaker = self._spoken(line, speaker if line == before + 1 else "")
            rows += [f"{line + 1} {text}", *under[line]]
        spans = {line + 1: self.spans[line] for line in sorted(shown)}
        return Passage("\n".join(rows), asked, spans, self._questions)

    def _above(self, line: int) -> list[int]:
        """The lines of the headings that a line stands under."""
        place = bisect_right(self._trails, self.spans[line][0], key=lambda trail: trail[-1].start)
        return [self.of(heading.start) for heading in self._trails[place - 1]] if place else []

    def _spoken(self, line: int, speaker: str) -> tuple[str, str]:
        """A line with the name of each new speaker in it, and who speaks last."""
        pieces = []
        for own, run in groupby(range(*self.spans[line]), self._speaker):
            tokens = list(run)
            pieces += [f"{own}:"] if own and own != speaker else []
            pieces.append(self._words(tokens[0], tokens[-1] + 1))
            speaker = own
        return " ".join(pieces), speaker

    def _speaker(self, token: int) -> str:
        return _cut(self._speakers[token].strip("-_ "), _LONGEST_TOKEN) if self._speakers else ""

    def _question(self, number: int, question: Question) -> str:
        line = self.of(question.mention.start)
        options = (f"{key} {self._option(own, line)}" for key, own in question.options.items())
        label = f"{'Q' if question.link else 'P'}{number}"
        return f"{label} {self._phrase(question.mention, line)}: {'; '.join(options)}"

    def _phrase(self, mention: Mention, line: int) -> str:
        """The words asked about, with their neighbours if the line has them twice."""
        start, end = mention.start, min(mention.end, mention.start + _LONGEST_PHRASE)
        (first, last), tokens = self.spans[line], self._document.tokens
        own = [token.lower() for token in tokens[start:end]]
        words = [token.lower() for token in tokens[first:last]]
        phrase = self._words(start, end) + f" {OMISSION}" * (end < mention.end)
        if sum(words[place : place + len(own)] == own for place in range(len(words))) < 2:
            return f'"{phrase}"'
        before, after = (
            self._words(max(first, start - 2), start),
            self._words(end, min(last, end + 2)),
        )
        among = one_line(f"{before} [{phrase}] {after}")
        return f'"{phrase}" in "{among}"'

    def _option(self, option: Option, line: int) -> str:
        if option.mention is None:
            return _name(option.name.text) + " (context)" * (option.context_entity is not None)
        own = self._questions.names.of_mention(option.mention)
        text = _name(own.text)
        whole = self._questions.names.of_entity(option.mention)
        if whole.kind < min(own.kind, Kind.CLAUSE) and whole.noun not in own.text:
            text += f" = {_name(whole.text)}"
        place = self.of(option.mention.start)
        return text if place == line else f"{text} ({place + 1})"

    def _words(self, start: int, end: int) -> str:
        document = self._document
        return "".join(
            " " * bool(document.gap(token)) + _cut(document.tokens[token], _LONGEST_TOKEN)
            for token in range(start, end)
        ).strip()


def _name(text: str) -> str:
    """A name that cannot pass for two options."""
    return _cut(text, _LONGEST_NAME).replace(";", ",")


def _cut(text: str, limit: int) -> str:
    """The user's text on one line, so that it cannot pass for a line of ours."""
    return one_line(text[:limit]) + OMISSION * (len(text) > limit)
