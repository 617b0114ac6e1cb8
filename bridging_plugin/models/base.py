"""What the registered models share: settings, metrics and the archive's config."""

import json
import math
from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Optional

from allennlp.common import Params
from allennlp.data import Instance, Vocabulary
from allennlp.models import Model
from allennlp.nn import InitializerApplicator, RegularizerApplicator
from allennlp.nn.initializers import PretrainedModelInitializer

from bridging_plugin import registry
from bridging_plugin.answers.names import add_heads_and_names
from bridging_plugin.core.document import Document
from bridging_plugin.core.settings import ALLENNLP_KEYS, ANY_LANGUAGE, Labels
from bridging_plugin.errors import BridgingError, InputError
from bridging_plugin.formats.jsonl import to_json
from bridging_plugin.metrics import AllLayers, of_all_workers
from bridging_plugin.network.annotator import Annotator, Heads, build
from bridging_plugin.network.archive import NAMESPACES
from bridging_plugin.network.hub import cached_commit, portable_name
from bridging_plugin.network.migrations import migrate
from bridging_plugin.patches.archives import FITTED, todays_config
from bridging_plugin.scoring import ScoreSettings
from bridging_plugin.text.language import languages_of, only_in
from bridging_plugin.training.runs import as_json


def labels_of(vocab: Vocabulary) -> Labels:
    # Merely asking for an absent namespace would add it, and AllenNLP cannot save it empty.
    present = vocab.get_namespaces()
    return Labels(
        *(list(vocab.get_token_to_index_vocabulary(n)) if n in present else [] for n in NAMESPACES)
    )


def _migrate(model: Model, weights: dict[str, Any], *_: Any) -> None:
    migrate(weights)


class AnnotatorModel(Model):
    """Holds an annotator's network. `forward` returns the annotated `documents` unless training.

    Apart from AllenNLP's own keys, the config block goes whole to the annotator's typed settings,
    just as it does when `Resolver.load` opens the archive. A model is scored on given mentions, and
    if it can find mentions, also from tokens (`end_to_end_*`).
    """

    default_predictor = "bridging"
    model_type: str
    base_language: Optional[str] = None
    """The `language` of the model that this one starts from."""

    def __init__(
        self, vocab: Vocabulary, block: dict[str, Any], serialization_dir: Optional[str] = None
    ) -> None:
        super().__init__(vocab, serialization_dir=serialization_dir)
        self.annotator: Any = build({**block, "type": self.model_type}, labels_of(vocab))
        self.network = self.annotator.network
        self.register_load_state_dict_pre_hook(_migrate)
        self.validates_on_cache = True
        """Whether validation uses the caches, as training does. An opened archive does not, so
        that `evaluate` scores exactly what `predict` predicts."""
        self._batches = 0
        self._description: dict[str, Any] = {}
        self._metrics = AllLayers()
        self._end_to_end_metrics = AllLayers("end_to_end_", mentions=True)

    @classmethod
    def from_params(
        cls, params: Params, vocab: Vocabulary, serialization_dir: Optional[str] = None, **_: Any
    ) -> "AnnotatorModel":
        initializer = params.pop("initializer", None, keep_as_dict=True)
        regularizer = params.pop("regularizer", None)
        block = as_json(params)
        model = cls.from_block(vocab, block, serialization_dir)
        if regularizer is not None:
            model._regularizer = RegularizerApplicator.from_params(regularizer)
        if initializer is not None:
            applicator = InitializerApplicator.from_params(Params(initializer), model_block=block)
            for _regex, own in applicator._initializers:
                if isinstance(own, PretrainedModelInitializer):
                    migrate(own.weights)
            applicator(model)
        return model

    @classmethod
    def from_block(
        cls, vocab: Vocabulary, block: dict[str, Any], serialization_dir: Optional[str]
    ) -> "AnnotatorModel":
        """The model before any initializer has run."""
        return cls(vocab, block, serialization_dir)

    @classmethod
    def build(cls, block: Mapping[str, Any], labels: Labels) -> Annotator:
        """How `Resolver.load` opens a type that was registered with AllenNLP alone."""
        vocab = Vocabulary(tokens_to_add=dict(zip(NAMESPACES, labels, strict=True)))
        model = cls.from_params(
            Params({k: block[k] for k in block if k not in ALLENNLP_KEYS}), vocab
        )
        model.annotator.load_weights = model.eval().load_state_dict
        return model.annotator

    @classmethod
    def _load(cls, config: Params, *arguments: Any, **options: Any) -> "AnnotatorModel":
        model = super()._load(todays_config(config), *arguments, **options)
        model.validates_on_cache = False
        return model

    @classmethod
    def archived_block(cls, block: dict[str, Any]) -> dict[str, Any]:
        """The `model` block as an archive holds it. `patches.archives` calls this."""
        if isinstance(encoder := block.get("encoder"), dict):
            name = portable_name(encoder["name"])
            revision = encoder.get("revision") or cached_commit(name)
            block = {**block, "encoder": {**encoder, "name": name, "revision": revision}}
        return registry.models.get(cls.model_type).Settings.completed(block)

    def before_training(self, instances: Iterable[Instance]) -> None:
        """Record the data's language, unless the config has one. `patches.training` calls it."""
        if self.annotator.settings.language is None:
            documents = {id(d): d for d in (own["documents"].metadata for own in instances)}
            known = languages_of(documents.values()) | {self.base_language} - {None}
            self.record(language=known.pop() if len(known) == 1 else ANY_LANGUAGE)

    def record(self, **settings: Any) -> None:
        """Give the run's archive these entries of the `model` block."""
        file = Path(self.serialization_dir, FITTED)
        earlier = json.loads(file.read_bytes()) if file.exists() else {}
        file.write_text(json.dumps(earlier | settings), encoding="utf-8")

    def describe_scores(self, fold: Optional[str]) -> None:
        """From now on, the metrics say what was scored. `allennlp evaluate` asks for this."""
        self._description = {"fold": fold, "documents": [], "signature": ScoreSettings().signature}

    def forward(self, documents: list[Document]) -> dict[str, Any]:
        given = [self._given_mentions(gold) for gold in documents]
        with self.annotator.step(cached=self.training or self.validates_on_cache):
            loss = self.annotator.loss(documents)
            self._batches += 1
            output: dict[str, Any] = {} if loss is None else {"loss": loss}
            if self.training and loss is not None:
                return output
            output["documents"] = self._score(documents, given, self._metrics)
            self._description.get("documents", []).extend(gold.id for gold in documents)
            if self.annotator.finds_mentions:
                tokens_only = [gold.unannotated(keep_mentions=False) for gold in documents]
                self._score(documents, tokens_only, self._end_to_end_metrics)
        return output

    def _score(
        self, golds: list[Document], inputs: list[Document], metrics: AllLayers
    ) -> list[Document]:
        predicted = only_in(self.annotator.language, inputs, self.annotator.predict)
        for gold, prediction in zip(golds, predicted, strict=True):
            metrics(gold, prediction)
        return predicted

    def make_output_human_readable(self, output_dict: dict[str, Any]) -> dict[str, Any]:
        documents = map(add_heads_and_names, output_dict.get("documents", ()))
        return {**output_dict, "documents": list(map(to_json, documents))}

    def get_metrics(self, reset: bool = False) -> dict[str, Any]:
        # Without `reset` the figures only go to the progress bar, where they would not fit.
        if not reset:
            return {}
        scores = self._metrics.get_metric(reset) | self._end_to_end_metrics.get_metric(reset)
        if description := self._description:
            self.describe_scores(description["fold"])
        own = scores | self._task_losses() | description
        of_heads = self._head_metrics()
        for name in of_heads.keys() & own.keys():
            raise BridgingError(f"a head's metric is called {name}, as one of ours is: rename it")
        return of_heads | own

    def _head_metrics(self) -> dict[str, float]:
        """Since the last call. With nothing to count, a metric is 0, as the scorer's are."""
        if not isinstance(heads := getattr(self.network, "heads", None), Heads):
            return {}
        counts: Counter[Any] = of_all_workers(heads.counts.copy())
        heads.counts.clear()
        return {name: counts[name, 0] / (counts[name, 1] or math.inf) for name, _ in counts}

    def _task_losses(self) -> dict[str, float]:
        """Each task's weighted loss since the last call. Like `loss`, it is a mean over batches."""
        own = getattr(self.annotator, "task_losses", Counter())
        sums = of_all_workers(Counter(own, batches=self._batches))  # type: ignore[arg-type]
        own.clear()
        self._batches, batches = 0, sums.pop("batches", 0)
        return {f"loss_{task}": total / max(batches, 1) for task, total in sums.items()}

    @staticmethod
    def _given_mentions(gold: Document) -> Document:
        if gold.mentions is None:
            cause = f"document {gold.id!r} has no mentions to train or evaluate on"
            raise InputError(cause, gold.place)
        return gold.unannotated(keep_mentions=True)
