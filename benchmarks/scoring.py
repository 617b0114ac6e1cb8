"""Prints the CPU time and peak memory of `bridging score`, `compare` and `errors`.

The predictions are the gold annotation with seeded errors in every layer. Inputs are JSON Lines.
"""

import argparse
import os
import random
import subprocess
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from pathlib import Path

from bridging_plugin.core.document import BridgingLink, Document, Mention
from bridging_plugin.formats import read_documents, write_documents

BRIDGING = [sys.executable, "-c", "from bridging_plugin.cli.main import main; exit(main())"]
COMMANDS = {"score": ("gold", "a"), "compare": ("gold", "a", "b"), "errors": ("gold", "a")}


def with_errors(gold: Document, generator: random.Random) -> Document:
    """Lose a tenth of the mentions, mislabel a fifth, and get about a third of the links right."""
    mentions: list[Mention] = []
    links = []
    antecedents = {link.anaphor.extent: link.antecedent for link in gold.bridging or ()}
    kept = {}
    for mention in gold.mentions or ():
        if generator.random() < 0.1:
            continue
        nearby = generator.choice(mentions[-20:]) if mentions else None
        source = nearby if nearby and generator.random() < 0.2 else mention
        copy = kept[mention.extent] = replace(mention, entity=source.entity, status=source.status)
        mentions.append(copy)
        antecedent = antecedents.get(mention.extent)
        if nearby and generator.random() < (0.6 if antecedent else 0.03):
            right = kept.get(antecedent.extent) if antecedent and generator.random() < 0.6 else None
            links.append(BridgingLink(copy, right or nearby))
    return replace(gold, mentions=mentions, bridging=links, split_antecedents=None)


def joined(documents: list[Document]) -> Document:
    """One long document."""
    sentences, mentions, links, offset = [], [], [], 0
    for number, document in enumerate(documents):
        moved = {
            id(m): Mention(m.start + offset, m.end + offset, f"{number}:{m.entity}", m.status)
            for m in document.mentions or ()
        }
        mentions += moved.values()
        links += [
            BridgingLink(moved[id(link.anaphor)], moved[id(link.antecedent)], link.types)
            for link in document.bridging or ()
            if link.antecedent is not None
        ]
        sentences += document.sentences
        offset += len(document.tokens)
    return Document("joined", sentences, mentions=mentions, bridging=links)


def write_inputs(corpus: list[str], copies: int, folder: Path) -> dict[str, tuple[Path, int]]:
    """Each input's folder and its number of tokens."""
    documents = [document for source in corpus for document in read_documents(source)]
    sizes = {
        "one document": (documents[:1], 1),
        "corpus": (documents, 1),
        f"corpus x {copies}": (documents, copies),
        "corpus as one document": ([joined(documents)], 1),
    }
    inputs = {}
    for number, (name, (gold, times)) in enumerate(sizes.items()):
        place, generator = folder / str(number), random.Random(0)
        place.mkdir()
        for side in ("gold", "a", "b"):
            once = gold if side == "gold" else [with_errors(x, generator) for x in gold]
            renamed = (replace(x, id=f"{x.id}/{copy}") for copy in range(times) for x in once)
            with (place / f"{side}.jsonl").open("w", encoding="utf-8") as stream:
                write_documents(renamed, stream, "jsonl")
        inputs[name] = place, times * sum(len(document.tokens) for document in gold)
    return inputs


def measure(arguments: list[str]) -> tuple[float, float]:
    """CPU seconds, start-up included, and peak megabytes."""
    process = subprocess.Popen([*BRIDGING, *arguments], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"bridging {' '.join(arguments)} failed")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", nargs="+", help="files or folders with gold annotation")
    parser.add_argument("--copies", type=int, default=10, help="the size of the largest input")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        # In a process of its own, because a child's peak memory starts from its parent's.
        with ProcessPoolExecutor(1) as pool:
            inputs = pool.submit(
                write_inputs, options.corpus, options.copies, Path(folder)
            ).result()
        print(
            "| Command | Input | Tokens per file | CPU seconds | Tokens read a second | Peak MB |"
        )
        print("|---|---|---:|---:|---:|---:|")
        for command, sides in COMMANDS.items():
            for name, (place, tokens) in inputs.items():
                seconds, peak = measure([command, *(f"{place / side}.jsonl" for side in sides)])
                rate = round(len(sides) * tokens / seconds, -3)
                row = f"{name} | {tokens:,} | {seconds:.2f} | {rate:,.0f} | {peak:.0f}"
                print(f"| `{command}` | {row} |", flush=True)


if __name__ == "__main__":
    main()
