"""The annotation in a file that is about to be replaced."""

import warnings
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from bridging_plugin.core.document import Document
from bridging_plugin.errors import InputError
from bridging_plugin.formats.folders import annotation_beside
from bridging_plugin.formats.reading import DocumentReader

SPOILT = "is an input too, and would lose annotation"
HAND_MADE = "holds a person's annotation, which this output would replace"


def holds(
    file: Path, test: Callable[[Document], bool], format: str | None, encoding: str | None = None
) -> bool:
    """Whether any of its documents passes the test, of those that can be read."""
    with warnings.catch_warnings(action="ignore"):
        return any(
            map(test, DocumentReader([file], format, encoding=encoding, on_error=lambda _: None))
        )


def hand_made_format(file: Path) -> str | None:
    """Its format, if it shows a person's work."""
    if not file.is_file():
        return None
    file = annotation_beside(file) or file
    with suppress(InputError, OSError):
        format = DocumentReader([file]).format_of(file)
        if format in ("jsonl", "gum"):
            authors = Authors()
            holds(file, authors.see, format)
            return format if authors.include_a_person else None
        if format in _SIGNS and holds(file, _SIGNS[format], format):
            return format
    return None


class Authors:
    """What the documents of a file or a run show of who annotated them.

    Coreference beside an empty list of links may be a model's, even without scores. But a model
    gives each mention a head, and annotates no split antecedents. Version 1 of JSON Lines has no
    such heads, and there only the links of the other documents tell.
    """

    def __init__(self) -> None:
        self._is_sure = self._is_likely = self._is_version_1 = False

    def see(self, document: Document) -> bool:
        """Whether it is sure by now that a person is among them."""
        mentions = document.mentions or []
        lacks_heads = any(mention.head is None for mention in mentions)
        if document.bridging:
            self._is_version_1 |= lacks_heads
        elif lacks_heads or document.split_antecedents is not None:
            is_scored = any(mention.coreference_score is not None for mention in mentions)
            self._is_likely |= not is_scored and len(document.clusters) < len(mentions)
        self._is_sure |= _is_hand_made(document)
        return self._is_sure

    @property
    def include_a_person(self) -> bool:
        return self._is_sure or (self._is_likely and not self._is_version_1)


def _has_hand_made_link(document: Document) -> bool:
    return any(k.accepted or (k.score is None and not k.rule) for k in document.bridging or ())


def _is_hand_made(document: Document) -> bool:
    """Whether it has links or coreference that a person confirmed, or that no model scored."""
    if document.bridging is not None:
        return _has_hand_made_link(document)
    mentions = document.mentions or []
    is_predicted = any(m.head_guessed or m.coreference_score is not None for m in mentions)
    return not is_predicted and len(document.clusters) < len(mentions)


# In columns, predicted coreference looks just like gold.
_SIGNS = {
    "label-studio": _is_hand_made,
    "brat": lambda document: bool(document.mentions),  # No output is a single file of brat's.
    **dict.fromkeys(("conllu", "ua"), _has_hand_made_link),
}


def is_spoilt_by_predicting(document: Document, gold_mentions: bool) -> bool:
    """Whether it has annotation that a model is not shown, and so does not give back."""
    lost = (m for m in document.mentions or () if not gold_mentions or m != m.unannotated())
    return bool(document.bridging or document.split_antecedents) or any(lost)
