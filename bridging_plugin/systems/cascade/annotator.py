"""The `cascade` model: documents in, through the network, documents out."""

from collections import Counter
from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from typing import Any, NamedTuple

import torch
from torch import Tensor

from bridging_plugin.core.document import Alternative, BridgingLink, Document, Mention
from bridging_plugin.core.settings import Labels
from bridging_plugin.errors import BridgingError
from bridging_plugin.network.annotator import Annotator
from bridging_plugin.network.layers import consistent_statuses
from bridging_plugin.systems.cascade.features import passages
from bridging_plugin.systems.cascade.losses import batch_loss
from bridging_plugin.systems.cascade.network import (
    Analysis,
    CascadeNetwork,
    Choices,
    Memory,
    by_anaphor,
    coreference_scores,
    decode_links,
)
from bridging_plugin.systems.cascade.settings import CascadeSettings
from bridging_plugin.systems.cascade.topic import Topics
from bridging_plugin.text.outline import headings

# Where `predict` leaves them in `Document.extra`. No file's key is this very object.
_HEADINGS: Any = object()


class Draft(NamedTuple):
    """A document's annotation so far. `mentions` is in text order."""

    mentions: list[Mention]
    links: list[BridgingLink]
    entity_numbers: dict[int, int]


class CascadeAnnotator(Annotator):
    Settings = CascadeSettings
    settings: CascadeSettings
    network: CascadeNetwork
    finds_mentions = takes_threshold = True

    def __init__(self, settings: CascadeSettings, labels: Labels) -> None:
        super().__init__(settings, labels)
        self.network = CascadeNetwork(settings, labels)
        self.task_losses: Counter[str] = Counter()
        self._alternatives = 0

    def step(self, cached: bool) -> AbstractContextManager[None]:
        return self.network.encoder.step(cached)

    def loss(self, documents: Sequence[Document]) -> Tensor:
        found = None
        if self.settings.partial_mentions:
            found = self.annotate([gold.unannotated(keep_mentions=False) for gold in documents])
        return batch_loss(self.network, self.labels, documents, self.task_losses, found)

    def predict(self, documents: Sequence[Document]) -> list[Document]:
        """The plain spelling that `annotate` gets has no markup, so the headings go beside it."""
        if not self.settings.decoding.topic:
            return super().predict(documents)
        results = super().predict(
            [
                replace(d, extra=d.extra | {_HEADINGS: headings(d)}) if d.markup else d
                for d in documents
            ]
        )
        for result in results:
            result.extra.pop(_HEADINGS, None)
        return results

    @torch.no_grad()
    def annotate(self, documents: Sequence[Document]) -> list[Document]:
        """Either all documents have mentions or none has."""
        network, memory = self.network, Memory(self.settings, documents)
        drafts, topics = [Draft([], [], {}) for _ in documents], None
        if self.settings.decoding.topic:
            outlines = [
                d.extra[_HEADINGS] if _HEADINGS in d.extra else headings(d) for d in documents
            ]
            topics = Topics(network, documents, outlines)
        for passage in passages(documents, network.device):
            tokens = network.read(passage)
            spans, chances = (
                network.detect(tokens) if passage.finds_mentions else (passage.given_spans(), None)
            )
            if len(spans.starts):
                self._extend(drafts, network(tokens, spans, memory, chances), topics)
        return list(map(_finish, documents, drafts))

    def keep_alternatives(self, count: int) -> None:
        if count < 0:
            raise BridgingError(f"cannot keep {count} alternatives")
        self._alternatives = count

    def _extend(self, drafts: list[Draft], analysis: Analysis, topics: Topics | None) -> None:
        decoding, found = self.settings.decoding, analysis.mentions
        scores = coreference_scores(decoding.coreference_calibration, analysis)
        columns = (found.documents, found.starts, found.ends, analysis.entities.ids, scores)
        rows = zip(*(c.tolist() for c in columns), self._attributes(analysis), strict=True)
        owners, added = [], []
        for number, start, end, entity, score, attributes in rows:
            owners.append(draft := drafts[number])
            entity = draft.entity_numbers.setdefault(entity, len(draft.entity_numbers))
            added.append(Mention(start, end, entity, attributes=attributes))
            added[-1].coreference_score = round(score, 4)
        if topics is None:
            links = by_anaphor(decode_links(decoding, analysis, self._alternatives))
        else:
            links = topics.links(decoding, analysis, added, self._alternatives)
        statuses = self._statuses(analysis, found.starts.new_tensor(list(links)))
        for row, (draft, mention) in enumerate(zip(owners, added, strict=True)):
            mention.status = statuses[row]
            if row in links:
                draft.links.append(self._link(mention, draft.mentions, links[row]))
            draft.mentions.append(mention)
        self.network.heads.annotate(analysis.vectors.vectors.flatten(1), added)

    def _link(self, anaphor: Mention, earlier: list[Mention], choices: Choices) -> BridgingLink:
        distances, scores, types = choices
        (antecedent, score), *others = (
            Alternative(earlier[-distance], round(own, 6))
            for distance, own in zip(distances, scores, strict=True)
            if distance
        )
        link = BridgingLink(anaphor, antecedent, self._types(types), score)
        if self._alternatives:
            link.alternatives = sorted(others, key=lambda other: -other.score)
        return link

    def _attributes(self, analysis: Analysis) -> list[dict[str, str]]:
        chances = analysis.classes.entity_types.softmax(2).mean(0)
        if not (names := self.labels.entity_types):
            return [{} for _ in chances]
        return [{"entity_type": names[best]} for best in chances.argmax(1).tolist()]

    def _statuses(self, analysis: Analysis, anaphors: Tensor) -> list[str | None]:
        labels, names, is_later = (
            self.labels.statuses,
            self.settings.status,
            analysis.entities.sizes > 1,
        )
        if not labels:
            return [None] * len(is_later)
        best = consistent_statuses(
            analysis.classes.statuses.softmax(2).mean(0),
            torch.zeros_like(is_later).index_fill(0, anaphors, True),
            is_later,
            is_later.new_tensor([label in names.bridging_labels for label in labels]),
            is_later.new_tensor([label == names.old_label for label in labels]),
        )
        return [labels[index] for index in best.tolist()]

    def _types(self, chances: list[float]) -> list[str]:
        """The likeliest type, and any other that is likelier than not."""
        ranked = sorted(zip(chances, self.labels.link_types, strict=True), reverse=True)
        return [name for place, (chance, name) in enumerate(ranked) if not place or chance > 0.5]


def _finish(document: Document, draft: Draft) -> Document:
    if document.mentions is None:
        return replace(document, mentions=draft.mentions, bridging=draft.links)
    # Given mentions keep their order and their other fields.
    mentions = [replace(mention) for mention in document.mentions]
    own = {}  # By `id`: two decided mentions are equal if the given ones differ only in parts.
    for mention, decided in zip(sorted(mentions), draft.mentions, strict=True):
        mention.entity, mention.status = decided.entity, decided.status
        mention.attributes = mention.attributes | decided.attributes
        mention.coreference_score = decided.coreference_score
        mention.extra = mention.extra | decided.extra
        own[id(decided)] = mention
    links = [
        replace(link, anaphor=own[id(link.anaphor)], antecedent=own[id(link.antecedent)])
        for link in draft.links
    ]
    return replace(document, mentions=mentions, bridging=links)
