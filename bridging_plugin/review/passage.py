"""The stretch of a document that a question shows, with its phrases marked."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from html import escape

from bridging_plugin.document import Document, Mention, Span

OMISSION = "..."

# In tokens. Nine in ten of the training corpus's antecedents are within 130 of their anaphor.
_BEFORE = 150
_OPENING = 25
_REST_OF_SENTENCE = 30
_SHORTEST_OMISSION = 10
_LONGEST_PHRASE = 60
_LONGEST_TOKEN = 60  # In characters.


def marked_passage(document: Document, anaphor: Mention, options: dict[str, Mention]) -> str:
    """The document's opening, each option's sentence, and what leads up to the anaphor.

    The options are marked with their keys. The length has a bound, whatever the document's.
    """
    marked = {tag: _shown(mention) for tag, mention in (options | {"anaphor": anaphor}).items()}
    spans = [
        (0, min(_OPENING, _sentences(document, 0, 1)[1])),
        _sentences(document, max(0, anaphor.start - _BEFORE), anaphor.start + 1),
        *(_sentences(document, *span) for span in marked.values()),
    ]
    opening: defaultdict[int, str] = defaultdict(str)
    closing: defaultdict[int, str] = defaultdict(str)
    for tag, (start, end) in sorted(marked.items(), key=lambda item: item[1][0] - item[1][1]):
        opening[start] += f"<{tag}>"
        closing[end - 1] = f"</{tag}>{closing[end - 1]}"
    shown = list(_merged(spans))
    runs = (
        "".join(
            f"{_lead(document, token, start)}{opening[token]}{_word(document, token)}"
            f"{closing[token]}"
            for token in range(start, end)
        )
        for start, end in shown
    )
    end = shown[-1][1]
    is_cut = end < document.sentence_starts[document.sentence_of_token[end - 1] + 1]
    return f"\n{OMISSION}\n".join(runs) + f" {OMISSION}" * is_cut


def quoted(document: Document, mention: Mention) -> str:
    start, end = _shown(mention)
    words = "".join(_gap(document, t) + _word(document, t) for t in range(start, end)).strip()
    return f'"{words}"' if end == mention.end else f'"{words} {OMISSION}"'


def as_text(text: str, limit: int) -> str:
    """The user's text on one line, where it can open or close no mark."""
    return escape(" ".join(text[:limit].split()), quote=False) + OMISSION * (len(text) > limit)


def _shown(mention: Mention) -> Span:
    return mention.start, min(mention.end, mention.start + _LONGEST_PHRASE)


def _sentences(document: Document, start: int, end: int) -> Span:
    """A span widened to whole sentences, unless they are long."""
    starts, sentence = document.sentence_starts, document.sentence_of_token
    return (
        max(starts[sentence[start]], start - _REST_OF_SENTENCE),
        min(starts[sentence[end - 1] + 1], end + _REST_OF_SENTENCE),
    )


def _merged(spans: Iterable[Span]) -> Iterator[Span]:
    (first, last), *others = sorted(spans)
    for start, end in others:
        if start >= last + _SHORTEST_OMISSION:
            yield first, last
            first = start
        last = max(last, end)
    yield first, last


def _lead(document: Document, token: int, first: int) -> str:
    """What stands before a token: a space, or a new line and perhaps the name of a new speaker."""
    speaker = _speaker(document, token)
    label = f"{as_text(speaker, _LONGEST_TOKEN)}: " if speaker else ""
    if token == first:
        return label
    if speaker != _speaker(document, token - 1):
        return f"\n{label}"
    sentence = document.sentence_of_token
    return "\n" if sentence[token] != sentence[token - 1] else _gap(document, token)


def _speaker(document: Document, token: int) -> str:
    if document.speakers is None:
        return ""
    sentence = document.sentence_of_token[token]
    return document.speakers[sentence][token - document.sentence_starts[sentence]].strip("-_ ")


def _gap(document: Document, token: int) -> str:
    return " " if token and document.offsets[token - 1][1] < document.offsets[token][0] else ""


def _word(document: Document, token: int) -> str:
    return as_text(document.tokens[token], _LONGEST_TOKEN)
