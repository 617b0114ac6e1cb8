"""What a review gains, from saved predictions and a language model's recorded answers.

    bridging predict GOLD --threshold 0 --alternatives 5 -o PREDICTED
    python benchmarks/review.py GOLD PREDICTED

The answers in `review_answers.tsv` fit the shipped `fast` on GUMBridge's dev set. For others, write
the questions with `bridging review PREDICTED --threshold 0.2 --write-questions`, have them
answered, and add `--record RESULTS`. A question without an answer keeps its link, and is counted.
"""

import argparse
from collections.abc import Iterable
from pathlib import Path

from bridging_plugin.cli.reports import percent, table
from bridging_plugin.document import Document
from bridging_plugin.formats import read_documents
from bridging_plugin.formats.threshold import above
from bridging_plugin.review.answers import Answer, Failure, read_answer
from bridging_plugin.review.batch import read_results
from bridging_plugin.review.revision import Review
from bridging_plugin.scoring import (
    Counts,
    ScoreSettings,
    difference_interval,
    pair_documents,
    pool,
)
from bridging_plugin.scoring.counts import count_layer
from bridging_plugin.scoring.matching import Matching
from bridging_plugin.scoring.measures import headline

ANSWERS = Path(__file__).with_name("review_answers.tsv")
HEADER = "# Model-labelled by {}. Each line has a question's id and the answer.\n"
TRIED_THRESHOLDS = [step / 40 for step in range(2, 17)]


def record(results: list[Path], file: Path) -> None:
    answers, models = read_results(results)
    lines = (f"{name}\t{answer}\n" for name, answer in sorted(answers.items()))
    header = HEADER.format(", ".join(sorted(models)) or "a language model")
    file.write_text(header + "".join(lines), encoding="utf-8")


def recorded(file: Path) -> dict[str, Answer]:
    lines = file.read_text(encoding="utf-8").splitlines()
    rows = (line.split("\t") for line in lines if not line.startswith("#"))
    return {name: read_answer(answer) for name, answer in rows}


def threshold_of_fast() -> float:
    from bridging_plugin.archive import read_archive  # These import PyTorch.
    from bridging_plugin.resolver import SHIPPED

    return read_archive(SHIPPED["fast"]).config["model"]["decoding"]["threshold"]


def count_links(gold: list[Document], system: Iterable[Document]) -> list[Counts]:
    pairs = pair_documents(gold, system)
    return [count_layer(Matching(*pair, ScoreSettings()), "bridging") for pair in pairs]


def resolution(counts: list[Counts]) -> float:
    return float(headline("resolution", pool(counts)))


def row(name: str, counts: list[Counts], before: list[Counts]) -> list[object]:
    total, gain = pool(counts), ""
    if counts is not before:
        gain = f"{100 * (resolution(counts) - resolution(before)):+.1f}"
        if interval := difference_interval(counts, before, "resolution"):
            gain += f" [{percent(interval[0])}, {percent(interval[1])}]"
    links = [total["resolution.predicted"], total["resolution.correct"]]
    return [name, *links, float(headline("recognition", total)), resolution(counts), gain]


def report(
    gold: list[Document],
    predicted: list[Document],
    answers: dict[str, Answer],
    own: float,
    threshold: float,
) -> None:
    alone = {
        value: count_links(gold, (above(document, value) for document in predicted))
        for value in {own, *TRIED_THRESHOLDS}
    }
    best = max(sorted(alone), key=lambda value: (resolution(alone[value]), value == own))
    rows = [row(f"Model, at its own threshold of {own:g}", alone[own], alone[own])]
    if best != own:
        rows.append(row(f"Model, at its best threshold of {best:g}", alone[best], alone[own]))
    reviews = {
        "Those links reviewed": Review(above(document, own) for document in predicted),
        f"All reviewed, at {threshold:g}": Review(predicted, threshold=threshold),
    }
    for name, review in reviews.items():
        rows.append(row(name, count_links(gold, review.revised(answers, "reviewer")), alone[own]))
        outcomes = review.outcomes(answers)
        listed = ", ".join(f"{count} {outcome}" for outcome, count in outcomes.most_common())
        print(f"{name}: {len(review.questions)} questions; {listed}")
        if missing := outcomes[Failure.MISSING]:
            print(f"  INCOMPLETE: {missing} lack an answer. Were these the predictions reviewed?")
    header = ["System", "Links", "Right", "Recognition F", "Resolution F", "Gain [95% interval]"]
    print(*table(header, rows), sep="\n")


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("gold")
    parser.add_argument("predicted")
    parser.add_argument("--answers", type=Path, default=ANSWERS, metavar="FILE")
    parser.add_argument(
        "--record", type=Path, nargs="+", metavar="RESULTS", help="first make --answers from these"
    )
    parser.add_argument("--threshold", type=float, default=0.2, help="after the review")
    parser.add_argument("--own-threshold", type=float, help="the model's (default: that of fast)")
    arguments = parser.parse_args(argv)
    if arguments.record:
        record(arguments.record, arguments.answers)
    if not arguments.answers.exists():
        parser.error(f"there is no {arguments.answers}; make it with --record")
    own = threshold_of_fast() if arguments.own_threshold is None else arguments.own_threshold
    gold = sorted(read_documents(arguments.gold), key=lambda document: document.id)
    predicted = list(read_documents(arguments.predicted))
    report(gold, predicted, recorded(arguments.answers), own, arguments.threshold)


if __name__ == "__main__":
    main()
