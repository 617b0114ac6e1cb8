"""Sentence boundaries, from punctuation, capitals and blank lines.

A single line break is no boundary, since text is often hard-wrapped, unless a list item follows.
"""

import re
from collections.abc import Iterator

from bridging_plugin.core.document import Span

BLANK_LINE = re.compile(r"(?:\r\n|\r(?!\n)|\n)[^\r\n]*[\r\n]|[\u2029\f]")
LIST_ITEM = re.compile(r"(?:[-*•]|[0-9]{1,2}[.)])[ \t]+[A-Z]|•")
UNSPACED_STOPS = frozenset("。！？")
STOP = re.compile(r"[.!?…。！？।؟۔]+")
CLOSERS = frozenset("\"'”’)]»」』）")
CITATION = re.compile(r"\[(?:[0-9][0-9,– -]{0,20}|citation needed)\]")
ATTRIBUTION = re.compile(r"[A-Z]\w{0,20}\s{1,2}(?:said|says?|asked|asks?|called|cried)[.,]")
LOWER_CASE = re.compile(r"[(\[]?[a-z]")
CONTINUATION = frozenset(",;:")

# Words that, with a capital, are likelier to open a sentence than to continue a name.
OPENER = (
    r"(?:A|An|The|This|That|These|Those|There|He|She|It|We|They|You|His|Her|Its|Our|Their|In|On|At"
    r"|As|If|When|While|After|But|And|So|Then|However|For|What|How|Why)(?![\w.-])"
)
NEW_SENTENCE = re.compile(rf"[\"“]?{OPENER}")
GLUED_OPENER = re.compile(rf"[\"“]?(?:{OPENER}|I(?:\s+|['’])[a-z])")
NAME = re.compile(r"[\"“]?[A-Z][a-z]")
LEADING_ABBREVIATIONS = frozenset({"e.g.", "i.e.", "vs.", "v.", "cf.", "Mr.", "Mrs.", "Ms.", "Dr."})


def sentence_starts(text: str, spans: list[Span]) -> Iterator[int]:
    """The first token of each sentence."""
    ending = ""  # The stop or abbreviation just passed, if only closing marks have followed it.
    closed, citation_end, previous_end, first = False, 0, 0, 0
    word, in_quotes = "", False  # The last word, and whether a straight quote is open.
    for index, (start, end) in enumerate(spans):
        gap, token = text[previous_end:start], text[start:end]
        previous_end = end
        if ending and token == "[" and (citation := CITATION.match(text, start)):
            citation_end = citation.end()
        in_quotes = in_quotes and "\n" not in gap
        opens = _opens(text, gap, token, end, in_quotes)
        in_quotes = opens if token == '"' else in_quotes
        trailing = start < citation_end or (token in CLOSERS and not opens)
        is_apart = gap or ending in UNSPACED_STOPS
        is_apart = is_apart or (ending and _is_glued_sentence(word, ending, text, start))
        if (
            not index
            or (gap not in ("", " ") and _breaks_layout(text, gap, start))
            or (ending and is_apart and not trailing and _ends(ending, closed, text, start))
        ):
            yield index
            ending, first = "", index
        if STOP.fullmatch(token) or (token[-1] == "." and index > first):
            ending, closed = token, False
        elif trailing:
            closed = True
        else:
            ending, word = "", token


def _opens(text: str, gap: str, token: str, end: int, in_quotes: bool) -> bool:
    """Whether a straight quote, which may do either, opens a quotation."""
    if token not in "\"'" or end == len(text) or text[end].isspace():
        return False
    return bool(gap) or (token == '"' and not in_quotes and text[end].isalpha())


def _is_glued_sentence(word: str, ending: str, text: str, start: int) -> bool:
    """Whether a sentence starts without a space, as in `pump!It` but not in `Yahoo!News`."""
    if not STOP.fullmatch(ending) or ending.endswith(("..", "…")):
        return False
    return bool(GLUED_OPENER.match(text, start) or (word.islower() and NAME.match(text, start)))


def _breaks_layout(text: str, gap: str, start: int) -> bool:
    return bool(BLANK_LINE.search(gap) or ("\n" in gap and LIST_ITEM.match(text, start)))


def _ends(ending: str, closed: bool, text: str, start: int) -> bool:
    """Whether the sentence is over, given its `ending` and the text from `start`."""
    if text[start] in CONTINUATION or STOP.match(text, start, start + 1):
        return False
    if not STOP.fullmatch(ending):
        return ending not in LEADING_ABBREVIATIONS and bool(NEW_SENTENCE.match(text, start))
    if ending in (".", "?", "!") and not closed:
        return True
    return not (LOWER_CASE.match(text, start) or (ending != "." and ATTRIBUTION.match(text, start)))
