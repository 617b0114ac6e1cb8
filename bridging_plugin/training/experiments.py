"""The runner beneath `allennlp cross-validate`, `reproduce`, `tune`, `is-compare` and so on.

An `Experiment` plans a `Run` for each system, seed and fold, and carries out those that are not
done. Each run leaves its predictions in its folder, and `tables` scores and compares them.
"""

import argparse
import json
import logging
import signal
import sys
import threading
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from copy import deepcopy
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple, Optional

from allennlp.commands.subcommand import Subcommand
from allennlp.common import Params
from allennlp.data import DatasetReader
from tqdm import tqdm

from bridging_plugin.core.arguments import Report, at_least
from bridging_plugin.core.document import Document
from bridging_plugin.core.files import open_output
from bridging_plugin.dataset_readers.documents import fingerprint_of
from bridging_plugin.errors import BridgingError
from bridging_plugin.formats import read_documents, write_documents
from bridging_plugin.integrations.cluster.connection import add_ray_argument, require_ray
from bridging_plugin.patches import console
from bridging_plugin.patches.training import fold_count
from bridging_plugin.resolver import Resolver
from bridging_plugin.scoring import tables
from bridging_plugin.scoring.folds import SPLITS, fold_folder, predictions_file
from bridging_plugin.training import executors, runs
from bridging_plugin.training.checked import announce
from bridging_plugin.training.estimates import estimating

logger = logging.getLogger(__name__)

Config = dict[str, Any]

# transformers cannot load models in two threads at once.
_predicting = threading.Lock()


class _NoResults(Exception):  # noqa: N818
    """Ends a command that has done all that was asked: a dry run, or one fold."""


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
        return predictions_file(self.folder, self.split)

    @property
    def log(self) -> Path:
        return self.folder.with_name(f"{self.folder.name}.log")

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

    def execute(self, threads: Optional[int]) -> None:
        """Train and predict, unless that is done. A failure becomes the run's `error`."""
        with self._noting_failure():
            archive = runs.train(self.config, self.folder, self.log, threads)
            gold, record = self.gold(), self.predictions_file.with_suffix(".sha256")
            data = fingerprint_of(gold).encode()
            if self.predictions_file.exists() and record.exists() and record.read_bytes() == data:
                return
            with _predicting, self.log.open("a", encoding="utf-8") as log:
                resolver = Resolver.load(archive, device=runs.device_of(self.config))
                predicted = resolver.pipe(gold, gold_mentions=True)
                self._write(tqdm(predicted, "Predicting", len(gold), file=log, mininterval=2))
            record.write_bytes(data)

    def predict_with(self, predict: Callable[["Run"], Iterable[Document]]) -> None:
        with self._noting_failure():
            self.folder.mkdir(parents=True, exist_ok=True)
            self._write(predict(self))

    def _write(self, predicted: Iterable[Document]) -> None:
        with open_output(str(self.predictions_file)) as stream:
            write_documents(predicted, stream, "jsonl")

    @contextmanager
    def _noting_failure(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # One fold's failure must not cost the others their work.
            self.error = str(error) if isinstance(error, BridgingError) else repr(error)


def plan(
    config: Config, folder: Path, seeds: int, split: str, only: Optional[int] = None
) -> list[Run]:
    """A run for each seed and each fold, or `only` that fold."""
    block = config["dataset_reader"].get("folds")
    planned = []
    for seed in range(1, seeds + 1):
        for fold in range(fold_count(config)) if only is None else [only]:
            own = deepcopy(config)
            own.update(random_seed=seed, numpy_seed=seed, pytorch_seed=seed)
            if block:
                own.setdefault("validation_dataset_reader", deepcopy(own["dataset_reader"]))
                for reader in (own["dataset_reader"], own["validation_dataset_reader"]):
                    if not reader.get("folds"):
                        raise BridgingError("give both of the config's readers folds, or neither")
                    reader["folds"]["index"] = fold
            planned.append(Run(own, fold_folder(folder, seed, fold), seed, fold, split))
    planned[0].gold()  # A missing corpus is one error now, and not one for each run.
    return planned


class System(NamedTuple):
    """A row or column of a table. Its runs lie in `folder`, within the experiment's."""

    config: Config
    folder: str = ""
    seeds: int = 1
    predict: Callable[[Run], Iterable[Document]] | None = None
    """Gives a run's predictions in place of training, once the other systems have been trained."""
    fold: Optional[int] = None
    """The only one to run."""


class Experiment:
    """Systems that are scored on the same documents, with the flags of `add_command`.

    The notices are those of `config`. Without `-s`, the folder is `runs/NAME`.
    """

    def __init__(self, arguments: argparse.Namespace, name: str, config: Config) -> None:
        self.folder: Path = arguments.serialization_dir or Path("runs", name)
        self.split: str = arguments.split
        self.runs: dict[str, list[Run]] = {}
        self._systems: Mapping[str, System] = {}
        self._arguments, self._corpora = arguments, config.get("corpora")
        if arguments.ray:
            require_ray()
        with announce(config) as notices:
            self.notices = notices

    def plan(self, systems: Mapping[str, System]) -> None:
        """Check the systems' data, and make their runs the experiment's. Nothing is trained yet."""
        self._systems = systems
        with announce({"corpora": self._corpora}):
            self.runs = {
                name: plan(own.config, self.folder / own.folder, own.seeds, self.split, own.fold)
                for name, own in systems.items()
            }

    def estimate(self, systems: Iterable[Sequence[Run]]) -> None:
        """Show what is left to do of these runs, one list for each system. A dry run ends here."""
        left = [[run for run in own if not (run.folder / runs.DONE).exists()] for own in systems]
        arguments, count = self._arguments, sum(map(len, left))
        if not count and arguments.dry_run:
            sys.stdout.write("Nothing is left to train.\n")
        elif count:
            jobs = min(arguments.jobs or 1, count, count if arguments.ray else executors.cores())
            try:
                with estimating(jobs, executors.threads_for(arguments.jobs or 1)) as estimate:
                    for own in filter(None, left):
                        estimate.add([(run.config, run.folder) for run in own], own[0].gold())
                (sys.stdout if arguments.dry_run else sys.stderr).write(estimate.text(self.folder))
            except Exception as error:  # Other systems may still train, or other machines.
                if arguments.dry_run:
                    raise
                logger.warning("There is no estimate, because a trial step failed: %s", error)
        if arguments.dry_run:
            raise _NoResults

    def execute(self, estimate: bool = True) -> None:
        """Carry out the runs. With `--fold`, the command ends after those of that fold."""
        planned, only = list(chain.from_iterable(self.runs.values())), self._arguments.fold
        if only is not None and only > (last := max(run.fold for run in planned)):
            raise BridgingError(f"--fold is {only}, but the config's folds are 0 to {last}")
        for run in planned:  # Or some folds would be trained with these settings and some not.
            runs.check_settings(run.config, run.folder)
        chosen = {
            name: [run for run in own if only in (None, run.fold)]
            for name, own in self.runs.items()
        }
        trained = [chosen[name] for name, own in self._systems.items() if not own.predict]
        if estimate:
            self.estimate(trained)
        for run in planned:
            run.folder.mkdir(parents=True, exist_ok=True)  # So that unfinished ones show.
        if trained:
            executors.execute(list(chain(*trained)), self._arguments.ray, self._arguments.jobs)
        for name, system in self._systems.items():
            if system.predict:
                for run in tables.progress(chosen[name], name):
                    run.predict_with(system.predict)
        if only is not None:
            self._fail_with_runs()
            logger.info("Fold %d is done. The same command without --fold gives the table", only)
            raise _NoResults

    def outcomes(self, seeds: Optional[int] = None) -> dict[str, tables.Outcome]:
        """Each system's counts for its first `seeds` seeds, on the first system's documents."""
        gold = gold_of(next(iter(self.runs.values())))
        return {
            name: outcome(gold, [run for run in own if seeds is None or run.seed <= seeds])
            for name, own in self.runs.items()
        }

    def publish(self, texts: list[str], results: Report) -> None:
        """Write and show the results. Any failed run then makes the command fail."""
        text = "\n\n".join([*texts, *self.notices]) + "\n"
        (self.folder / f"{self.split}-results.md").write_text(text, encoding="utf-8")
        content = json.dumps({"split": self.split, "notices": self.notices, **results}, indent=2)
        (self.folder / f"{self.split}-results.json").write_text(content, encoding="utf-8")
        sys.stdout.write(text)
        self._fail_with_runs()

    def _fail_with_runs(self) -> None:
        if failed := [run.error for own in self.runs.values() for run in own if run.error]:
            raise BridgingError(
                f"{len(failed)} runs failed, and their rows have no scores; the same command tries "
                "them again.\n" + "\n".join(dict.fromkeys(failed))
            )


def gold_of(planned: list[Run]) -> list[Document]:
    first = tables.progress([run for run in planned if run.seed == 1], "Reading folds")
    return [document for run in first for document in run.gold()]


def outcome(gold: list[Document], finished: list[Run]) -> tables.Outcome:
    if failed := [{"seed": r.seed, "fold": r.fold, "error": r.error} for r in finished if r.error]:
        return tables.Outcome({}, failed)
    by_seed: dict[int, list[Document]] = defaultdict(list)
    for run in finished:
        by_seed[run.seed] += run.predictions()
    return tables.Outcome.of(gold, by_seed)


def add_command(
    parsers: Any,
    name: str,
    command: Callable[[argparse.Namespace], None],
    *,
    seeds: Optional[int] = None,
    trains: bool = True,
    split: Optional[str] = None,
) -> argparse.ArgumentParser:
    """A subcommand with the flags that `Experiment` reads. Its help is `command`'s docstring.

    Args:
        seeds: The default of `--seeds`, or `None` for a command without that flag.
        trains: Whether there are runs to spread, by `--jobs`, `--ray` and `--fold`.
        split: What is always scored, or `None` for a command with `--split`.
    """
    description = command.__doc__ or ""
    parser = parsers.add_parser(name, description=description, help=description.partition("\n")[0])
    parser.add_argument(
        "-s",
        "--serialization-dir",
        type=Path,
        help="the folder for all runs; the same command resumes there (default: under runs/)",
    )
    parser.add_argument(
        "-o", "--overrides", default="", help="changes to the config, as for `allennlp train`"
    )
    if seeds is not None:
        parser.add_argument("--seeds", type=at_least(1), default=seeds, help="how many seeds")
    if trains:
        parser.add_argument(
            "--jobs", type=at_least(1), help="runs at a time (default: 1; on Ray, as many as fit)"
        )
        add_ray_argument(parser, "spread the runs over Ray workers")
        parser.add_argument(
            "--dry-run",
            action="store_true",
            help="only print the documents, the disk and the time that the runs will take",
        )
    if trains and split is None:
        parser.add_argument(
            "--fold",
            type=at_least(0),
            metavar="K",
            help="run only this fold, counted from 0; a last call without it gives the table",
        )
    if split is None:
        parser.add_argument("--split", choices=SPLITS, help="what to score")

    def run_quietly(arguments: argparse.Namespace) -> None:
        console.quieten("bridging_plugin.dataset_readers")  # They would report each fold.
        # AllenNLP makes `kill` an `Exception`, which would pass for a failed run or estimate.
        usual = signal.signal(signal.SIGTERM, signal.default_int_handler)
        try:
            with (
                console.on_interrupt(lambda: "the same command goes on from here"),
                suppress(_NoResults),
            ):
                command(arguments)
        finally:
            signal.signal(signal.SIGTERM, usual)

    parser.set_defaults(func=run_quietly, split=split or "test")
    parser.set_defaults(fold=None, ray=None, dry_run=False)
    return parser


@Subcommand.register("cross-validate")
class CrossValidate(Subcommand):
    def add_subparser(self, parser: Any) -> argparse.ArgumentParser:
        subparser = add_command(parser, self.name, cross_validate, seeds=1)
        subparser.add_argument("param_path", metavar="CONFIG")
        return subparser


def cross_validate(arguments: argparse.Namespace) -> None:
    """Train and score a config on every fold, with given mentions."""
    name = Path(arguments.param_path).stem
    config = load_config(arguments.param_path, arguments.overrides)
    experiment = Experiment(arguments, f"{name}-folds", config)
    experiment.plan({name: System(config, seeds=arguments.seeds)})
    experiment.execute()
    reports = tables.reports(experiment.outcomes())
    experiment.publish([tables.table(reports, tables.SYSTEM_COLUMNS)], reports[name])
