"""From raw text to a document. Words are spaCy's, adjusted to GUM's conventions."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache
from itertools import islice, pairwise
from typing import Any

from bridging_plugin.core.document import Document, Span
from bridging_plugin.errors import InputError
from bridging_plugin.text.sentences import OPENER, sentence_starts
from bridging_plugin.text.spelling import VisibleText

SURROGATE = re.compile("[\ud800-\udfff]")
MAX_TOKENS = 2_000_000
MAX_CHARACTERS = 20_000_000

# What text keeps from the web page or the terminal that it was copied from.
LEFTOVER = re.compile(
    r"(?P<line></?br ?/?>)|(?P<paragraph></?(?:p|div|li|[ou]l)>)|&nbsp;|\x1b\[[0-9;]*m"
    r"|</?(?:[biu]|em|strong)>|<(?:a|span) \w+=[^<>]*>|</(?:a|span)>",
    re.IGNORECASE,
)
BREAKS: dict[str | None, str] = {"line": "\n", "paragraph": "\n\n", None: ""}

# Chinese, Japanese, Thai, Lao, Burmese and Khmer put no spaces between words, so each character is
# a token, as is their punctuation.
UNSPACED = (
    r"\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3001-\u30ff\u3400-\u9fff\uff01\uff08\uff09\uff0c"
    r"\uff1a\uff1b\uff1f"
)
CHUNK = re.compile(rf"[{UNSPACED}]|[^\s{UNSPACED}]+")

# spaCy's time grows with the square of a run's length, so a longer run stays one token.
LONGEST_SPLIT = 300
_REMEMBERED_WORDS = 100_000

# An accent that is a character of its own. spaCy's rules take it for no letter, so one stands in.
ACCENT = re.compile("[\u0300-\u036f]")
# `friend(s)` is one word, so letters stand in here too.
OPTIONAL_PLURAL = re.compile(r"(?<=[A-Za-z])\([sS]\)(?!\w)")

# GUM splits at hyphens, except after these.
BOUND_PREFIXES = """anti co counter cross e ex inter mid mini multi non post pre pro re semi socio
    sub"""
ABBREVIATIONS = """al. approx. ca. cf. ch. dept. div. ed. eds. est. etc. Fig. Fri. Lt. Capt. Col.
    Sgt. Sr. Mlle. Mme. MR. MRS. DR. Mon. Tues. Wed. Thurs. pp. vol. Vol. Ave. Blvd. n.d. M.Sc."""
SPLIT_WORDS = "wan|na lot|ta out|ta gim|me lem|me and|/|or"
WHOLE_WORDS = "s/he uh-oh uh-huh mm-hmm"
NOT_CONTRACTIONS = frozenset({"id", "Id", "wed", "Wed", "hes", "Hes", "whys", "whos"})

# Where a space is missing beside punctuation: `van(it`, `cheap)and`, `pump!It`, `van."It`.
GLUE = re.compile(
    r"""(?<=[!?)"”])(?=[^\W\d_])(?!s\b)|(?<=[^\W\d_][)!?])(?=\d)|(?<=[\w.,:;!?)])(?=[(“]\w)"""
    r"""|(?<=[a-z'’]{2}[.,;:])(?=[A-Z][a-z'’]|[AI]\Z)|(?<=[\d)]\.)(?=[A-Z][a-z])"""
)
ADDRESS = re.compile(r"://|www\.|\w@\w|\w\.[a-z]+/")

# Where a full stop's place depends on the words around it.
LIST_NUMBER = re.compile(r"[0-9]{1,2}(\.[0-9]{1,2})*\.")
NUMBER_SIGN = re.compile(r"[Nn]os?\.\s+[0-9]")
LETTER_THEN_SENTENCE = re.compile(rf"[A-Za-z]\.\s+{OPENER}")
# A unit keeps its full stop where the sentence goes on. The second kind are also words.
UNIT = re.compile(
    r"(?<![^\W\d])(?i:tsps?|tbsps?|tbs|fl|oz|lbs?|qts?|pts?|pkgs?|doz|sq|cu|ft|yds?|[ckm]m|[km]g|ml"
    r"|hrs?|yrs?|wks?|mos?)\.\Z|[\d¼-¾] ?(?:in|mi|gal|mins?|secs?|[cg])\.\Z"
)
GOES_ON = re.compile(r"[ \xa0]\(?[a-z\d]")


def tokenize(
    text: str, id: str = "text", *, boundaries: Iterable[int] = (), find_markup: bool = True
) -> Document:
    """Split text into sentences and words, the way GUM does. The text itself is kept as given.

    `boundaries` are character offsets that no token may straddle, such as the edges of mentions.
    Invisible format characters, such as soft hyphens, neither make nor move a boundary. With
    `find_markup`, leftovers such as `<br />` count as the white space that a reader would see.
    """
    check_length(text, id)
    if SURROGATE.search(text):
        raise InputError(
            f"document {id!r} holds half of a surrogate pair, which is not a character; "
            "was the text cut inside an emoji, or not UTF-8?"
        )
    boundaries = sorted(boundaries)
    laid_out, markup = _laid_out(text, boundaries) if find_markup else (text, [])
    visible = VisibleText(laid_out)
    clean = visible.text
    # Counting runs between spaces is far quicker than tokenizing, and there are never more.
    check_tokens(clean, id, CHUNK)
    cuts = sorted(set(map(visible.offset, boundaries)))
    spans = list(islice(_cut(word_spans(clean), cuts), MAX_TOKENS + 1))
    if len(spans) > MAX_TOKENS:
        raise _too_long(id, f"{MAX_TOKENS:,} tokens")
    placed = spans if len(clean) == len(text) else map(visible.original, spans)
    tokens = [text[start:end] for start, end in placed]
    edges = [*sentence_starts(clean, spans), len(tokens)]
    return Document(id, [tokens[start:end] for start, end in pairwise(edges)], text, markup=markup)


def _laid_out(text: str, boundaries: list[int]) -> tuple[str, list[Span]]:
    """The text with white space of the same length for each tag that no boundary divides."""
    markup = []

    def blank(tag: re.Match[str]) -> str:
        if bisect_right(boundaries, tag.start()) < bisect_left(boundaries, tag.end()):
            return tag[0]
        markup.append(tag.span())
        return BREAKS[tag.lastgroup].ljust(len(tag[0]))

    return LEFTOVER.sub(blank, text), markup


def check_length(text: str, id: str) -> None:
    if len(text) > MAX_CHARACTERS:
        raise _too_long(id, f"{MAX_CHARACTERS:,} characters")


def check_tokens(text: str, id: str, token: re.Pattern[str]) -> None:
    if len(text) > MAX_TOKENS and next(islice(token.finditer(text), MAX_TOKENS, None), None):
        raise _too_long(id, f"{MAX_TOKENS:,} tokens")


def _cut(spans: Iterator[Span], boundaries: list[int]) -> Iterator[Span]:
    if not boundaries:
        yield from spans
    for start, end in spans:
        inside = boundaries[bisect_right(boundaries, start) : bisect_left(boundaries, end)]
        yield from pairwise([start, *inside, end])


def _too_long(id: str, limit: str) -> InputError:
    return InputError(f"document {id!r} has more than {limit}; split it into shorter documents")


def word_spans(text: str) -> Iterator[Span]:
    """The characters of each token."""
    previous_end = 0
    for match in CHUNK.finditer(text):
        start, end = match.span()
        lengths = _token_lengths(match[0]) if end - start <= LONGEST_SPLIT else (end - start,)
        if text[end - 1] == ".":
            opens_line = not previous_end or "\n" in text[previous_end:start]
            if NUMBER_SIGN.match(text, start) or (opens_line and LIST_NUMBER.fullmatch(match[0])):
                lengths = (end - start,)
            elif end - start == 2 and LETTER_THEN_SENTENCE.match(text, start):
                lengths = (1, 1)
            elif GOES_ON.match(text, end) and UNIT.search(text, max(end - 8, 0), end):
                lengths = (*lengths[:-2], sum(lengths[-2:])) if lengths[-1] == 1 else lengths
        for length in lengths:
            yield start, start + length
            start += length
        previous_end = end


@lru_cache(maxsize=_REMEMBERED_WORDS)
def _token_lengths(chunk: str) -> tuple[int, ...]:
    if len(_tokenizer().vocab) > _REMEMBERED_WORDS:  # spaCy keeps every word that it has seen.
        _tokenizer.cache_clear()
    chunk = OPTIONAL_PLURAL.sub("sss", ACCENT.sub("é", chunk))
    pieces = [chunk] if ADDRESS.search(chunk) else GLUE.split(chunk)
    return tuple(len(token) for piece in pieces for token in _tokenizer()(piece))


@cache
def _tokenizer() -> Any:
    from spacy.lang.char_classes import ALPHA, HYPHENS
    from spacy.lang.en import English
    from spacy.tokenizer import Tokenizer
    from spacy.util import compile_infix_regex, compile_prefix_regex, compile_suffix_regex
    from spacy.vocab import Vocab

    english = English.Defaults
    bound = "".join(rf"(?<!\b(?i:{prefix}))" for prefix in BOUND_PREFIXES.split())
    infixes = [infix for infix in english.infixes if HYPHENS not in infix] + [
        rf"(?<=[{ALPHA}0-9]){bound}-(?=[{ALPHA}])",
        rf"(?<=[{ALPHA}]\.)-(?=[{ALPHA}])",
        r"(?<=\S)(?:---?|[–—]+)(?=\S)",
        r"""[\[\]]|[.,;:!?"”)](?=[.,"”)]{0,2}\[)""",  # Citations, as in `sank.[1][2]`.
    ]
    prefixes = [rf"#(?![{ALPHA}])" if prefix == "#" else prefix for prefix in english.prefixes]
    suffixes = [
        *english.suffixes,
        rf"(?<=[{ALPHA}])(?i:n['’]t|['’](?:ll|re|ve|m|d))",
        rf"(?<=[{ALPHA}]{{3}})(?:--|\.)",
    ]
    return Tokenizer(
        Vocab(),
        _special_cases(english.tokenizer_exceptions),
        prefix_search=compile_prefix_regex(prefixes).search,
        suffix_search=compile_suffix_regex(suffixes).search,
        infix_finditer=compile_infix_regex(infixes).finditer,
        url_match=english.url_match,
    )


def _special_cases(spacy_cases: dict[str, Any]) -> dict[str, Any]:
    """spaCy's, less the emoticons that are far more often punctuation, as in `(see 8):`."""
    cases = {
        text: pieces
        for text, pieces in spacy_cases.items()
        if text not in NOT_CONTRACTIONS and text[0] not in "()8"
    }
    for entry in ABBREVIATIONS.split():
        cases[entry] = [{"ORTH": entry}]
    for entry in f"{SPLIT_WORDS} {WHOLE_WORDS}".split():
        for form in (entry, entry.capitalize()):
            cases[form.replace("|", "")] = [{"ORTH": piece} for piece in form.split("|")]
    return cases
