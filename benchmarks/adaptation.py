"""What `adapt.jsonnet` gains under other guidelines.

    python benchmarks/adaptation.py data/arrau/ARRAU2.1_Pear_Stories.zip RUNS

All scores are from tokens. The same command resumes after a stop.
"""

import argparse
import json
import random
from pathlib import Path
from statistics import mean, stdev

from bridging_plugin import Document, Resolver
from bridging_plugin.formats import read_documents, write_documents
from bridging_plugin.scoring import count_document, pool
from bridging_plugin.scoring.measures import headline
from bridging_plugin.scoring.typesetting import markdown
from bridging_plugin.training.experiments import load_config
from bridging_plugin.training.runs import train

CONFIG = Path(__file__).parent.parent / "training_config/adapt.jsonnet"
MEASURES = {"recognition": "Recognition F", "resolution": "Resolution F", "conll": "CoNLL"}
SIZES, SEEDS = (2, 5, 10), (1, 2, 3)


def adapt(base: str, documents: list[Document], seed: int, folder: Path) -> Resolver:
    folder.parent.mkdir(parents=True, exist_ok=True)
    write_documents(documents, data := folder.with_suffix(".jsonl"), "jsonl")
    overrides = json.dumps({"model.base": base})
    config = load_config(CONFIG, overrides, BRIDGING_DATA=str(data))
    config |= dict.fromkeys(("random_seed", "numpy_seed", "pytorch_seed"), seed)
    return Resolver.load(train(config, folder, folder.with_suffix(".log")))


def score(resolver: Resolver, gold: list[Document]) -> list[float]:
    counts = pool(map(count_document, gold, resolver.pipe(gold)))
    return [100 * headline(name, counts) for name in MEASURES]


def shown(scores: list[float]) -> list[str]:
    return [f"{value:.1f}" for value in scores]


def learning_curve(base: str, corpus: list[Document], folder: Path) -> str:
    """Every second document is for scoring. Each seed draws its own from the others."""
    available, gold = corpus[::2], corpus[1::2]
    rows = [["0", *shown(score(Resolver.load(base), gold))]]
    for size in SIZES:
        samples = {seed: random.Random(seed).sample(available, size) for seed in SEEDS}
        runs = [
            score(adapt(base, own, seed, folder / f"curve-{size}-{seed}"), gold)
            for seed, own in samples.items()
        ]
        columns = zip(*runs, strict=True)
        rows.append([str(size), *(f"{mean(own):.1f} ± {stdev(own):.1f}" for own in columns)])
    return markdown(["Documents", *MEASURES.values()], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("other", help="twenty documents under other guidelines")
    parser.add_argument("folder", type=Path)
    parser.add_argument("--base", default="fast")
    arguments = parser.parse_args()
    corpus = sorted(read_documents(arguments.other), key=lambda document: document.id)
    print(learning_curve(arguments.base, corpus, arguments.folder))


if __name__ == "__main__":
    main()
