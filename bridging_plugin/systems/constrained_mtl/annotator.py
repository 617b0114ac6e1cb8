"""The `constrained_mtl` model: documents in, through the network, documents out."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import NamedTuple

import torch
from torch import Tensor

from bridging_plugin.core.document import BridgingLink, Document, Mention
from bridging_plugin.core.settings import Labels
from bridging_plugin.network.annotator import Annotator
from bridging_plugin.network.inputs import Spans, Words, in_text_order, spans_of
from bridging_plugin.network.statuses import consistent_statuses
from bridging_plugin.network.targets import targets_of
from bridging_plugin.systems.constrained_mtl.decoding import decode
from bridging_plugin.systems.constrained_mtl.losses import Scores
from bridging_plugin.systems.constrained_mtl.network import MultiTaskNetwork
from bridging_plugin.systems.constrained_mtl.rule_links import RuleLink, RuleLinks, rule_tensor
from bridging_plugin.systems.constrained_mtl.settings import MultiTaskSettings
from bridging_plugin.systems.rules import overrule


class Scored(NamedTuple):
    """One document's mentions, after the network."""

    spans: Spans
    vectors: Tensor
    rule_links: Tensor
    scores: Scores


class MultiTaskAnnotator(Annotator):
    Settings = MultiTaskSettings
    settings: MultiTaskSettings
    network: MultiTaskNetwork

    def __init__(self, settings: MultiTaskSettings, labels: Labels) -> None:
        super().__init__(settings, labels)
        self.network = MultiTaskNetwork(settings, labels)
        self.finds_mentions = settings.mention_detector is not None
        self.takes_threshold = settings.decoding.method == "entity"
        self._rules = RuleLinks(settings.rules) if settings.rules else None
        self._rules_are_final = settings.rules is not None and settings.rules.use == "final"
        self._cached = False

    @contextmanager
    def step(self, cached: bool) -> Iterator[None]:
        self._cached = cached
        try:
            with self.network.encoder.step(cached):
                yield
        finally:
            self._cached = False

    @torch.no_grad()
    def annotate(self, documents: Sequence[Document]) -> list[Document]:
        annotated = []
        for document, words, states in self._read(documents):
            if document.mentions is None and self.network.detector is not None:
                starts, ends = self.network.detector.detect(states, words.sentences)
                found = list(map(Mention, starts.tolist(), ends.tolist()))
                document = replace(document, mentions=found)
            links = self._rule_links(document)
            scored = self._score(document, words, states, links)
            annotated.append(self.set_annotations(document, scored.scores, links))
            self.network.heads.annotate(scored.vectors, in_text_order(annotated[-1].mentions or []))
        return annotated

    def loss(self, documents: Sequence[Document]) -> Tensor:
        """Equation 11, with the losses of the mention detector and of any extra heads."""
        network, weights = self.network, self.settings.loss.weights
        total = network.zero_loss()
        for gold, words, states in self._read(documents):
            given = gold.unannotated(keep_mentions=True)
            spans, vectors, rules, scores = self._score(
                given, words, states, self._rule_links(given)
            )
            targets = targets_of(gold, self.labels.statuses, rules.size(1), network.device)
            terms = network.losses(scores, targets, rules)
            if network.detector is not None:
                terms["mention"] = network.detector.loss(states, words.sentences, spans)
            total = total + sum(getattr(weights, name) * term for name, term in terms.items())
            total = total + network.heads.loss(vectors, in_text_order(gold.mentions or []))
        return total

    def _read(self, documents: Sequence[Document]) -> Iterator[tuple[Document, Words, Tensor]]:
        """Each document with its words and the BiLSTM's states."""
        network = self.network
        mixed = network.encoder.encode([d.tokens for d in documents], network.device, network.mix)
        for document in documents:
            words = Words.of(document, network.device)
            yield document, words, network.lstm(mixed.pop(0), words.sentences)

    def _score(
        self, document: Document, words: Words, states: Tensor, links: list[RuleLink]
    ) -> Scored:
        network, mentions = self.network, in_text_order(document.mentions or [])
        spans, candidates = (
            spans_of(mentions, network.device),
            network.candidate_count(len(mentions)),
        )
        seen = [] if self._rules_are_final else links
        rules = rule_tensor(seen, len(mentions), candidates).to(network.device)
        vectors = network.represent(states, spans)
        return Scored(spans, vectors, rules, network(vectors, words, spans, rules))

    def _rule_links(self, document: Document) -> list[RuleLink]:
        if self._rules is None:
            return []
        return self._rules.cached(document) if self._cached else self._rules.find(document)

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
