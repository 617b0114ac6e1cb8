"""Kobayashi, Hou & Ng (2022), "Constrained Multi-Task Learning for Bridging Resolution"."""

from typing import Any, Optional

from allennlp.data import Vocabulary
from allennlp.models import Model
from torch import Tensor

from bridging_plugin.annotators.multitask import MultiTaskAnnotator, RuleLink
from bridging_plugin.document import Document
from bridging_plugin.models.frozen import FrozenEncoderModel
from bridging_plugin.network.inputs import Words, in_text_order, spans_of
from bridging_plugin.network.targets import targets_of
from bridging_plugin.systems.rules.parse_cache import with_cached_syntax


@Model.register("constrained_mtl")
class ConstrainedMtl(FrozenEncoderModel):
    model_type = "constrained_mtl"
    annotator: MultiTaskAnnotator

    def __init__(
        self, vocab: Vocabulary, block: dict[str, Any], serialization_dir: Optional[str] = None
    ) -> None:
        super().__init__(vocab, block, serialization_dir)
        self._rule_links: dict[object, list[RuleLink]] = {}

    def _step(self, gold: Document) -> tuple[Tensor, Optional[Document]]:
        annotator, network = self.annotator, self.annotator.network
        given = self._given_mentions(gold)
        words = Words.of(given, network.device)
        spans = spans_of(in_text_order(given.mentions or []), network.device)
        rule_links = self._remembered_rule_links(given)
        rule_tensor = annotator.rule_tensor(rule_links, len(spans.starts))
        (encoded,) = self._encode([given.tokens], network.device)
        states = network.lstm(network.mix(encoded), words.sentences)
        scores = network(states, words, spans, rule_tensor)

        labels = network.status.labels if network.status else []
        targets = targets_of(gold, labels, rule_tensor.size(1), network.device)
        terms = network.losses(scores, targets, rule_tensor)
        if network.detector is not None:
            terms["mention"] = network.detector.loss(states, words.sentences, spans)
        weights = network.settings.loss.weights
        # The first term is 0, and gives a document with nothing to learn from a backward pass.
        loss = 0 * network.mix.scale + sum(getattr(weights, k) * term for k, term in terms.items())
        if self.training:
            return loss, None

        predicted = annotator.set_annotations(given, scores, rule_links)
        self._metrics(gold, predicted)
        if annotator.finds_mentions:
            tokens_only = gold.unannotated(keep_mentions=False)
            self._end_to_end_metrics(gold, annotator.annotate_states(tokens_only, words, states))
        return loss, predicted

    def _remembered_rule_links(self, document: Document) -> list[RuleLink]:
        key = (document.id, document.text, *(mention.extent for mention in document.mentions or ()))
        if key not in self._rule_links:
            if (rules := self.annotator.settings.rules) and self._in_training_run:
                document = with_cached_syntax(document, rules.parser)
            self._rule_links[key] = self.annotator.rule_links(document)
        return self._rule_links[key]
