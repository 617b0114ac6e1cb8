"""A spaCy `Doc` as the model reads it: spaCy's tokens, less those that are white space."""

from collections.abc import Sequence

from spacy.tokens import Doc, Token

from bridging_plugin.core.document import GAP, Document
from bridging_plugin.text.sentences import BLANK_LINE, sentence_starts
from bridging_plugin.text.spelling import VisibleText


def words_of(doc: Doc) -> list[Token]:
    return [token for token in doc if not GAP.fullmatch(token.text)]


def to_document(doc: Doc, words: Sequence[Token]) -> Document:
    """Sentences start where the pipeline says so, and after a blank line.

    Where the pipeline says nothing, they start where they would in plain text.
    """
    text = doc.text
    spans = [(word.idx, word.idx + len(word)) for word in words]
    visible = VisibleText(text)
    seen = [(visible.offset(start), visible.offset(end)) for start, end in spans]
    guesses = set(sentence_starts(visible.text, seen))
    sentences: list[list[str]] = []
    for index, word in enumerate(words):
        if (
            not index
            or BLANK_LINE.search(text, spans[index - 1][1], word.idx)
            # spaCy may start a sentence at the white space before its first word.
            or any(doc[i].is_sent_start for i in range(words[index - 1].i + 1, word.i + 1))
            or (word.is_sent_start is None and index in guesses)
        ):
            sentences.append([])
        sentences[-1].append(word.text)
    return Document("doc", sentences, text)
