"""Whether a text is English, which is all that the models have learned."""

from collections.abc import Callable
from dataclasses import replace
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


def only_in(
    language: str | None,
    documents: list[Document],
    annotate: Callable[[list[Document]], list[Document]],
) -> list[Document]:
    """Annotate the documents, but for those that are plainly in another language."""
    foreign = [language == "en" and is_foreign(document) for document in documents]
    own = [document for document, other in zip(documents, foreign, strict=True) if not other]
    results = iter(annotate(own) if own else ())
    reason = "the text is not in English, which is the model's language"
    return [
        replace(document, mentions=document.mentions or [], bridging=[], not_annotated=reason)
        if other
        else next(results)
        for document, other in zip(documents, foreign, strict=True)
    ]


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
