"""`allennlp reproduce`: Tables 2, 3 and 4 of Kobayashi, Hou & Ng (2022) on one corpus."""

import argparse
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from allennlp.commands.subcommand import Subcommand

from bridging_plugin.core.arguments import at_least
from bridging_plugin.core.document import Document
from bridging_plugin.errors import BridgingError
from bridging_plugin.scoring import tables
from bridging_plugin.systems.rules import overrule
from bridging_plugin.training.experiments import (
    Config,
    Experiment,
    Run,
    System,
    add_command,
    load_config,
)

CONFIGS = Path("training_config")
FULL, RULES, YP_MTL, HYBRID = "Full model", "Rules", "Y&P-MTL", "Hybrid"

# Each table's rows, and their configs.
TABLES = {
    2: {
        RULES: "baselines/rules.jsonnet",
        YP_MTL: "baselines/yp_mtl.jsonnet",
        HYBRID: "baselines/hybrid.jsonnet",
        "MM-MTL": "baselines/mm_mtl.jsonnet",
        FULL: "lib/full_model.libsonnet",
    },
    3: {
        FULL: "lib/full_model.libsonnet",
        "No constraints": "ablations/no_constraints.jsonnet",
        "Hard constraints": "ablations/hard_constraints.jsonnet",
        "No rule loss": "ablations/no_rule_loss.jsonnet",
        "No rule loss or feature": "ablations/no_rules.jsonnet",
        "No pre-training": "ablations/no_pretraining.jsonnet",
        "No coreference task": "ablations/no_coreference.jsonnet",
        "No IS task": "ablations/no_status.jsonnet",
    },
    4: {
        FULL: "lib/full_model.libsonnet",
        **{f"No P{number}": f"ablations/no_p{number}.jsonnet" for number in range(1, 6)},
    },
}


@Subcommand.register("reproduce")
class Reproduce(Subcommand):
    def add_subparser(self, parser: Any) -> argparse.ArgumentParser:
        subparser = add_command(parser, self.name, reproduce, seeds=2)
        subparser.add_argument("corpus", choices=("gumbridge", "isnotes", "bashi", "arrau"))
        subparser.add_argument(
            "--tables", type=int, nargs="+", choices=TABLES, default=[2, 3], help="which tables"
        )
        subparser.add_argument(
            "--ablation-seeds", type=at_least(1), default=1, help="for Tables 3 and 4"
        )
        return subparser


def reproduce(arguments: argparse.Namespace) -> None:
    """Run the experiments of Kobayashi, Hou & Ng (2022), and print their tables."""
    full = _config(arguments, TABLES[2][FULL])
    experiment = Experiment(arguments, f"{arguments.corpus}-tables", full)
    seeds = {n: arguments.seeds if n == 2 else arguments.ablation_seeds for n in arguments.tables}
    systems = {}
    for name, file in {name: file for n in seeds for name, file in TABLES[n].items()}.items():
        count = 1 if name == RULES else max(seeds[n] for n in seeds if name in TABLES[n])
        predict = partial(_hybrid, experiment) if name == HYBRID else None
        systems[name] = System(_config(arguments, file), Path(file).stem, count, predict)
    experiment.plan(systems)
    experiment.execute()

    texts, results = [], {}
    outcomes = {count: experiment.outcomes(count) for count in set(seeds.values())}
    for number, count in seeds.items():
        reports = tables.reports({name: outcomes[count][name] for name in TABLES[number]}, FULL)
        columns = tables.SYSTEM_COLUMNS if number == 2 else tables.ABLATION_COLUMNS
        title = f"Table {number} on {arguments.corpus}, {arguments.split}; seeds: {count}"
        texts += [title, tables.table(reports, columns)]
        results[f"table_{number}"] = reports
    experiment.publish(texts, results)


def _config(arguments: argparse.Namespace, file: str) -> Config:
    """The rules have no network and no trainer, so only overrides of the data apply to them."""
    corpus = {"BRIDGING_CORPUS": arguments.corpus}
    if file != TABLES[2][RULES]:
        return load_config(CONFIGS / file, arguments.overrides, **corpus)
    rules = load_config(CONFIGS / file, **corpus)
    return _config(arguments, TABLES[2][YP_MTL]) | {key: rules[key] for key in ("model", "trainer")}


def _hybrid(experiment: Experiment, run: Run) -> Iterator[Document]:
    """As in the paper, Hybrid is the Y&P-MTL run itself with the rules' links laid over it."""
    learned = next(r for r in experiment.runs[YP_MTL] if (r.seed, r.fold) == (run.seed, run.fold))
    rules = experiment.runs[RULES][run.fold]
    if error := learned.error or rules.error:
        raise BridgingError(error)
    for document, by_rule in zip(learned.predictions(), rules.predictions(), strict=True):
        yield replace(document, bridging=overrule(document, by_rule.bridging or []))
