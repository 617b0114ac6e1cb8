"""What the registered models share: settings, metrics and the archive's config."""

from typing import Any, Optional

from allennlp.common import Params
from allennlp.data import Vocabulary
from allennlp.models import Model
from allennlp.nn import InitializerApplicator

from bridging_plugin import annotators
from bridging_plugin.archive import NAMESPACES
from bridging_plugin.document import Document
from bridging_plugin.errors import InputError
from bridging_plugin.formats.jsonl import to_json
from bridging_plugin.metrics.layers import AllLayers
from bridging_plugin.settings import ARCHIVE_VERSION, Labels


def labels_of(vocab: Vocabulary) -> Labels:
    # Merely asking for an absent namespace would add it, and AllenNLP cannot save it empty.
    present = vocab.get_namespaces()
    return Labels(
        *(list(vocab.get_token_to_index_vocabulary(n)) if n in present else [] for n in NAMESPACES)
    )


class AnnotatorModel(Model):
    """Holds an annotator's network. `forward` returns the annotated `documents` unless training.

    Apart from `initializer`, the config block goes whole to the annotator's typed settings, just
    as it does when `Resolver.load` opens the archive.
    """

    default_predictor = "bridging"
    model_type: str

    def __init__(
        self, vocab: Vocabulary, block: dict[str, Any], serialization_dir: Optional[str] = None
    ) -> None:
        super().__init__(vocab, serialization_dir=serialization_dir)
        self.annotator: Any = annotators.build({**block, "type": self.model_type}, labels_of(vocab))
        self.network = self.annotator.network
        self._metrics = AllLayers()

    @classmethod
    def from_params(
        cls, params: Params, vocab: Vocabulary, serialization_dir: Optional[str] = None, **_: Any
    ) -> "AnnotatorModel":
        initializer = params.pop("initializer", None, keep_as_dict=True)
        block = params.as_dict(quiet=True)
        model = cls(vocab, block, serialization_dir)
        if initializer is not None:
            InitializerApplicator.from_params(Params(initializer), model_block=block)(model)
        return model

    @classmethod
    def archived_block(cls, block: dict[str, Any]) -> dict[str, Any]:
        """The `model` block as an archive holds it. `compat.archives` calls this."""
        return {**block, "format_version": ARCHIVE_VERSION}

    def forward(self, documents: list[Document]) -> dict[str, Any]:
        """Annotate the given mentions, and score the result."""
        predicted = self.annotator.annotate([self._given_mentions(gold) for gold in documents])
        for gold, prediction in zip(documents, predicted, strict=True):
            self._metrics(gold, prediction)
        return {"documents": predicted}

    def make_output_human_readable(self, output_dict: dict[str, Any]) -> dict[str, Any]:
        return {**output_dict, "documents": [to_json(d) for d in output_dict.get("documents", ())]}

    def get_metrics(self, reset: bool = False) -> dict[str, float]:
        # Without `reset` the figures only go to the progress bar, where they would not fit.
        return self._metrics.get_metric(reset) if reset else {}

    @staticmethod
    def _given_mentions(gold: Document) -> Document:
        if gold.mentions is None:
            cause = f"document {gold.id!r} has no mentions to train or evaluate on"
            raise InputError(cause, gold.place)
        return gold.unannotated(keep_mentions=True)
