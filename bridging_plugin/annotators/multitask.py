"""The `constrained_mtl` model: documents in, through the network, documents out."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import torch
from torch import Tensor

from bridging_plugin.document import BridgingLink, Document, Mention
from bridging_plugin.errors import warn
from bridging_plugin.network.decoding import consistent_statuses, decode
from bridging_plugin.network.inputs import Words, in_text_order, spans_of
from bridging_plugin.network.losses import Scores
from bridging_plugin.network.multitask import MultiTaskNetwork
from bridging_plugin.network.settings import NetworkSettings
from bridging_plugin.settings import Labels
from bridging_plugin.systems.rules import MissingParserError, RuleResolver
from bridging_plugin.systems.rules.hybrid import overrule


class RuleLink(NamedTuple):
    """The two mentions are indices in text order."""

    anaphor: int
    antecedent: int
    rule: str | None


class MultiTaskAnnotator:
    def __init__(self, settings: NetworkSettings, labels: Sequence[str]) -> None:
        self.settings = settings
        self.network = MultiTaskNetwork(settings, labels)
        self.finds_mentions = settings.mention_detector is not None
        rules = settings.rules
        self._rules = RuleResolver(rules.rule_set, rules.parser) if rules else None
        self._warned_of_parser = False

    @torch.no_grad()
    def annotate(self, documents: Sequence[Document]) -> list[Document]:
        network = self.network
        encoded = network.encoder.encode(
            [document.tokens for document in documents], network.device, network.mix
        )
        annotated = []
        for document in documents:
            words = Words.of(document, network.device)
            states = network.lstm(encoded.pop(0), words.sentences)
            annotated.append(self.annotate_states(document, words, states))
        return annotated

    def annotate_states(self, document: Document, words: Words, states: Tensor) -> Document:
        """Go on from the BiLSTM's states, finding the mentions if the document has none."""
        if document.mentions is None and self.network.detector is not None:
            starts, ends = self.network.detector.detect(states, words.sentences)
            document = replace(
                document, mentions=list(map(Mention, starts.tolist(), ends.tolist()))
            )
        try:
            rule_links = self.rule_links(document)
        except MissingParserError as error:
            if not self._warned_of_parser:
                warn(f"going on without rule links, which this model was trained with: {error}")
            rule_links, self._warned_of_parser = [], True
        spans = spans_of(in_text_order(document.mentions or []), self.network.device)
        scores = self.network(states, words, spans, self.rule_tensor(rule_links, len(spans.starts)))
        return self.set_annotations(document, scores, rule_links)

    def rule_links(self, document: Document) -> list[RuleLink]:
        if self._rules is None:
            return []
        row = {id(m): index for index, m in enumerate(in_text_order(document.mentions or []))}
        return [
            RuleLink(row[id(link.anaphor)], row[id(link.antecedent)], link.rule)
            for link in self._rules.resolve(document)
        ]

    def rule_tensor(self, links: list[RuleLink], mentions: int) -> Tensor:
        """r_ij, of shape (mentions, candidates). Links out of reach are left out."""
        count = self.network.candidate_count(mentions)
        tensor = torch.zeros(mentions, count, dtype=torch.bool)
        if links and not self._rules_are_final:
            anaphors, antecedents = torch.tensor([link[:2] for link in links]).T
            columns = anaphors - antecedents - 1
            tensor[anaphors[columns < count], columns[columns < count]] = True
        return tensor.to(self.network.device)

    def set_annotations(
        self, document: Document, scores: Scores, rule_links: list[RuleLink]
    ) -> Document:
        """A copy of the unannotated `document`, with what `scores` decide."""
        decisions = decode(self.settings.decoding, scores)
        mentions = [replace(mention) for mention in document.mentions or []]
        ordered = in_text_order(mentions)
        if decisions.entities is not None:
            for mention, entity in zip(ordered, decisions.entities.tolist(), strict=True):
                mention.entity = entity
        if (head := self.network.status) is not None and scores.status is not None:
            if self.settings.decoding.method == "entity":
                links_of = (decisions.antecedents >= 0, decisions.is_later_mention)
                best = consistent_statuses(scores.status, *links_of, head.is_bridging, head.is_old)
            else:
                best = scores.status.argmax(1)
            for mention, label in zip(ordered, best.tolist(), strict=True):
                mention.status = head.labels[label]

        choices = zip(decisions.antecedents.tolist(), decisions.confidences.tolist(), strict=True)
        links = [
            BridgingLink(ordered[row], ordered[antecedent], score=round(confidence, 6))
            for row, (antecedent, confidence) in enumerate(choices)
            if antecedent >= 0
        ]
        annotated = replace(document, mentions=mentions, bridging=links)
        if self._rules_are_final:
            final = (BridgingLink(ordered[i], ordered[j], rule=rule) for i, j, rule in rule_links)
            annotated.bridging = overrule(annotated, final)
        return annotated

    @property
    def _rules_are_final(self) -> bool:
        return self.settings.rules is not None and self.settings.rules.use == "final"


def build(block: Mapping[str, Any], labels: Labels) -> MultiTaskAnnotator:
    return MultiTaskAnnotator(NetworkSettings.parse(block), labels.statuses)
