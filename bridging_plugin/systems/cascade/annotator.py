"""The `cascade` model: documents in, through the network, documents out."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from typing import NamedTuple

import torch
from torch import Tensor

from bridging_plugin.annotator import Annotator
from bridging_plugin.document import Alternative, BridgingLink, Document, Mention
from bridging_plugin.errors import BridgingError
from bridging_plugin.network.inputs import in_text_order
from bridging_plugin.network.statuses import consistent_statuses
from bridging_plugin.settings import Labels
from bridging_plugin.systems.cascade.decoding import coreference_scores, decode_links
from bridging_plugin.systems.cascade.memory import Memory
from bridging_plugin.systems.cascade.network import CascadeNetwork
from bridging_plugin.systems.cascade.passages import passages
from bridging_plugin.systems.cascade.settings import CascadeSettings
from bridging_plugin.systems.cascade.stages import Analysis
from bridging_plugin.systems.cascade.training import batch_loss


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
        self._alternatives = 0

    def step(self, cached: bool) -> AbstractContextManager[None]:
        return self.network.encoder.step(cached)

    def loss(self, documents: Sequence[Document]) -> Tensor:
        found = None
        if self.settings.partial_mentions:
            found = self.annotate([gold.unannotated(keep_mentions=False) for gold in documents])
        return batch_loss(self.network, self.labels, documents, found)

    @torch.no_grad()
    def annotate(self, documents: Sequence[Document]) -> list[Document]:
        """Either all documents have mentions or none has."""
        network, memory = self.network, Memory(self.settings, documents)
        drafts = [Draft([], [], {}) for _ in documents]
        for passage in passages(documents, network.device):
            reading = network.read(passage)
            spans, chances = (
                network.detect(reading) if passage.finds_mentions else (passage.given_spans(), None)
            )
            if len(spans.starts):
                self._extend(drafts, network(reading, spans, memory, chances))
        return list(map(_finish, documents, drafts))

    def keep_alternatives(self, count: int) -> None:
        if count < 0:
            raise BridgingError(f"cannot keep {count} alternatives")
        self._alternatives = count

    def _extend(self, drafts: list[Draft], analysis: Analysis) -> None:
        decoding, found = self.settings.decoding, analysis.mentions
        links = decode_links(decoding, analysis, self._alternatives)
        by_anaphor = {row: rest for row, *rest in zip(*(c.tolist() for c in links), strict=True)}
        scores = coreference_scores(decoding.coreference_calibration, analysis)
        columns = (found.documents, found.starts, found.ends, analysis.entities.ids, scores)
        labels = (self._statuses(analysis, links.anaphors), self._attributes(analysis))
        rows = zip(*(column.tolist() for column in columns), *labels, strict=True)
        added = []
        for row, (number, start, end, entity, score, status, attributes) in enumerate(rows):
            draft = drafts[number]
            entity = draft.entity_numbers.setdefault(entity, len(draft.entity_numbers))
            mention = Mention(start, end, entity, status, attributes=attributes)
            mention.coreference_score = round(score, 4)
            if row in by_anaphor:
                draft.links.append(self._link(mention, draft.mentions, *by_anaphor[row]))
            draft.mentions.append(mention)
            added.append(mention)
        self.network.heads.annotate(analysis.vectors.vectors.flatten(1), added)

    def _link(
        self,
        anaphor: Mention,
        earlier: list[Mention],
        distances: list[int],
        scores: list[float],
        types: list[float],
    ) -> BridgingLink:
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
    own = {}
    for mention, decided in zip(in_text_order(mentions), draft.mentions, strict=True):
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
