"""Precision and coverage of the explicit text's insertions, over a grid of thresholds.

    python benchmarks/real_text.py data/gum-conllu/dev > real.jsonl
    bridging predict real.jsonl -o predicted.jsonl
    python benchmarks/insertions.py data/gumbridge/dev predicted.jsonl

An insertion is right if it explains a gold mention, and names the right entity: the pronoun's
own, or that of one of the anaphor's antecedents. It does so if its name is taken from a gold
mention of that entity ("by source"), or is, but for an article, the name of such a mention.
A mention stands for the gold one with the same span, or else with the same head.

Coverage is the share of the gold third-person pronouns (reflexives too) or gold anaphors that get
an insertion, right or wrong, and recall the share that get a right one. The wording around the name
is not judged.
"""

import argparse
import re
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from bridging_plugin.answers.insertions import LINK_THRESHOLD, PRONOUN_THRESHOLD
from bridging_plugin.answers.names import Name, Names
from bridging_plugin.core.document import Document, Extent, Mention
from bridging_plugin.formats import read_documents
from bridging_plugin.scoring import ScoreSettings, pair_documents
from bridging_plugin.scoring.matching import Matching
from bridging_plugin.text.lexicon import THIRD_PERSON

DEFAULTS = {"pronoun": PRONOUN_THRESHOLD, "bridging": LINK_THRESHOLD}
GRID = [step / 20 for step in range(20)]


class Outcome(NamedTuple):
    score: float
    on_gold: bool
    right: bool
    by_source: bool


def answers(gold: Document) -> dict[str, dict[Extent, list[list[Mention]]]]:
    """For each kind of insertion, the mentions that want one, and the entities that are right."""
    cluster_of = {mention.extent: cluster for cluster in gold.clusters for mention in cluster}
    pronouns = [mention for mention in gold.mentions if mention.text.lower() in THIRD_PERSON]
    anaphors = defaultdict(list)
    for link in gold.bridging:
        anaphors[link.anaphor.extent].append(cluster_of.get(link.antecedent_extent, []))
    return {"pronoun": {m.extent: [cluster_of[m.extent]] for m in pronouns}, "bridging": anaphors}


class Judge:
    """`predicted` is `original` on the gold document's tokens, with its mentions in order."""

    def __init__(self, gold: Document, predicted: Document, original: Document) -> None:
        self.wanted = answers(gold)
        matching = Matching(gold, predicted, ScoreSettings(match="head"))
        pairs = zip(original.mentions, predicted.mentions, strict=True)
        self._in_gold = {own: matching.in_gold(moved.extent) for own, moved in pairs}
        self._names, self._gold_names = Names(original), Names(gold)

    def outcome(self, kind: str, mention: Mention, source: Mention | None, score: float) -> Outcome:
        entities = self.wanted[kind].get(self._in_gold[mention], [])
        mentions = [mention for entity in entities for mention in entity]
        by_source = any(mention.extent == self._in_gold.get(source) for mention in mentions)
        name = source and bare(self._names.of_mention(source))
        right = by_source or any(bare(self._gold_names.of_mention(m)) == name for m in mentions)
        return Outcome(score, bool(entities), right, by_source)


def bare(name: Name) -> str:
    return "".join(re.sub("^(an?|the) ", "", name.text.lower()).split())


def report(kind: str, outcomes: list[Outcome], total: int, grid: list[float]) -> None:
    print(f"\n{kind}: {total:,} in gold")
    print("threshold  insertions  precision  by source  coverage  recall")
    for threshold in sorted({*grid, DEFAULTS[kind]}):
        if made := [outcome for outcome in outcomes if outcome.score >= threshold]:
            right, covered = sum(o.right for o in made), sum(o.on_gold for o in made)
            mark = "  the default" * (threshold == DEFAULTS[kind])
            print(
                f"{threshold:9.2f}  {len(made):10,}  {right / len(made):9.1%}  "
                f"{sum(o.by_source for o in made) / len(made):9.1%}  "
                f"{covered / total:8.1%}  {right / total:6.1%}{mark}"
            )


def measure(golds: Iterable[Document], system: Iterable[Document], grid: list[float]) -> None:
    originals = {document.id: document for document in system}
    outcomes, totals = defaultdict(list), dict.fromkeys(DEFAULTS, 0)
    for gold, predicted in pair_documents(golds, originals.values()):
        judge = Judge(gold, predicted, originals[gold.id])
        for kind, wanted in judge.wanted.items():
            totals[kind] += len(wanted)
        for own in originals[gold.id].insertions(pronoun_threshold=0, link_threshold=0):
            outcomes[own.kind].append(judge.outcome(own.kind, own.mention, own.source, own.score))
    for kind, total in totals.items():
        report(kind, outcomes[kind], total, grid)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("gold")
    parser.add_argument("predicted")
    arguments = parser.parse_args()
    measure(read_documents(arguments.gold), read_documents(arguments.predicted), GRID)


if __name__ == "__main__":
    main()
