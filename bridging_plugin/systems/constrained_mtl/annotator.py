"""The `constrained_mtl` model: documents and their rule links (section 3.3) in, documents out."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import NamedTuple

import torch
from torch import Tensor

from bridging_plugin.core.document import BridgingLink, Document, Mention
from bridging_plugin.core.settings import Labels, RuleSettings
from bridging_plugin.network.annotator import Annotator
from bridging_plugin.network.inputs import Words, spans_of, targets_of
from bridging_plugin.network.layers import Spans
from bridging_plugin.systems.constrained_mtl.departures import (
    ExtendedNetwork,
    agreeing_statuses,
    link_to_entities,
)
from bridging_plugin.systems.constrained_mtl.losses import Scores
from bridging_plugin.systems.constrained_mtl.network import decode
from bridging_plugin.systems.constrained_mtl.phrases import Phrases
from bridging_plugin.systems.constrained_mtl.settings import MultiTaskSettings
from bridging_plugin.systems.rules import RuleResolver, overrule
from bridging_plugin.systems.rules.parser import (
    default_parser,
    has_syntax,
    parse,
    with_cached_syntax,
)
from bridging_plugin.text.spelling import plain_document


class RuleLink(NamedTuple):
    """The two mentions are indices in text order."""

    anaphor: int
    antecedent: int
    rule: str | None


class RuleLinks:
    def __init__(self, settings: RuleSettings) -> None:
        self._resolver = RuleResolver(settings.rule_set, settings.parser)
        self._parser = settings.parser
        self._remembered: dict[object, list[RuleLink]] = {}

    def find(self, document: Document) -> list[RuleLink]:
        row = {m: index for index, m in enumerate(sorted(document.mentions or []))}
        return [
            RuleLink(row[link.anaphor], row[link.antecedent], link.rule)
            for link in self._resolver.resolve(document)
            if link.antecedent is not None
        ]

    def cached(self, document: Document) -> list[RuleLink]:
        """`find`, with the parse kept on disk and the links in memory."""
        key = (document.id, document.text, *(mention.extent for mention in document.mentions or ()))
        if key not in self._remembered:
            self._remembered[key] = self.find(with_cached_syntax(document, self._parser))
        return self._remembered[key]


def rule_tensor(links: list[RuleLink], mentions: int, candidates: int) -> Tensor:
    """r_ij, of shape (mentions, candidates). Links out of reach are left out."""
    tensor = torch.zeros(mentions, candidates, dtype=torch.bool)
    for anaphor, antecedent, _ in links:
        if anaphor - antecedent <= candidates:
            tensor[anaphor, anaphor - antecedent - 1] = True
    return tensor


class Scored(NamedTuple):
    """One document's mentions, after the network."""

    spans: Spans
    vectors: Tensor
    rule_links: Tensor
    scores: Scores


class MultiTaskAnnotator(Annotator):
    Settings = MultiTaskSettings
    settings: MultiTaskSettings
    network: ExtendedNetwork

    def __init__(self, settings: MultiTaskSettings, labels: Labels) -> None:
        super().__init__(settings, labels)
        self.network = ExtendedNetwork(settings, labels)
        self.finds_mentions = settings.mention_detector is not None
        self.takes_threshold = settings.decoding.method == "entity"
        self._rules = RuleLinks(settings.rules) if settings.rules else None
        self._rules_are_final = settings.rules is not None and settings.rules.use == "final"
        self._cached = False
        self.task_losses: Counter[str] = Counter()
        """The weighted terms of `loss`, summed until training reports them."""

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
            self.network.heads.annotate(scored.vectors, sorted(annotated[-1].mentions or []))
        return annotated

    def loss(self, documents: Sequence[Document]) -> Tensor:
        """Equation 11, with the losses of the mention detector and of any extra heads."""
        network, weights = self.network, self.settings.loss.weights
        total = network.zero_loss()
        # Just what `predict` would hand to `annotate`.
        inputs = [plain_document(gold.unannotated(keep_mentions=True)) for gold in documents]
        for gold, (given, words, states) in zip(documents, self._read(inputs), strict=True):
            spans, vectors, rules, scores = self._score(
                given, words, states, self._rule_links(given)
            )
            targets = targets_of(gold, self.labels.statuses, rules.size(1), network.device)
            terms = network.losses(network.warmup.next_loss(), scores, targets, rules)
            if network.detector is not None:
                terms["mention"] = network.detector.loss(states, words.sentences, spans)
            terms = {name: getattr(weights, name) * term for name, term in terms.items()}
            self.task_losses.update({n: t.item() for n, t in terms.items() if getattr(weights, n)})
            total = total + sum(terms.values())
            total = total + network.heads.loss(vectors, sorted(gold.mentions or []))
        return total

    def _read(self, documents: Sequence[Document]) -> Iterator[tuple[Document, Words, Tensor]]:
        """Each document with its words and the BiLSTM's states."""
        network = self.network
        mixed = network.encoder.encode([d.tokens for d in documents], network.device, network.mix)
        for document in documents:
            words = Words.of(document, network.device, self.settings.spans.english_heads)
            yield document, words, network.lstm(mixed.pop(0), words.sentences)

    def _score(
        self, document: Document, words: Words, states: Tensor, links: list[RuleLink]
    ) -> Scored:
        network, mentions = self.network, sorted(document.mentions or [])
        spans = spans_of(mentions, network.device)
        candidates = network.candidate_count(len(mentions))
        seen = [] if self._rules_are_final else links
        rules = rule_tensor(seen, len(mentions), candidates).to(network.device)
        vectors = network.represent(states, spans)
        text = Phrases(document, words, spans, self._with_syntax)
        return Scored(spans, vectors, rules, network(vectors, words, spans, rules, text))

    def _with_syntax(self, document: Document, parser: str | None) -> Document:
        if has_syntax(document):
            return document
        rules = self.settings.rules
        parser = parser or (rules.parser if rules else default_parser(document, self.language))
        return (with_cached_syntax if self._cached else parse)(document, parser)

    def _rule_links(self, document: Document) -> list[RuleLink]:
        if self._rules is None:
            return []
        return self._rules.cached(document) if self._cached else self._rules.find(document)

    def set_annotations(
        self, document: Document, scores: Scores, rule_links: list[RuleLink]
    ) -> Document:
        """A copy of the unannotated `document`, with what `scores` decide."""
        decoding = self.settings.decoding
        decisions = decode(decoding, scores)
        if decoding.method == "entity":
            decisions = link_to_entities(decisions, scores.bridging, decoding.threshold)
        mentions = [replace(mention) for mention in document.mentions or []]
        ordered = sorted(mentions)
        if decisions.entities is not None:
            for mention, entity in zip(ordered, decisions.entities.tolist(), strict=True):
                mention.entity = entity
        if (head := self.network.status) is not None and scores.status is not None:
            if decoding.method == "entity":
                best = agreeing_statuses(decisions, scores.status, head.is_bridging, head.is_old)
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
