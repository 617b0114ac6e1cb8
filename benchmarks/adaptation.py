"""What `adapt.jsonnet` gains under other guidelines, and what corrections cost elsewhere.

    python benchmarks/adaptation.py data/arrau/ARRAU2.1_Pear_Stories.zip data/gumbridge/dev RUNS

All scores are from tokens. The same command resumes after a stop.
"""

import argparse
import json
import random
from dataclasses import replace
from pathlib import Path
from statistics import mean, stdev

from bridging_plugin import BridgingLink, Document, Resolver
from bridging_plugin.formats import read_documents, write_documents
from bridging_plugin.runs import train
from bridging_plugin.scoring import count_document, pool
from bridging_plugin.scoring.measures import headline
from bridging_plugin.training.corrections import disagreements
from bridging_plugin.training.experiments import load_config
from bridging_plugin.training.tables import markdown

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


def with_three_deleted(gold: Document, predicted: Document) -> Document:
    wrong = sorted(disagreements(gold, predicted))
    by_span = {(k.anaphor.start, k.anaphor.end): k for k in predicted.bridging}
    deleted = random.Random(0).sample([span for span in wrong if span in by_span], 3)
    return replace(predicted, bridging=[k for span, k in by_span.items() if span not in deleted])


def with_gold_links(gold: Document, predicted: Document) -> Document:
    own = {mention.extent: mention for mention in predicted.mentions}
    ends = ((k.anaphor.extent, k.antecedent_extent, k.types) for k in gold.bridging)
    links = [BridgingLink(own[a], own[b], types) for a, b, types in ends if a in own and b in own]
    return replace(predicted, bridging=links)


def corrections(base: str, corpus: list[Document], folder: Path) -> str:
    """The links of three predictions are corrected, and their statuses left as they were."""
    own, resolver = corpus[2::10], Resolver.load(base)
    rest = [document for number, document in enumerate(corpus) if number % 10 != 2]
    predicted = list(resolver.pipe(own))
    rows = [["None", "", *shown(score(resolver, rest))]]
    for name, change in (("Nine links deleted", with_three_deleted), ("All", with_gold_links)):
        corrected = list(map(change, own, predicted))
        adapted = adapt(base, corrected, 1, folder / change.__name__)
        made = list(map(disagreements, corrected, predicted))
        held = map(set.difference, made, map(disagreements, corrected, adapted.pipe(corrected)))
        share = f"{sum(map(len, held))} of {sum(map(len, made))}"
        rows.append([name, share, *shown(score(adapted, rest))])
    return markdown(["Corrections", "That hold", *MEASURES.values()], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("other", help="twenty documents under other guidelines")
    parser.add_argument("dev", help="thirty under the base's own")
    parser.add_argument("folder", type=Path)
    parser.add_argument("--base", default="fast")
    arguments = parser.parse_args()
    for experiment, path in ((corrections, arguments.dev), (learning_curve, arguments.other)):
        corpus = sorted(read_documents(path), key=lambda document: document.id)
        print(experiment(arguments.base, corpus, arguments.folder), end="\n\n", flush=True)


if __name__ == "__main__":
    main()
