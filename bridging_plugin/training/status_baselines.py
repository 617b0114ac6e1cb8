"""`allennlp is-baselines`: two information status classifiers without a transformer."""

import argparse
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from allennlp.commands.subcommand import Subcommand
from allennlp.common import Params
from allennlp.data import DatasetReader
from sklearn.dummy import DummyClassifier
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from bridging_plugin.core.document import Document
from bridging_plugin.core.files import open_output
from bridging_plugin.errors import BridgingError
from bridging_plugin.formats import write_documents
from bridging_plugin.systems.pseudo_sentence.inputs import find_overlaps
from bridging_plugin.text.heads import find_head
from bridging_plugin.training import options, tables
from bridging_plugin.training.checked import announce
from bridging_plugin.training.experiments import Outcome, Run, load_config, plan

BASELINES: dict[str, Callable[[], Any]] = {
    "majority": lambda: DummyClassifier(strategy="most_frequent"),
    "logistic_regression": lambda: make_pipeline(
        DictVectorizer(), LogisticRegression(C=0.2, max_iter=1000)
    ),
}

_LONG = 6
"""Mentions of this many words or more are one group."""


def surface_features(document: Document) -> Iterator[dict[str, str]]:
    """For each mention: its overlap tokens, its shape, and the words in and beside it."""
    for mention, overlap in zip(document.mentions or (), find_overlaps(document), strict=True):
        sentence = document.sentence_of_token[mention.start]
        start, end = document.sentence_starts[sentence : sentence + 2]
        first = document.tokens[mention.start].lower()
        head = document.tokens[find_head(document, mention)]
        both = " ".join(overlap)
        yield {
            "overlap": both,
            "first": first,
            "head": head.lower(),
            "before": document.tokens[mention.start - 1].lower() if mention.start > start else "",
            "after": document.tokens[mention.end].lower() if mention.end < end else "",
            "overlap, first": f"{both} {first}",
            "overlap, length": f"{both} {min(mention.end - mention.start, _LONG)}",
            "overlap, capital": f"{both} {head[:1].isupper()}",
        }


def fit_and_label(name: str, training: list[Document], held_out: list[Document]) -> list[Document]:
    """Copies of `held_out` with the statuses that the baseline `name` gives their mentions."""
    examples = [
        (features, mention.status)
        for gold in training
        for mention, features in zip(gold.mentions or (), surface_features(gold), strict=True)
        if mention.status is not None
    ]
    if len({status for _, status in examples}) < 2:
        raise BridgingError("the training data needs at least two information statuses")
    classifier = BASELINES[name]().fit(*zip(*examples, strict=True))
    labelled = [gold.unannotated(keep_mentions=True) for gold in held_out]
    for number, document in enumerate(labelled):
        if document.mentions:
            statuses = classifier.predict(list(surface_features(document))).tolist()
            pairs = zip(document.mentions, statuses, strict=True)
            labelled[number] = replace(document, mentions=[replace(m, status=s) for m, s in pairs])
    return labelled


@Subcommand.register("is-baselines")
class StatusBaselines(Subcommand):
    def add_subparser(self, parser: Any) -> argparse.ArgumentParser:
        summary = "Score the majority class and a logistic regression on a config's data and folds."
        subparser = parser.add_parser(self.name, description=summary, help=summary)
        subparser.add_argument("param_path", metavar="CONFIG")
        subparser.add_argument(
            "-s", "--serialization-dir", type=Path, help="for the results (default: under runs/)"
        )
        subparser.add_argument("-o", "--overrides", default="", help="changes to the config")
        options.add_split_argument(subparser)
        subparser.set_defaults(func=_from_arguments)
        return subparser


def label_held_out(name: str, run: Run) -> None:
    """Fit the baseline `name` to the run's training data, and write the run's predictions."""
    reader = DatasetReader.from_params(Params(run.config["dataset_reader"]).duplicate())
    training = reader.documents(run.config["train_data_path"])
    run.folder.mkdir(parents=True, exist_ok=True)
    with open_output(str(run.predictions_file)) as stream:
        write_documents(fit_and_label(name, training, run.gold()), stream, "jsonl")


def score_baselines(config: dict[str, Any], folder: Path, split: str) -> dict[str, Outcome]:
    """Each baseline over the config's folds. Predictions lie as those of `cross-validate` do."""
    outcomes = {}
    for name in BASELINES:
        runs = plan(config, folder / name, 1, split)
        for run in runs:
            label_held_out(name, run)
        outcomes[name] = Outcome.of(runs)
    return outcomes


def _from_arguments(arguments: argparse.Namespace) -> None:
    folder = options.start(arguments, f"{Path(arguments.param_path).stem}-baselines")
    config = load_config(arguments.param_path, arguments.overrides)
    with announce(config) as notices:
        outcomes = score_baselines(config, folder, arguments.split)
    reports = {name: tables.report(outcome) for name, outcome in outcomes.items()}
    text = tables.table(reports, ("IS accuracy", "IS bridging F", "IS old F"))
    tables.publish(folder, arguments.split, text, reports, notices, [])
