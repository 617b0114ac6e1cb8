"""One config over folds and seeds: train each, predict its held-out documents, and count."""

import logging
import threading
from collections.abc import Iterable
from copy import deepcopy
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Optional

from allennlp.common import Params
from allennlp.data import DatasetReader

from bridging_plugin.core.document import Document
from bridging_plugin.core.files import open_output
from bridging_plugin.errors import BridgingError
from bridging_plugin.formats import read_documents, write_documents
from bridging_plugin.resolver import Resolver
from bridging_plugin.scoring import Counts, count_document, pair_documents, pool
from bridging_plugin.training import runs

logger = logging.getLogger(__name__)

Config = dict[str, Any]

# transformers cannot load models in two threads at once.
_predicting = threading.Lock()


def load_config(path: str | Path, overrides: str = "", **variables: str) -> Config:
    return runs.as_json(Params.from_file(path, overrides, ext_vars=variables))


@dataclass
class Run:
    """One fold with one seed, scored on its `split`: `dev` or `test`."""

    config: Config
    folder: Path
    seed: int
    fold: int
    split: str
    error: Optional[str] = None

    @property
    def predictions_file(self) -> Path:
        return self.folder / f"{self.split}-predictions.jsonl"

    def gold(self) -> list[Document]:
        block, path = self.held_out()
        return DatasetReader.from_params(Params(block)).documents(path)

    def held_out(self) -> tuple[Config, str]:
        """The reader and the path for the documents to score."""
        config = self.config
        block = deepcopy(config.get("validation_dataset_reader") or config["dataset_reader"])
        key = "validation_data_path" if self.split == "dev" else "test_data_path"
        if block.get("folds") and self.split == "test":
            block["folds"]["part"], key = "test", "train_data_path"
        if not config.get(key):
            raise BridgingError(f"the config has no {self.split} data: it needs {key}, or folds")
        return block, config[key]

    def predictions(self) -> list[Document]:
        return list(read_documents(self.predictions_file))

    def counts(self) -> list[Counts]:
        pairs = pair_documents(self.gold(), self.predictions())
        return [count_document(gold, predicted) for gold, predicted in pairs]

    def execute(self, threads: Optional[int]) -> None:
        try:
            log = self.folder.with_name(f"{self.folder.name}.log")
            archive = runs.train(self.config, self.folder, log, threads)
            if not self.predictions_file.exists():
                with _predicting, open_output(str(self.predictions_file)) as stream:
                    resolver = Resolver.load(archive, device=runs.device_of(self.config))
                    predicted = resolver.pipe(self.gold(), gold_mentions=True)
                    write_documents(predicted, stream, "jsonl")
        except Exception as error:  # One fold's failure must not cost the others their work.
            self.error = str(error) if isinstance(error, BridgingError) else repr(error)

    def log_outcome(self) -> None:
        if self.error is None:
            logger.info("Finished %s", self.folder)
        else:
            logger.error("Failed: %s", self.error)


def plan(
    config: Config, folder: Path, seeds: int, split: str, folds: Optional[int] = None
) -> list[Run]:
    """A run for each seed and each of the first `folds` folds. A fixed split is one fold."""
    block = config["dataset_reader"].get("folds")
    count = min(block.get("count", 10), folds or 10**6) if block else 1
    planned = []
    for seed in range(1, seeds + 1):
        for fold in range(count):
            own = deepcopy(config)
            own.update(random_seed=seed, numpy_seed=seed, pytorch_seed=seed)
            if block:
                own.setdefault("validation_dataset_reader", deepcopy(own["dataset_reader"]))
                for reader in (own["dataset_reader"], own["validation_dataset_reader"]):
                    if not reader.get("folds"):
                        raise BridgingError("give both of the config's readers folds, or neither")
                    reader["folds"]["index"] = fold
            planned.append(Run(own, folder / f"seed-{seed}" / f"fold-{fold}", seed, fold, split))
    planned[0].gold()  # A missing corpus is one error now, and not one for each run.
    return planned


@dataclass
class Outcome:
    """Each seed's counts per document, over all folds. With any failure there are none."""

    by_seed: dict[int, list[Counts]]
    failures: list[dict[str, Any]]

    @classmethod
    def of(cls, finished: Iterable[Run]) -> "Outcome":
        finished = list(finished)
        failures = [{"seed": r.seed, "fold": r.fold, "error": r.error} for r in finished if r.error]
        by_seed: dict[int, list[Counts]] = {}
        for run in [] if failures else finished:
            by_seed.setdefault(run.seed, []).extend(run.counts())
        return cls(by_seed, failures)

    def by_document(self) -> list[Counts]:
        """Each document's counts, summed over the seeds."""
        return [pool(row) for row in zip(*self.by_seed.values(), strict=True)]
