"""How often a model gets right what no reader would get wrong.

    python benchmarks/plain_cases.py [MODEL] [--show]

The cases in `plain_cases.txt` are invented and model-labelled. No training text repeats one, but
the invented training texts are of the same kinds, so this flatters a model that learned from those.
"""

import argparse
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from contrasts import mention_at

from bridging_plugin import Document, Resolver

CASES = Path(__file__).with_suffix(".txt")
MARK = re.compile(r"\[(\w) ([^\[\]]*)\]")
FILLER = " ".join(f"On day {day} the wind shook a window and a dog barked." for day in range(50))


def cases() -> Iterator[tuple[str, str, str]]:
    """Each case's kind, marked text and claims."""
    kind = ""
    for line in CASES.read_text(encoding="utf-8").splitlines():
        if line.startswith("## "):
            kind = line.removeprefix("## ")
        elif line and not line.startswith("#"):
            marked, claims = line.split(" | ")
            yield kind, marked.replace("\\n", "\n").replace("…", FILLER), claims


def unmarked(marked: str) -> str:
    return MARK.sub(r"\2", marked)


def holds(marked: str, claims: str, document: Document) -> bool:
    """A marked word stands for the narrowest mention that contains it."""
    entity = {}
    for mark in MARK.finditer(marked):
        start = len(unmarked(marked[: mark.start()]))
        if (mention := mention_at(document, start)) is None:
            return False
        entity[mark[1]] = mention.entity
    links = {(link.anaphor.entity, link.antecedent.entity) for link in document.bridging or ()}
    for first, negated, relation, second in re.findall(r"(\w)(!?)([=>])(\w)", claims):
        pair = entity[first], entity[second]
        if (pair[0] == pair[1] if relation == "=" else pair in links) == bool(negated):
            return False
    return True


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("model", nargs="?")
    parser.add_argument("--show", action="store_true", help="print the cases that fail")
    arguments = parser.parse_args()
    resolver, results = Resolver.load(arguments.model), defaultdict(list)
    for kind, marked, claims in cases():
        results[kind].append(holds(marked, claims, resolver(unmarked(marked))))
        if arguments.show and not results[kind][-1]:
            print("Fails:", repr(marked.replace(FILLER, "…")), claims)
    for kind, own in results.items():
        print(f"{kind}\t{sum(own)} of {len(own)}")


if __name__ == "__main__":
    main()
