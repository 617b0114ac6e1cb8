"""The commands for the experiments of Hou (2020).

`allennlp is-baselines` scores two classifiers without a transformer, `is-compare` prints the
paper's Tables 3 and 5 on one corpus, and `attention` its Table 6.
"""

import argparse
import json
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

from allennlp.commands.subcommand import Subcommand
from allennlp.common import Params
from allennlp.common.params import parse_overrides
from allennlp.data import DatasetReader
from allennlp.models.archival import load_archive
from sklearn.dummy import DummyClassifier
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from bridging_plugin.core.arguments import Report, at_least, write_report
from bridging_plugin.core.document import Document
from bridging_plugin.errors import BridgingError, InputError
from bridging_plugin.models.pseudo_sentence_is import PseudoSentenceModel
from bridging_plugin.scoring import tables
from bridging_plugin.systems.pseudo_sentence.annotator import attention_by_class
from bridging_plugin.systems.pseudo_sentence.inputs import find_heads, find_overlaps
from bridging_plugin.training.experiments import (
    Config,
    Experiment,
    Run,
    System,
    add_command,
    load_config,
)
from bridging_plugin.training.reproduce import CONFIGS

BASELINES: dict[str, Callable[[], Any]] = {
    "majority": lambda: DummyClassifier(strategy="most_frequent"),
    "logistic_regression": lambda: make_pipeline(
        DictVectorizer(), LogisticRegression(C=0.2, max_iter=1000)
    ),
}

_EARLIER = ("collective", "cascade_collective", "incremental_lstm", "rules_svm", "local")
# Each system's config. Of that, `BASELINES` use only the data.
SYSTEMS = {
    **{name: f"is_baselines/{name}.jsonnet" for name in _EARLIER},
    **dict.fromkeys(BASELINES, "is_baselines/local.jsonnet"),
    "bert": "is_{corpus}.jsonnet",
}

_LONG = 6
"""Mentions of this many words or more are one group."""


def surface_features(document: Document) -> Iterator[dict[str, str]]:
    """For each mention: its overlap tokens, its shape, and the words in and beside it."""
    rows = zip(document.mentions or (), find_heads(document), find_overlaps(document), strict=True)
    for mention, head_token, overlap in rows:
        sentence = document.sentence_of_token[mention.start]
        start, end = document.sentence_starts[sentence : sentence + 2]
        first = document.tokens[mention.start].lower()
        head = document.tokens[head_token]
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


def _label_held_out(name: str, run: Run) -> list[Document]:
    reader = DatasetReader.from_params(Params(run.config["dataset_reader"]).duplicate())
    return fit_and_label(name, reader.documents(run.config["train_data_path"]), run.gold())


def _system(name: str, config: Config) -> System:
    predict = partial(_label_held_out, name) if name in BASELINES else None
    return System(config, name, predict=predict)


@Subcommand.register("is-baselines")
class StatusBaselines(Subcommand):
    def add_subparser(self, parser: Any) -> argparse.ArgumentParser:
        subparser = add_command(parser, self.name, score_baselines, trains=False)
        subparser.add_argument("param_path", metavar="CONFIG")
        return subparser


def score_baselines(arguments: argparse.Namespace) -> None:
    """Score the majority class and a logistic regression on a config's data and folds."""
    config = load_config(arguments.param_path, arguments.overrides)
    experiment = Experiment(arguments, f"{Path(arguments.param_path).stem}-baselines", config)
    experiment.plan({name: _system(name, config) for name in BASELINES})
    experiment.execute()
    reports = tables.reports(experiment.outcomes())
    columns = ("IS accuracy", "IS bridging F", "IS old F")
    experiment.publish([tables.table(reports, columns)], reports)


@Subcommand.register("is-compare")
class CompareStatusClassifiers(Subcommand):
    def add_subparser(self, parser: Any) -> argparse.ArgumentParser:
        subparser = add_command(parser, self.name, compare)
        subparser.add_argument("corpus", choices=("gumbridge", "isnotes", "switchboard"))
        subparser.add_argument(
            "--systems",
            nargs="+",
            choices=SYSTEMS,
            default=list(SYSTEMS),
            metavar="NAME",
            help=f"the others are tested against the first (default: {' '.join(SYSTEMS)})",
        )
        return subparser


def compare(arguments: argparse.Namespace) -> None:
    """Train the classifiers that Hou (2020) compares, and print their table.

    An override applies to all systems, unless its key starts with one's name.
    """
    configs = {name: _config(arguments, name) for name in arguments.systems}
    experiment = Experiment(arguments, f"{arguments.corpus}-status", configs[arguments.systems[0]])
    experiment.plan({name: _system(name, config) for name, config in configs.items()})
    experiment.execute()
    finished = {name: own for name, own in experiment.outcomes().items() if not own.failures}
    reports = tables.status_reports(finished)
    texts = [f"Information status on {arguments.corpus}, {arguments.split}"]
    if reports:
        texts.append(tables.status_table(reports))
    texts += [f"FAILED: {name}" for name in configs if name not in finished]
    experiment.publish(texts, reports)


def _config(arguments: argparse.Namespace, name: str) -> Config:
    overrides = {}
    for key, value in parse_overrides(arguments.overrides).items():
        system, _, rest = key.partition(".")
        if system not in SYSTEMS:
            overrides[key] = value
        elif not rest:
            raise BridgingError(f"in --overrides, {key} needs a key, as in {key}.model.parser")
        elif system == name:
            overrides[rest] = value
    file = CONFIGS / SYSTEMS[name].format(corpus=arguments.corpus)
    return load_config(file, json.dumps(overrides), BRIDGING_CORPUS=arguments.corpus)


@Subcommand.register("attention")
class Attention(Subcommand):
    def add_subparser(self, parser: Any) -> argparse.ArgumentParser:
        summary = "List the tokens that a pseudo_sentence_is model attends to most, per class."
        subparser = parser.add_parser(self.name, description=summary, help=summary)
        subparser.add_argument("archive_file", metavar="ARCHIVE")
        subparser.add_argument(
            "input_file", metavar="DATA", help="read as by `allennlp evaluate`, held-out part only"
        )
        subparser.add_argument(
            "--top", type=at_least(1), default=10, help="tokens per class (default: %(default)s)"
        )
        subparser.add_argument("--json", action="store_true", help="print JSON, with the scores")
        subparser.add_argument("--cuda-device", type=int, default=-1, help="the GPU to use, if any")
        subparser.add_argument(
            "-o", "--overrides", default="", help="changes to the archive's config"
        )
        subparser.set_defaults(func=attention)
        return subparser


def attention(arguments: argparse.Namespace) -> None:
    archive = load_archive(arguments.archive_file, arguments.cuda_device, arguments.overrides)
    if not isinstance(archive.model, PseudoSentenceModel):
        raise BridgingError(
            f"{arguments.archive_file} holds a {archive.config['model']['type']} model, and "
            "`allennlp attention` needs a pseudo_sentence_is model"
        )
    annotator = archive.model.eval().annotator
    documents = archive.validation_dataset_reader.documents(arguments.input_file)
    scores = attention_by_class(annotator.network, annotator.settings.input, documents)
    if not scores:
        raise InputError("no mention here has an information status", arguments.input_file)
    top = {status: dict(islice(own.items(), arguments.top)) for status, own in scores.items()}
    write_report(top, arguments.json, _text)


def _text(top: Report) -> Iterator[str]:
    width = max(map(len, top))
    for status, tokens in top.items():
        yield f"{status.ljust(width)}  {', '.join(tokens)}"
