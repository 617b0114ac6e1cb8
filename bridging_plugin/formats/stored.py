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
        if format in _SIGNS and holds(file, _SIGNS[format], format):
            return format
    return None


def _has_hand_made_link(document: Document) -> bool:
    return any(k.accepted or (k.score is None and not k.rule) for k in document.bridging or ())


def is_hand_made(document: Document) -> bool:
    """Whether it has links or coreference that a person confirmed, or that no model scored."""
    if document.bridging is not None:
        return _has_hand_made_link(document)
    mentions = document.mentions or []
    is_predicted = any(m.head_guessed or m.coreference_score is not None for m in mentions)
    return not is_predicted and len(document.clusters) < len(mentions)


# In columns, predicted coreference looks just like gold.
_SIGNS = {
    **dict.fromkeys(("jsonl", "label-studio", "gum"), is_hand_made),
    "brat": lambda document: bool(document.mentions),  # No output is a single file of brat's.
    **dict.fromkeys(("conllu", "ua"), _has_hand_made_link),
}


def is_spoilt_by_predicting(document: Document, gold_mentions: bool) -> bool:
    """Whether it has annotation that a model is not shown, and so does not give back."""
    lost = (m for m in document.mentions or () if not gold_mentions or m != m.unannotated())
    return bool(document.bridging or document.split_antecedents) or any(lost)
