"""`allennlp predict`: documents in any format in, and JSON Lines out."""

import os
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from allennlp.data import DatasetReader, Instance
from allennlp.models import Model
from allennlp.predictors import Predictor

from bridging_plugin.answers.context import own_context
from bridging_plugin.cli.overwriting import Destination
from bridging_plugin.core.document import Document
from bridging_plugin.formats import stored
from bridging_plugin.formats.jsonl import from_json, to_json
from bridging_plugin.formats.reading import DocumentReader
from bridging_plugin.resolver import MAX_CONTEXT_CHARACTERS, Resolver, check

JsonDict = dict[str, Any]


@Predictor.register("bridging")
class BridgingPredictor(Predictor):
    """With `gold_mentions`, keeps the input's spans, as `bridging predict --gold-mentions` does.

    The arguments after that one are those of `read_documents`.
    """

    def __init__(
        self,
        model: Model,
        dataset_reader: DatasetReader,
        frozen: bool = True,
        gold_mentions: bool = False,
        format: str | None = None,
        column: str | None = None,
        delimiter: str | None = None,
        encoding: str | None = None,
        ontonotes: str | None = None,
    ) -> None:
        super().__init__(model, dataset_reader, frozen)
        self._resolver = Resolver(model.annotator)
        self._gold_mentions = gold_mentions
        self._reader = partial(
            DocumentReader,
            format=format,
            column=column,
            delimiter=delimiter,
            encoding=encoding,
            ontonotes=ontonotes or os.environ.get("ONTONOTES_DIR") or None,
        )

    def predict(self, document: str) -> JsonDict:
        return self.predict_json({"text": document})

    def predict_json(self, inputs: JsonDict) -> JsonDict:
        return self.predict_batch_json([inputs])[0]

    def predict_batch_json(self, inputs: list[JsonDict]) -> list[JsonDict]:
        return self._annotate([from_json(record, "text") for record in inputs])

    def predict_instance(self, instance: Instance) -> JsonDict:
        return self.predict_batch_instance([instance])[0]

    def predict_batch_instance(self, instances: list[Instance]) -> list[JsonDict]:
        return self._annotate([instance["documents"].metadata for instance in instances])

    def read_records(self, source: str) -> Iterator[JsonDict]:
        """The input file's records, with errors that name the line. `patches` calls this."""
        for document in self._reader([source]):
            check(document, self._gold_mentions)
            yield to_json(document)

    def check_replaceable(self, file: Path, is_input: bool) -> None:
        """Refuse an `--output-file` whose annotation would go. `patches` calls this."""
        spoils = partial(stored.is_spoilt_by_predicting, gold_mentions=self._gold_mentions)
        reading = self._reader([file] if is_input else [])
        Destination(str(file)).check(reading, "jsonl", spoils, predicts=True)

    def _annotate(self, documents: list[Document]) -> list[JsonDict]:
        contexts = [own_context(document, MAX_CONTEXT_CHARACTERS) for document in documents]
        results = self._resolver.pipe(
            documents, gold_mentions=self._gold_mentions, context=contexts
        )
        return list(map(to_json, results))
