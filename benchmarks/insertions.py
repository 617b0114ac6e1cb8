"""Precision and coverage of the explicit text's insertions, over a grid of thresholds.

    python benchmarks/real_text.py data/gum-conllu/dev > real.jsonl
    bridging predict real.jsonl -o predicted.jsonl
    python benchmarks/insertions.py data/gumbridge/dev predicted.jsonl

An insertion is right if it explains a gold mention, and names the right entity: the pronoun's
own, or that of one of the anaphor's antecedents. It does so if its name is taken from a gold
mention of that entity ("by source"), or is, but for an article, the name of such a mention.
A mention stands for the gold one with the same span, or else with the same head.

Coverage is the share of the gold
third-person pronouns (reflexives too) or gold anaphors that get an insertion, right or wrong, and
recall the share that get a right one. The wording around the name is not judged.
"""

import argparse
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from bridging_plugin.document import Document, Mention
from bridging_plugin.explicit.insertions import LINK_THRESHOLD, PRONOUN_THRESHOLD
from bridging_plugin.explicit.names import Name, Names
from bridging_plugin.explicit.words import THIRD_PERSON
from bridging_plugin.formats import read_documents
from bridging_plugin.scoring import ScoreSettings, pair_documents
from bridging_plugin.scoring.matching import Extent, Matching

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


def judge(gold: Document, predicted: Document, original: Document) -> Iterator[tuple[str, Outcome]]:
    """`predicted` is `original` on the gold document's tokens, with its mentions in order."""
    matching, wanted = Matching(gold, predicted, ScoreSettings(match="head")), answers(gold)
    pairs = zip(original.mentions, predicted.mentions, strict=True)
    in_gold = {id(own): matching.in_gold(moved.extent) for own, moved in pairs}
    names, gold_names = Names(original), Names(gold)
    for insertion in original.insertions(pronoun_threshold=0, link_threshold=0):
        entities = wanted[insertion.kind].get(in_gold[id(insertion.mention)], [])
        source = in_gold.get(id(insertion.source))
        mentions = [mention for entity in entities for mention in entity]
        by_source = any(mention.extent == source for mention in mentions)
        name = insertion.source and bare(names.of_mention(insertion.source))
        right = by_source or any(bare(gold_names.of_mention(m)) == name for m in mentions)
        yield insertion.kind, Outcome(insertion.score, bool(entities), right, by_source)


def bare(name: Name) -> str:
    return "".join(re.sub("^(an?|the) ", "", name.text.lower()).split())


def report(kind: str, outcomes: list[Outcome], total: int) -> None:
    print(f"\n{kind}: {total:,} in gold")
    print("threshold  insertions  precision  by source  coverage  recall")
    for threshold in sorted({*GRID, DEFAULTS[kind]}):
        if made := [outcome for outcome in outcomes if outcome.score >= threshold]:
            right, covered = sum(o.right for o in made), sum(o.on_gold for o in made)
            print(
                f"{threshold:9.2f}  {len(made):10,}  {right / len(made):9.1%}  "
                f"{sum(o.by_source for o in made) / len(made):9.1%}  "
                f"{covered / total:8.1%}  {right / total:6.1%}"
                + "  the default"
                * (threshold == DEFAULTS[kind])
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("gold")
    parser.add_argument("predicted")
    arguments = parser.parse_args()
    originals = {document.id: document for document in read_documents(arguments.predicted)}
    outcomes, totals = defaultdict(list), dict.fromkeys(DEFAULTS, 0)
    for gold, predicted in pair_documents(read_documents(arguments.gold), originals.values()):
        for kind, wanted in answers(gold).items():
            totals[kind] += len(wanted)
        for kind, outcome in judge(gold, predicted, originals[gold.id]):
            outcomes[kind].append(outcome)
    for kind, total in totals.items():
        report(kind, outcomes[kind], total)


if __name__ == "__main__":
    main()
