"""What a writer has to leave out, reported once for each kind of thing."""

import warnings
from collections.abc import Callable

from bridging_plugin.core.document import BridgingLink, Document, Mention, SplitAntecedent
from bridging_plugin.errors import BridgingWarning, LossWarning


def _of_mentions(has: Callable[[Mention], object]) -> Callable[[Document], bool]:
    return lambda document: any(map(has, document.mentions or ()))


# What some formats hold and others do not, and whether a document has any of it.
LAYERS: dict[str, Callable[[Document], object]] = {
    "the spacing of the text": lambda document: document.text != " ".join(document.tokens),
    "information status": _of_mentions(lambda mention: mention.status is not None),
    "heads": _of_mentions(lambda mention: mention.head is not None and not mention.head_guessed),
    "minimal spans": _of_mentions(lambda mention: mention.minimal),
    "the mark of non-referring mentions": _of_mentions(lambda mention: not mention.referring),
    "mention attributes": _of_mentions(lambda mention: mention.attributes),
    "bridging links": lambda document: document.bridging,
    "split antecedents": lambda document: document.split_antecedents,
    "lemmas": lambda document: document.lemmas,
    "dependencies": lambda document: document.dependencies,
    "parses": lambda document: document.parses,
    "named entities": lambda document: document.named_entities,
}


# What a file of mentions and links is still good without.
_INCIDENTAL = frozenset(
    {
        *("the spacing of the text", "the text's markup", "empty sentences"),
        *("lemmas", "dependencies", "parses", "named entities"),
        *("alternatives", "who chose or doubted a link"),
        *("the input's other keys or columns", "input columns that the first document lacks"),
    }
)


class AnnotationLossWarning(LossWarning):
    """A format lacks part of the annotation, which only a user who named that format expects."""


class Losses:
    """The warnings of one run of a writer."""

    def __init__(self, format: str) -> None:
        self._format = format
        self._reported: set[str] = set()

    def note(
        self, document: Document, what: str, outcome: str = "left out", loss: bool = True
    ) -> None:
        if what not in self._reported:
            self._reported.add(what)
            kind = LossWarning if what in _INCIDENTAL else AnnotationLossWarning
            message = f"{self._format} cannot hold {what}: {outcome} (first in {document.id!r})"
            warnings.warn(message, kind if loss else BridgingWarning, stacklevel=2)

    def check(self, document: Document, *layers: str) -> None:
        """Note those of `layers` that the document has, and what no column format holds."""
        for layer in layers:
            if layer not in self._reported and LAYERS[layer](document):
                self.note(document, layer)
        if document.markup:
            self.note(document, "the text's markup")
        if document.context is not None:
            self.note(document, "the context, or links into it")
        self.check_choices(document)
        if any(mention.coreference_score is not None for mention in document.mentions or ()):
            # No input in such a format has any, so the output may still take its place.
            self.note(document, "coreference scores", loss=False)
        if not all(document.sentences):
            self.note(document, "empty sentences")
        holders: list[Mention | BridgingLink] = [*(document.mentions or ())]
        holders += document.bridging or ()
        if document.extra.keys() - {self._format} or any(holder.extra for holder in holders):
            self.note(document, "the input's other keys or columns")

    def check_choices(self, document: Document) -> None:
        """Note what was asked of a model or a reviewer, beyond the links themselves."""
        if any(link.alternatives for link in document.bridging or ()):
            self.note(document, "alternatives")
        if any(link.chosen_by or link.doubted_by for link in document.bridging or ()):
            self.note(document, "who chose or doubted a link")

    def text_attributes(self, document: Document, mention: Mention) -> dict[str, str]:
        """The mention's attributes whose values are strings."""
        kept = {k: v for k, v in mention.attributes.items() if k and v and isinstance(v, str)}
        if len(kept) < len(mention.attributes):
            self.note(document, "mention attributes that are empty or not strings")
        return kept

    def relations(
        self, document: Document, written: list[Mention]
    ) -> tuple[list[BridgingLink], list[SplitAntecedent]]:
        """The links and split antecedents whose mentions are all among those `written`."""
        known = set(written)
        links = [
            link
            for link in document.bridging or ()
            if link.anaphor in known and link.antecedent in known
        ]
        splits = [
            split
            for split in document.split_antecedents or ()
            if known.issuperset([split.anaphor, *split.antecedents])
        ]
        in_context = sum(link.context_entity is not None for link in document.bridging or ())
        if in_context:
            self.note(document, "the context, or links into it")
        if len(links) + in_context < len(document.bridging or ()):
            self.note(document, "links to anything but a mention that it holds")
        if len(splits) < len(document.split_antecedents or ()):
            self.note(document, "split antecedents of mentions that it does not hold")
        return links, splits
