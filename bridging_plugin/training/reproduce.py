"""`allennlp reproduce`: Tables 2, 3 and 4 of Kobayashi, Hou & Ng (2022) on one corpus."""

import argparse
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from allennlp.commands.subcommand import Subcommand

from bridging_plugin.core.arguments import at_least
from bridging_plugin.core.files import open_output
from bridging_plugin.formats import write_documents
from bridging_plugin.systems.rules import overrule
from bridging_plugin.training import options, tables
from bridging_plugin.training.checked import announce
from bridging_plugin.training.executors import executor
from bridging_plugin.training.experiments import Outcome, Run, load_config, plan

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
        summary = "Run the experiments of Kobayashi, Hou & Ng (2022), and print their tables."
        subparser = parser.add_parser(self.name, description=summary, help=summary)
        subparser.add_argument("corpus", choices=("gumbridge", "isnotes", "bashi", "arrau"))
        subparser.add_argument(
            "--tables", type=int, nargs="+", choices=TABLES, default=[2, 3], help="which tables"
        )
        options.add_run_arguments(subparser, seeds=2)
        subparser.add_argument(
            "--ablation-seeds", type=at_least(1), default=1, help="for Tables 3 and 4"
        )
        options.add_split_argument(subparser)
        subparser.set_defaults(func=reproduce)
        return subparser


def reproduce(arguments: argparse.Namespace) -> None:
    folder = options.start(arguments, f"{arguments.corpus}-tables")
    seeds = {n: arguments.seeds if n == 2 else arguments.ablation_seeds for n in arguments.tables}
    with announce(_config(arguments, TABLES[2][FULL])) as notices:
        runs = _plan(arguments, folder, seeds)
    with executor(arguments.ray, arguments.jobs) as execute:
        execute([run for name in runs if name != HYBRID for run in runs[name]])
    if HYBRID in runs:
        _combine(runs[HYBRID], runs[RULES], runs[YP_MTL])

    texts, results = [], {}
    for number, count in seeds.items():
        outcomes = {n: Outcome.of(r for r in runs[n] if r.seed <= count) for n in TABLES[number]}
        reports = {
            name: tables.report(outcome, None if name == FULL else outcomes[FULL])
            for name, outcome in outcomes.items()
        }
        columns = tables.SYSTEM_COLUMNS if number == 2 else tables.ABLATION_COLUMNS
        title = f"Table {number} on {arguments.corpus}, {arguments.split}; seeds: {count}"
        texts += [title, tables.table(reports, columns)]
        results[f"table_{number}"] = reports
    failed = [run.error for own in runs.values() for run in own if run.error]
    tables.publish(folder, arguments.split, "\n\n".join(texts), results, notices, failed)


def _config(arguments: argparse.Namespace, file: str) -> dict[str, Any]:
    """The rules have no network and no trainer, so only overrides of the data apply to them."""
    corpus = {"BRIDGING_CORPUS": arguments.corpus}
    if file != TABLES[2][RULES]:
        return load_config(CONFIGS / file, arguments.overrides, **corpus)
    rules = load_config(CONFIGS / file, **corpus)
    return _config(arguments, TABLES[2][YP_MTL]) | {key: rules[key] for key in ("model", "trainer")}


def _plan(
    arguments: argparse.Namespace, folder: Path, seeds: dict[int, int]
) -> dict[str, list[Run]]:
    runs = {}
    for number in seeds:
        for name, file in TABLES[number].items():
            count = max(seeds[other] for other in seeds if name in TABLES[other])
            if name not in runs:
                config, own = _config(arguments, file), folder / Path(file).stem
                runs[name] = plan(config, own, 1 if name == RULES else count, arguments.split)
    return runs


def _combine(hybrid: Sequence[Run], rules: Sequence[Run], learned: Sequence[Run]) -> None:
    """As in the paper, Hybrid is the Y&P-MTL run itself with the rules' links laid over it."""
    for run, base in zip(hybrid, learned, strict=True):
        by_rule = rules[run.fold]
        run.error = base.error or by_rule.error
        if run.error is None:
            run.folder.mkdir(parents=True, exist_ok=True)
            pairs = zip(base.predictions(), by_rule.predictions(), strict=True)
            combined = (replace(d, bridging=overrule(d, r.bridging or [])) for d, r in pairs)
            with open_output(str(run.predictions_file)) as stream:
                write_documents(combined, stream, "jsonl")
