"""The error analysis of Kobayashi, Hou & Ng (2022), section 4.5, as a report or a table."""

import csv
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass
from typing import Any, TextIO

from bridging_plugin.core.document import BridgingLink, Document, Extent, Mention
from bridging_plugin.formats.csv import inert
from bridging_plugin.scoring.counts import (
    DISTANCES,
    NO_MENTION,
    Counts,
    Verdict,
    count_layer,
    distance,
    judge_anaphors,
    require_layer,
)
from bridging_plugin.scoring.matching import DEFAULT_SETTINGS, Matching, ScoreSettings
from bridging_plugin.scoring.measures import warn_of_gaps

CONTEXT_TOKENS = 15
NOT_A_MENTION = "(not a mention)"
UNLABELLED = "(unlabelled)"

COLUMNS = (
    "document_id",
    "outcome",
    "anaphor",
    "gold_antecedent",
    "predicted_antecedent",
    "score",
    "gold_type",
    "predicted_type",
    "gold_status",
    "predicted_status",
    "gold_distance",
    "predicted_distance",
    "anaphor_context",
    "gold_antecedent_context",
    "predicted_antecedent_context",
    "anaphor_start_char",
    "anaphor_end_char",
    "signature",
)


@dataclass(frozen=True, slots=True)
class Excerpt:
    """A run of tokens, with the text before and after it in its sentence."""

    start: int
    end: int
    before: str
    text: str
    after: str
    start_char: int
    end_char: int


@dataclass(frozen=True, slots=True)
class Case:
    """What became of one anaphor of either side."""

    document: str
    outcome: str
    """`resolved`, `missed`, `spurious` or `wrong_antecedent`."""
    anaphor: Excerpt
    gold_status: str
    predicted_status: str
    gold_antecedents: list[Excerpt]
    predicted_antecedent: Excerpt | None
    gold_distance: str | None
    predicted_distance: str | None
    verdict: Verdict
    """The links themselves, which reports leave out."""


def list_cases(
    gold: Document, predicted: Document, settings: ScoreSettings = DEFAULT_SETTINGS
) -> list[Case]:
    """A case per anaphor, in text order; none if the gold document has no bridging layer."""
    return list(_cases(Matching(gold, predicted, settings)))


def _cases(matching: Matching) -> Iterator[Case]:
    document = matching.gold
    found = {gold: matching.predicted_mentions[own] for own, gold in matching.to_gold.items()}
    for verdict in () if document.bridging is None else judge_anaphors(matching):
        link, extent = verdict.predicted, verdict.extent
        if verdict.recognized:
            outcome = "resolved" if verdict.resolved else "wrong_antecedent"
        else:
            outcome = "missed" if verdict.gold else "spurious"
        gold = matching.gold_mentions[extent] if verdict.is_gold_mention else None
        yield Case(
            document=document.id,
            outcome=outcome,
            anaphor=_excerpt(document, extent),
            gold_status=_status(gold),
            predicted_status=_status(link.anaphor if link else found.get(extent)),
            gold_antecedents=[_antecedent(document, answer) for answer in verdict.gold],
            predicted_antecedent=_antecedent(document, link) if link else None,
            gold_distance=distance(document, verdict.gold) if verdict.gold else None,
            predicted_distance=distance(document, [link]) if link else None,
            verdict=verdict,
        )


def collect_cases(pairs: Iterable[Sequence[Document]], settings: ScoreSettings) -> list[Case]:
    """The cases of (gold, predicted) pairs, of which both sides must annotate bridging."""
    counts: Counts = Counter()
    cases: list[Case] = []
    for gold, predicted in pairs:
        matching = Matching(gold, predicted, settings)
        counts.update(count_layer(matching, "bridging"))
        cases += _cases(matching)
    require_layer(counts, "bridging")
    warn_of_gaps(counts, "resolution")
    return cases


def analyze_errors(
    pairs: Iterable[Sequence[Document]],
    settings: ScoreSettings = DEFAULT_SETTINGS,
    *,
    examples: int = 3,
) -> dict[str, Any]:
    """Group the errors of (gold, predicted) pairs, with `examples` cases of each kind."""
    cases = collect_cases(pairs, settings)
    resolved, missed, spurious, wrong = (
        [case for case in cases if case.outcome == outcome]
        for outcome in ("resolved", "missed", "spurious", "wrong_antecedent")
    )
    no_mention = [case for case in cases if case.gold_distance == NO_MENTION]
    gold_distances = _by_distance(case.gold_distance for case in cases)
    recognized = _by_distance(case.gold_distance for case in resolved + wrong)
    wrong_distances = _by_distance(case.gold_distance for case in wrong)
    return {
        "gold_anaphors": len(resolved + missed + wrong),
        "predicted_anaphors": len(resolved + spurious + wrong),
        "resolved": len(resolved),
        "missed": _group(missed, examples, **_by_status(missed)),
        "spurious": _group(spurious, examples, **_by_status(spurious)),
        "wrong_antecedent": _group(
            wrong,
            examples,
            by_gold_distance={
                bucket: {
                    "gold": count,
                    "recognized": recognized.get(bucket, 0),
                    "wrong": wrong_distances.get(bucket, 0),
                }
                for bucket, count in gold_distances.items()
            },
            by_predicted_distance=_by_distance(case.predicted_distance for case in wrong),
        ),
        "non_mention_antecedent": _group(
            no_mention, examples, by_outcome=_ranked(case.outcome for case in no_mention)
        ),
    }


def _status(mention: Mention | None) -> str:
    return NOT_A_MENTION if mention is None else mention.status or UNLABELLED


def _antecedent(document: Document, link: BridgingLink) -> Excerpt:
    """One that lies in the context has no tokens, so its offsets make an empty span."""
    if link.context_entity is None:
        return _excerpt(document, link.antecedent_extent)
    return Excerpt(0, 0, "(context) ", link.antecedent_name or "", "", 0, 0)


def _excerpt(document: Document, extent: Extent) -> Excerpt:
    start, end = extent[0][0], extent[-1][1]
    first, stop = document.sentence_span(start, end)
    first, last = max(first, start - CONTEXT_TOKENS), min(stop, end + CONTEXT_TOKENS) - 1
    text, offsets = document.text, document.offsets
    return Excerpt(
        start,
        end,
        before=text[offsets[first][0] : offsets[start][0]],
        text=" … ".join(document.text_of(*part) for part in extent),
        after=text[offsets[end - 1][1] : offsets[last][1]],
        start_char=offsets[start][0],
        end_char=offsets[end - 1][1],
    )


def _group(cases: list[Case], examples: int, **breakdowns: object) -> dict[str, Any]:
    # Evenly spaced, so that they do not all come from the first document.
    size = min(examples, len(cases))
    chosen = [asdict(cases[index * len(cases) // size]) for index in range(size)]
    for case in chosen:
        del case["verdict"]
    return {"count": len(cases), **breakdowns, "examples": chosen}


def _by_status(cases: list[Case]) -> dict[str, dict[str, int]]:
    return {
        "by_gold_status": _ranked(case.gold_status for case in cases),
        "by_predicted_status": _ranked(case.predicted_status for case in cases),
    }


def _ranked(labels: Iterable[str]) -> dict[str, int]:
    return dict(Counter(labels).most_common())


def _by_distance(buckets: Iterable[str | None]) -> dict[str, int]:
    found = Counter(buckets)
    return {bucket: found[bucket] for bucket in DISTANCES if found[bucket]}


def write_cases(cases: Iterable[Case], signature: str, stream: TextIO) -> None:
    """A table for a spreadsheet, with a row per anaphor."""
    writer = csv.DictWriter(stream, COLUMNS)
    writer.writeheader()
    for case in cases:
        row = _row(case) | {"signature": signature}
        writer.writerow({k: inert(v) for k, v in row.items()})


def in_context(before: str, text: str, after: str) -> str:
    """An excerpt on one line, with its text in brackets."""
    return " ".join(f"{before}[{text}]{after}".split())


def _row(case: Case) -> dict[str, Any]:
    link, chosen = case.verdict.predicted, case.predicted_antecedent
    return {
        "document_id": case.document,
        "outcome": case.outcome,
        **_texts("anaphor", [case.anaphor]),
        **_texts("gold_antecedent", case.gold_antecedents),
        **_texts("predicted_antecedent", [chosen] if chosen else []),
        "score": link and link.score,
        "gold_type": ";".join(dict.fromkeys(name for x in case.verdict.gold for name in x.types)),
        "predicted_type": link and ";".join(link.types),
        "gold_status": case.gold_status,
        "predicted_status": case.predicted_status,
        "gold_distance": _distance(case.gold_distance),
        "predicted_distance": _distance(case.predicted_distance),
        "anaphor_start_char": case.anaphor.start_char,
        "anaphor_end_char": case.anaphor.end_char,
    }


def _distance(bucket: str | None) -> str | None:
    """A spreadsheet would take `3-5` for a date."""
    return bucket and bucket.replace("-", " to ")


def _texts(column: str, excerpts: list[Excerpt]) -> dict[str, str]:
    contexts = (in_context(x.before, x.text, x.after) for x in excerpts)
    return {column: " | ".join(x.text for x in excerpts), f"{column}_context": " | ".join(contexts)}
