"""`allennlp is-compare`: Tables 3 and 5 of Hou (2020), on one corpus."""

import argparse
import json
from typing import Any

from allennlp.commands.subcommand import Subcommand
from allennlp.common.params import parse_overrides

from bridging_plugin.errors import BridgingError
from bridging_plugin.training import options, tables
from bridging_plugin.training.checked import announce
from bridging_plugin.training.executors import executor
from bridging_plugin.training.experiments import Config, load_config, plan
from bridging_plugin.training.reproduce import CONFIGS
from bridging_plugin.training.status_baselines import BASELINES, label_held_out
from bridging_plugin.training.status_table import compare_statuses, status_table

_EARLIER = ("collective", "cascade_collective", "incremental_lstm", "rules_svm", "local")
# Each system's config. Of that, `BASELINES` use only the data.
SYSTEMS = {
    **{name: f"is_baselines/{name}.jsonnet" for name in _EARLIER},
    **dict.fromkeys(BASELINES, "is_baselines/local.jsonnet"),
    "bert": "is_{corpus}.jsonnet",
}


@Subcommand.register("is-compare")
class CompareStatusClassifiers(Subcommand):
    def add_subparser(self, parser: Any) -> argparse.ArgumentParser:
        summary = "Train the classifiers that Hou (2020) compares, and print their table."
        details = "An override applies to all systems, unless its key starts with one's name."
        subparser = parser.add_parser(self.name, description=f"{summary} {details}", help=summary)
        subparser.add_argument("corpus", choices=("gumbridge", "isnotes", "switchboard"))
        subparser.add_argument(
            "--systems",
            nargs="+",
            choices=SYSTEMS,
            default=list(SYSTEMS),
            metavar="NAME",
            help=f"the others are tested against the first (default: {' '.join(SYSTEMS)})",
        )
        options.add_run_arguments(subparser, seeds=None)
        options.add_split_argument(subparser)
        subparser.set_defaults(func=compare)
        return subparser


def compare(arguments: argparse.Namespace) -> None:
    folder = options.start(arguments, f"{arguments.corpus}-status")
    configs = {name: _config(arguments, name) for name in arguments.systems}
    with announce(configs[arguments.systems[0]]) as notices:
        runs = {name: plan(own, folder / name, 1, arguments.split) for name, own in configs.items()}
    if trained := [run for name in runs if name not in BASELINES for run in runs[name]]:
        with executor(arguments.ray, arguments.jobs) as execute:
            execute(trained)
    for name in runs.keys() & BASELINES:
        for run in runs[name]:
            label_held_out(name, run)

    finished = {name: own for name, own in runs.items() if not any(run.error for run in own)}
    texts, reports = [f"Information status on {arguments.corpus}, {arguments.split}"], {}
    if finished:
        gold = [document for run in next(iter(finished.values())) for document in run.gold()]
        predicted = {n: [d for run in finished[n] for d in run.predictions()] for n in finished}
        reports = compare_statuses(gold, predicted)
        texts.append(status_table(reports))
    texts += [f"FAILED: {name}" for name in runs if name not in finished]
    failed = [run.error for run in trained if run.error]
    tables.publish(folder, arguments.split, "\n\n".join(texts), reports, notices, failed)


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
