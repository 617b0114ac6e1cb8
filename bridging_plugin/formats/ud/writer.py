"""Writing the ten columns of Universal Dependencies, for CoNLL-U and CoNLL-UA."""

import re
from urllib.parse import unquote

from bridging_plugin.core.document import Document
from bridging_plugin.formats.columns import escape
from bridging_plugin.formats.dropped import Losses
from bridging_plugin.formats.ud.reader import NO_SPEAKER, SPACES

# A space inside a word or a comment is allowed, but only a single one, and not at an edge.
UNSAFE_WITH_SPACES = re.compile(r"[^\S ]|[\0\ufeff]|\\(?=u\{)|^ | \Z| (?= )")
UNSAFE_IN_VALUE = re.compile(r"[\s\0\ufeff%()|,=:;+/<\[\]-]")
SPACE_NAMES = {space: f"\\{name}" for name, space in SPACES.items()}


def escape_phrase(text: str) -> str:
    return escape(text, UNSAFE_WITH_SPACES)


def encode(value: str, unsafe: re.Pattern[str] = UNSAFE_IN_VALUE) -> str:
    """Percent-encode what would end a value inside a bracket, as GUM and CorefUD do."""
    return unsafe.sub(lambda m: "".join(f"%{byte:02X}" for byte in m[0].encode()), value)


def decode(value: str) -> str:
    return unquote(value) if "%" in value else value


def annotated_comment(document: Document) -> str:
    """Which layers are annotated: a file without links does not show whether any were sought."""
    layers = {
        "mentions": document.mentions is not None,
        "entities": document.has_entities,
        "bridging": document.bridging is not None,
        "split_antecedents": document.split_antecedents is not None,
    }
    return f"# annotated = {' '.join(name for name in layers if layers[name]) or 'words'}"


def text_comment(document: Document, sentence: int) -> str:
    start, end = document.sentence_starts[sentence : sentence + 2]
    words = (
        " " * bool(token > start and document.gap(token)) + escape_phrase(document.tokens[token])
        for token in range(start, end)
    )
    return f"# text = {''.join(words)}"


def speaker_of(document: Document, sentence: int, losses: Losses) -> str:
    names = document.speakers[sentence] if document.speakers else [NO_SPEAKER]
    if len(set(names)) > 1:
        losses.note(document, "a change of speaker inside a sentence", "the first is kept")
    return names[0]


def word_rows(
    document: Document, sentence: int, first_id: int, unsafe: re.Pattern[str], losses: Losses
) -> list[list[str]]:
    """Ten cells for each word of a sentence, numbered from `first_id`."""
    start, end = document.sentence_starts[sentence : sentence + 2]
    blank = ["_"] * (end - start)
    lemmas = document.lemmas[sentence] if document.lemmas else blank
    tags = document.tags[sentence] if document.tags else blank
    rows = []
    for index, word in enumerate(document.sentences[sentence]):
        head, relation = "_", "_"
        if document.dependencies:
            token, relation = document.dependencies[sentence][index]
            if token is not None and not start <= token < end:
                losses.note(document, "a head in another sentence", "the word becomes a root")
                token = None
            head = "0" if token is None else str(token - start + first_id)
        form, lemma = escape(word, unsafe), escape(lemmas[index], unsafe)
        syntax = ["_", escape(tags[index]), "_", head, escape(relation), "_"]
        rows.append(
            [str(first_id + index), form, lemma, *syntax, _spacing(document, start + index)]
        )
    return rows


def _spacing(document: Document, token: int) -> str:
    last, gap = token + 1 == len(document.tokens), document.gap(token + 1)
    items = []
    if token == 0 and document.gap(0):
        items.append(f"SpacesBefore={_named_spaces(document.gap(0))}")
    if gap != ("" if last else " "):
        items.append(f"SpacesAfter={_named_spaces(gap)}" if gap else "SpaceAfter=No")
    return "|".join(items) or "_"


def _named_spaces(gap: str) -> str:
    return "".join(SPACE_NAMES.get(space) or _code(ord(space)) for space in gap)


def _code(point: int) -> str:
    return f"\\u{point:04X}" if point <= 0xFFFF else f"\\U{point:08X}"
