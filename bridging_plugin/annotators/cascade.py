"""The `cascade` model: documents in, through the network, documents out."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import torch
from torch import Tensor

from bridging_plugin.document import BridgingLink, Document, Mention
from bridging_plugin.network.cascade.decoding import decode_links
from bridging_plugin.network.cascade.entities import Chains
from bridging_plugin.network.cascade.network import CascadeNetwork, Encode, Memory, Scores
from bridging_plugin.network.cascade.passages import passages
from bridging_plugin.network.cascade.settings import CascadeSettings
from bridging_plugin.network.decoding import consistent_statuses
from bridging_plugin.network.inputs import in_text_order
from bridging_plugin.settings import Labels


class Draft(NamedTuple):
    """A document's annotation so far. `mentions` is in text order."""

    mentions: list[Mention]
    links: list[BridgingLink]
    entity_numbers: dict[int, int]


class CascadeAnnotator:
    finds_mentions = True

    def __init__(self, settings: CascadeSettings, labels: Labels) -> None:
        self.settings = settings
        self.labels = labels
        self.network = CascadeNetwork(settings, labels)

    @torch.no_grad()
    def annotate(
        self, documents: Sequence[Document], encode: Encode | None = None
    ) -> list[Document]:
        """Either all documents have mentions or none has. `encode` may stand in for the encoder."""
        network, memory = self.network, Memory(Chains())
        drafts = [Draft([], [], {}) for _ in documents]
        for passage in passages(documents, network.device):
            reading = network.read(passage, encode)
            spans, chances = (
                network.detect(reading) if passage.finds_mentions else (passage.given_spans(), None)
            )
            if len(spans.starts):
                self._extend(drafts, network(reading, spans, memory, chances))
        return list(map(_finish, documents, drafts))

    def _extend(self, drafts: list[Draft], scores: Scores) -> None:
        links = decode_links(self.settings.decoding, scores)
        by_anaphor = {row: rest for row, *rest in zip(*(c.tolist() for c in links), strict=True)}
        found = scores.mentions
        columns = (found.documents, found.starts, found.ends, scores.entities.ids)
        statuses = self._statuses(scores, links.anaphors)
        rows = zip(*(column.tolist() for column in columns), statuses, strict=True)
        for row, (number, start, end, entity, status) in enumerate(rows):
            draft = drafts[number]
            entity = draft.entity_numbers.setdefault(entity, len(draft.entity_numbers))
            mention = Mention(start, end, entity, status)
            if row in by_anaphor:
                distance, score, types = by_anaphor[row]
                antecedent = draft.mentions[-distance]
                draft.links.append(
                    BridgingLink(mention, antecedent, self._types(types), round(score, 6))
                )
            draft.mentions.append(mention)

    def _statuses(self, scores: Scores, anaphors: Tensor) -> list[str | None]:
        labels, names, is_later = (
            self.labels.statuses,
            self.settings.status,
            scores.entities.sizes > 1,
        )
        if not labels:
            return [None] * len(is_later)
        best = consistent_statuses(
            scores.statuses.softmax(2).mean(0),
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
        own[id(decided)] = mention
    links = [
        replace(link, anaphor=own[id(link.anaphor)], antecedent=own[id(link.antecedent)])
        for link in draft.links
    ]
    return replace(document, mentions=mentions, bridging=links)


def build(block: Mapping[str, Any], labels: Labels) -> CascadeAnnotator:
    return CascadeAnnotator(CascadeSettings.parse(block), labels)
