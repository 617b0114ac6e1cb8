"""The head word of a mention, from the best evidence that the document has."""

from bridging_plugin.core.document import Document, Mention
from bridging_plugin.text.lexicon import POSSESSIVE_MARKERS, POSTMODIFIER_OPENERS


def find_head(document: Document, mention: Mention) -> int:
    """The head's token: the corpus's own, else the dependency root, else `surface_head`.

    Models and the scorer use this, so it takes no notice of a head that a resolver guessed.
    """
    if mention.head is not None and not mention.head_guessed:
        return mention.head
    start, end = mention.minimal or mention.extent[0]
    if document.dependencies is None:
        return surface_head(document.tokens, start, end)
    end = _without_possessive(document.tokens, start, end)
    for token in range(start, end):
        sentence = document.sentence_of_token[token]
        head, relation = document.dependencies[sentence][token - document.sentence_starts[sentence]]
        if (head is None or not start <= head < end) and relation not in ("punct", "det", "cc"):
            return token
    return surface_head(document.tokens, start, end)


def surface_head(tokens: list[str], start: int, end: int) -> int:
    """The last word before the first preposition, comma or relative pronoun."""
    for token in range(start + 1, end):
        if tokens[token].lower() in POSTMODIFIER_OPENERS:
            end = token
            break
    return _without_possessive(tokens, start, end) - 1


def _without_possessive(tokens: list[str], start: int, end: int) -> int:
    return end - 1 if end - start > 1 and tokens[end - 1].lower() in POSSESSIVE_MARKERS else end
