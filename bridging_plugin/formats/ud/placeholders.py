"""Stand-ins for the word classes and the tree that a valid CoNLL-U file must have.

A comment declares them, so that they are not read back as syntax.
"""

from collections.abc import Sequence

from bridging_plugin.formats.ud.reader import DEPREL, HEAD, ID, UPOS, Sheet

KEY = "placeholders"
LAYERS = {"upos": (UPOS,), "tree": (HEAD, DEPREL)}


def fill(sentences: Sequence[list[list[str]]]) -> list[str]:
    """Fill the layers that are blank throughout a document's rows, and return the comments."""
    words = [row for rows in sentences for row in rows if row[ID].isdecimal()]
    blank = [
        layer
        for layer, columns in LAYERS.items()
        if all(word[column] == "_" for word in words for column in columns)
    ]
    for column in (column for layer in blank for column in LAYERS[layer]):
        for word in words:
            word[column] = _placeholder(word, column)
    return [f"# {KEY} = {' '.join(blank)}"] if blank else []


def clear(sheet: Sheet) -> None:
    """Blank the declared layers again, unless a tagger or parser has filled them since."""
    words = [word for sentence in sheet.sentences for word in sentence.words]
    for layer in sheet.values.get(KEY, "").split():
        columns = LAYERS.get(layer, ())
        if all(word[column] == _placeholder(word, column) for word in words for column in columns):
            for column in columns:
                sheet.blank(column)


def _placeholder(word: list[str], column: int) -> str:
    """The first word is the root, and the others depend on it."""
    if column == UPOS:
        return "X"
    head, relation = ("0", "root") if word[ID] == "1" else ("1", "dep")
    return head if column == HEAD else relation
