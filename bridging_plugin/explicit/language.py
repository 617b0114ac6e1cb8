"""Whether a text is English, which is all that the models have learned."""

from functools import cache
from typing import Any

from bridging_plugin.document import Document
from bridging_plugin.explicit.words import listed

SAMPLE = 600
"""The tokens looked at, in three runs: at the start, in the middle and at the end."""
FEWEST_LETTERS = 20

# Frequent in English, and in no other widely written language.
_COMMON = listed(
    """the and that with this it you they she his are were have has not but from which would
    there their what been our your n't n’t"""
)
_PLAINLY_ENGLISH = 0.1
_UNLIKELY = 0.01


def is_foreign(document: Document) -> bool:
    """Whether the text is surely not English, for the most part. A few words are never that."""
    tokens, run = document.tokens, SAMPLE // 3
    if len(tokens) > SAMPLE:
        middle = (len(tokens) - run) // 2
        tokens = tokens[:run] + tokens[middle : middle + run] + tokens[-run:]
    words = [token.lower() for token in tokens if token[:1].isalpha()]
    # Most texts stop here, and never load the identifier.
    if sum(word in _COMMON for word in words) >= _PLAINLY_ENGLISH * len(words):
        return False
    text = " ".join(words)[: 10 * SAMPLE]
    if len(text.encode()) - len(words) < FEWEST_LETTERS:
        return False
    chances = dict(_identifier().rank(text))
    return bool(chances["en"] < _UNLIKELY * max(chances.values()))


@cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
