"""Whether a model chooses an antecedent by meaning or by position.

    python benchmarks/contrasts.py [MODEL...] [--threshold SCORE] [--show]

Each pair of candidates in `contrasts.txt` makes four texts: both orders, with each candidate as
the right answer. So a model that goes by position scores 100% on one side and 0% on the other.
"""

import argparse
from collections import defaultdict
from collections.abc import Iterator
from itertools import permutations
from pathlib import Path
from typing import NamedTuple

from bridging_plugin import Document, Mention, Resolver


class Contrast(NamedTuple):
    kind: str
    side: str
    """Whether the right candidate is the `farther` or the `nearer` one."""
    text: str
    anaphor: int
    antecedent: int
    """The last character of each."""


def contrasts() -> Iterator[Contrast]:
    kind = ""
    for line in Path(__file__).with_suffix(".txt").read_text(encoding="utf-8").splitlines():
        if line.startswith("## "):
            kind = line.removeprefix("## ")
        elif line and not line.startswith("#"):
            frame, *fields = line.split(" | ")
            for order in permutations(zip(fields[::2], fields[1::2], strict=True)):
                opening = frame.format(*(candidate for candidate, _ in order))
                for side, (candidate, sentence) in zip(("farther", "nearer"), order, strict=True):
                    text = f"{opening} {sentence}".replace("[", "")
                    ends = text.index("]") - 1, opening.index(candidate) + len(candidate) - 1
                    yield Contrast(kind, side, text.replace("]", ""), *ends)


def mention_at(document: Document, character: int) -> Mention | None:
    around = [m for m in document.mentions or () if m.start_char <= character < m.end_char]
    return min(around, key=lambda mention: len(mention.text), default=None)


def is_right(contrast: Contrast, document: Document) -> bool:
    anaphor = mention_at(document, contrast.anaphor)
    antecedent = mention_at(document, contrast.antecedent)
    if anaphor is None or antecedent is None:
        return False
    if contrast.kind == "pronoun":
        return anaphor.entity == antecedent.entity
    chosen = [link.antecedent for link in document.bridging or () if link.anaphor is anaphor]
    return any(mention and mention.entity == antecedent.entity for mention in chosen)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("models", nargs="*", default=["fast"])
    parser.add_argument("--threshold", type=float, help="by default, each model's own")
    parser.add_argument("--show", action="store_true", help="print the texts that fail")
    arguments, cases = parser.parse_args(), list(contrasts())
    for model in arguments.models:
        resolver, results = Resolver.load(model, threshold=arguments.threshold), defaultdict(list)
        for case, document in zip(cases, resolver.pipe(c.text for c in cases), strict=True):
            results[case.kind, case.side].append(right := is_right(case, document))
            if arguments.show and not right:
                print("Fails:", document.explicit_text(link_threshold=0, pronoun_threshold=0))
        for (kind, side), own in results.items():
            print(f"{model}\t{kind}\t{side}\t{sum(own)} of {len(own)}\t{sum(own) / len(own):.0%}")


if __name__ == "__main__":
    main()
