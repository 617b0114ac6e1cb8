"""A model's language, and the texts that are plainly in another.

To pass over a text in the model's own language is the worse mistake, so any doubt lets it through.
"""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cache
from typing import Any

from bridging_plugin.core.document import Document
from bridging_plugin.text.lexicon import listed

SAMPLE = 600
"""The tokens looked at, in three runs: at the start, in the middle and at the end."""
FEWEST_BYTES = 20

# Frequent in English, and in no other widely written language.
_COMMON = listed(
    """the and that with this it you they she his were have from which would there their what been
    our your n't n’t"""
)
_SOME_ENGLISH = 0.03
_UNLIKELY = 0.001
_NO_LANGUAGE = "zxx"
_STRAYS = 0.01
"""The share of a model's training documents that may be in another language."""


def only_in(
    language: str | None,
    documents: list[Document],
    annotate: Callable[[list[Document]], list[Document]],
) -> list[Document]:
    """Annotate the documents, but for those that are plainly in another language."""
    others = [language and other_language(document, language) for document in documents]
    own = [document for document, other in zip(documents, others, strict=True) if not other]
    results = iter(annotate(own) if own else ())
    name = "English" if language == "en" else repr(language)

    def passed_over(document: Document, other: str) -> Document:
        reason = f"the text's language seems to be {other!r}, and the model reads only {name}"
        return replace(
            document, mentions=document.mentions or [], bridging=[], not_annotated=reason
        )

    return [
        passed_over(document, other) if other else next(results)
        for document, other in zip(documents, others, strict=True)
    ]


def other_language(document: Document, language: str) -> str | None:
    """The code of the text's language, if that is surely not `language`."""
    words = _words(document)
    # Most texts stop here, and never load the identifier.
    if language == "en" and sum(w.lower() in _COMMON for w in words) > _SOME_ENGLISH * len(words):
        return None
    probabilities = _probabilities(words)
    if language not in probabilities:
        return None
    best = max(probabilities, key=probabilities.__getitem__)
    return best if probabilities[language] < _UNLIKELY * probabilities[best] else None


def languages_of(documents: Iterable[Document]) -> set[str]:
    """The languages of training data. There are none if its texts are too short to tell."""
    documents, votes = list(documents), Counter[str]()
    for document in documents:
        for code, probability in _probabilities(_words(document)).items():
            if probability > 0.5:
                votes[code] += len(document.tokens)
    if not votes:
        return set()
    ((main, _),) = votes.most_common(1)
    others = [other for document in documents if (other := other_language(document, main))]
    return {main, *others} if len(others) > _STRAYS * len(documents) else {main}


def _words(document: Document) -> list[str]:
    tokens, run = document.tokens, SAMPLE // 3
    if len(tokens) > SAMPLE:
        middle = (len(tokens) - run) // 2
        tokens = tokens[:run] + tokens[middle : middle + run] + tokens[-run:]
    return [token for token in tokens if token[:1].isalpha()]


def _probabilities(words: list[str]) -> dict[str, float]:
    """Of each language. Names, identifiers and a few words are in none."""
    words = [word for word in words if not word.isascii() or word.replace("'", "").isalpha()]
    shouts = "".join(words).isupper()
    plain = [word for word in words if shouts or not word[0].isupper()]
    if len("".join(words).encode()) < FEWEST_BYTES or 3 * len(plain) < len(words):
        return {}
    probabilities = dict(_identifier().rank(" ".join(words).lower()[: 10 * SAMPLE]))
    return (
        {} if max(probabilities, key=probabilities.__getitem__) == _NO_LANGUAGE else probabilities
    )


@cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
