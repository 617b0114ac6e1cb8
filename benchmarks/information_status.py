"""Prints the information status tables of docs/results.md, all on dev.

Run it from the repository's root. It takes about an hour and a half on one core, and the same
command goes on where it stopped. With --base it prints the table for BERT-base instead, in about
three hours on a core that has bfloat16.
"""

import argparse
import json
import subprocess
import sys
from collections.abc import Iterable
from pathlib import Path

from allennlp.common.params import parse_overrides

from bridging_plugin import Resolver
from bridging_plugin.core.files import open_output
from bridging_plugin.formats import read_documents, write_documents
from bridging_plugin.scoring import (
    count_document,
    pool,
    summarize,
    tables,
)
from bridging_plugin.scoring.typesetting import markdown
from bridging_plugin.training import runs
from bridging_plugin.training.experiments import load_config
from bridging_plugin.training.information_status import BASELINES, fit_and_label

CONFIGS = Path("training_config")
MAIN, MULTITASK = "is_gumbridge", "gumbridge"
ABLATIONS = ("full", "no_mention", "no_sentence", "no_overlap", "mention_only")
CLASSES = ("old", "new", "bridging", "comparative", "accessible", "aggregate")
ON_BASE = ("full", "no_sentence")
# The paper's three epochs over all mentions would take a core about ten hours.
SHORTENED = {
    "data_loader.sample": 32_000,
    "model.mixed_precision": True,
    "trainer.num_epochs": 1,
    "trainer.checkpointer.save_every_num_seconds": 900,
}


class Experiments:
    """Each system's predictions on dev, kept in `folder` as NAME.jsonl."""

    def __init__(self, folder: Path, size: str, overrides: str) -> None:
        self.folder, self.size, self.overrides = folder, size, overrides
        config = self.config(MAIN)
        self.train_path, self.dev_path = config["train_data_path"], config["validation_data_path"]
        self.gold = list(read_documents(self.dev_path))
        folder.mkdir(parents=True, exist_ok=True)

    def config(self, name):
        file = CONFIGS / ("is_ablations" if name in ABLATIONS else "") / f"{name}.jsonnet"
        overrides = "" if name == MULTITASK else self.overrides
        return load_config(file, overrides, BRIDGING_CORPUS="gumbridge", BRIDGING_IS_SIZE=self.size)

    def archive(self, name):
        # One epoch leaves no checkpoint to choose, so the trainer need not score dev as well.
        unused = () if name == MULTITASK else ("validation_data_path", "test_data_path")
        config = {key: value for key, value in self.config(name).items() if key not in unused}
        return runs.train(config, self.folder / name, self.folder / f"{name}.log")

    def predictions(self, name):
        print(f"Working on {name}", file=sys.stderr)
        archive = None if name in BASELINES else self.archive(name)
        file = self.folder / f"{name}.jsonl"
        if not file.exists():
            if name in BASELINES:
                predicted = fit_and_label(name, list(read_documents(self.train_path)), self.gold)
            else:
                predicted = Resolver.load(archive).pipe(self.gold, gold_mentions=True)
            with open_output(str(file)) as stream:
                write_documents(predicted, stream, "jsonl")
        return list(read_documents(file))

    def attention(self):
        file = self.folder / "attention.json"
        if not file.exists():
            command = ["allennlp", "attention", self.archive(MAIN), self.dev_path, "--json"]
            file.write_bytes(subprocess.check_output([sys.executable, "-m", *command]))
        return json.loads(file.read_bytes())


def print_table(header: list[str], rows: Iterable[list[str]]) -> None:
    print(markdown(header, rows), end="\n\n")


def print_comparison(experiments: Experiments, names: list[str]) -> None:
    """Per-class P / R / F and accuracy, with paired tests against the first system."""
    gold = experiments.gold
    outcomes = {name: tables.Outcome.of(gold, {1: experiments.predictions(name)}) for name in names}
    print(tables.status_table(tables.status_reports(outcomes)), end="\n\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-s", "--folder", type=Path, default=Path("runs/information-status"))
    parser.add_argument("-o", "--overrides", default="", help="changes to the classifier's configs")
    parser.add_argument("--base", action="store_true", help="BERT-base, with and without sentence")
    arguments = parser.parse_args()
    if arguments.base:
        overrides = json.dumps(SHORTENED | parse_overrides(arguments.overrides))
        print_comparison(Experiments(arguments.folder / "base", "base", overrides), list(ON_BASE))
        return

    experiments = Experiments(arguments.folder, "small", arguments.overrides)
    print_comparison(experiments, [MAIN, *BASELINES, MULTITASK])
    counts = pool(map(count_document, experiments.gold, experiments.predictions(MAIN)))
    matrix = summarize(counts)["confusion"]
    labels = [label for label in CLASSES if label in matrix]
    rows = ([gold, *(f"{matrix[gold][guess]:,}" for guess in labels)] for gold in labels)
    print_table(["Gold \\ predicted", *labels], rows)
    print_comparison(experiments, list(ABLATIONS))
    attended = experiments.attention()
    rows = ([label, ", ".join(attended[label])] for label in CLASSES if label in attended)
    print_table(["Class", "Most attended tokens"], rows)


if __name__ == "__main__":
    main()
