"""`allennlp cross-validate`: one config over all folds and several seeds."""

import argparse
from pathlib import Path
from typing import Any

from allennlp.commands.subcommand import Subcommand

from bridging_plugin.training import options, tables
from bridging_plugin.training.checked import announce
from bridging_plugin.training.executors import executor
from bridging_plugin.training.experiments import Outcome, load_config, plan


@Subcommand.register("cross-validate")
class CrossValidate(Subcommand):
    def add_subparser(self, parser: Any) -> argparse.ArgumentParser:
        summary = "Train and score a config on every fold, with given mentions."
        subparser = parser.add_parser(self.name, description=summary, help=summary)
        subparser.add_argument("param_path", metavar="CONFIG")
        options.add_run_arguments(subparser, seeds=1)
        options.add_split_argument(subparser)
        subparser.set_defaults(func=cross_validate)
        return subparser


def cross_validate(arguments: argparse.Namespace) -> None:
    name = Path(arguments.param_path).stem
    folder = options.start(arguments, f"{name}-folds")
    config = load_config(arguments.param_path, arguments.overrides)
    with announce(config) as notices:
        runs = plan(config, folder, arguments.seeds, arguments.split)
    with executor(arguments.ray, arguments.jobs) as execute:
        execute(runs)
    report = tables.report(Outcome.of(runs))
    text = tables.table({name: report}, tables.SYSTEM_COLUMNS)
    failed = [run.error for run in runs if run.error]
    tables.publish(folder, arguments.split, text, report, notices, failed)
