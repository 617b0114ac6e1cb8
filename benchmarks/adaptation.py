"""What `adapt.jsonnet` gains on a genre that the model has never seen.

    python benchmarks/adaptation.py data/gumbridge runs/adaptation [--annotation gum/dep]

It trains `fast.jsonnet` without the genre, adapts that model to the genre's first few training
documents, and compares the two from tokens on its other train and dev documents. It resumes.
"""

import argparse
import os
from pathlib import Path

from bridging_plugin import Document
from bridging_plugin.cli.main import main as bridging
from bridging_plugin.formats import read_documents, write_documents
from bridging_plugin.locations import open_output
from bridging_plugin.runs import train
from bridging_plugin.training.experiments import load_config

CONFIGS = Path(__file__).parent.parent / "training_config"


def save(documents: list[Document], file: Path) -> str:
    file.parent.mkdir(parents=True, exist_ok=True)
    with open_output(str(file)) as stream:
        write_documents(documents, stream, "jsonl")
    return str(file)


def adapt_and_compare(base: Path, own: list[Document], count: int, folder: Path) -> None:
    os.environ["BRIDGING_DATA"] = save(own[:count], folder / "few.jsonl")
    gold, config = save(own[count:], folder / "rest.jsonl"), load_config(CONFIGS / "adapt.jsonnet")
    config["model"]["base"] = str(base)
    outputs = [str(folder / f"{name}.jsonl") for name in ("before", "after")]
    for archive, output in zip((base, train(config, folder / "adapted")), outputs, strict=True):
        print(f"\n== {output}")
        bridging(["predict", gold, "--model", str(archive), "-o", output])
        bridging(["score", gold, output])
    for metric in ("recognition", "resolution", "is_accuracy", "conll"):
        bridging(["compare", gold, *outputs, "--metric", metric, "--swap", "document"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("corpus", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--genre", default="conversation")
    parser.add_argument("--documents", type=int, default=5, help="how many to adapt to")
    parser.add_argument("--annotation", help="also adapt to this corpus's view of those documents")
    parser.add_argument("-o", "--overrides", default="", help="changes to fast.jsonnet")
    arguments = parser.parse_args()
    folder, genre, count = arguments.folder, f"_{arguments.genre}_", arguments.documents

    training, dev = (list(read_documents(arguments.corpus / part)) for part in ("train", "dev"))
    own = [document for document in training + dev if genre in document.id]
    if len(own) <= count:
        parser.error(f"the corpus has {len(own)} documents of the genre {arguments.genre!r}")
    others = save([d for d in training if genre not in d.id], folder / "others.jsonl")
    config = load_config(CONFIGS / "fast.jsonnet", arguments.overrides)
    config |= {"corpora": {}, "dataset_reader": {"type": "bridging_documents"}}
    base = train(config | {"train_data_path": others}, folder / "base")

    adapt_and_compare(base, own, count, folder / "same-annotation")
    if arguments.annotation:
        by_id = {d.id: d for d in read_documents(arguments.annotation) if genre in d.id}
        adapt_and_compare(base, [by_id[d.id] for d in own], count, folder / "other-annotation")


if __name__ == "__main__":
    main()
