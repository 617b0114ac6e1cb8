"""Fits a cascade model's two calibrators and its threshold, on documents that it never saw.

    python benchmarks/calibrate.py runs/fast/model.tar.gz data/gumbridge/dev

It prints the values for the config's `model.decoding`. Training does not depend on them, so
`--write` puts them into the archive. Genres that the model's reader left out help to choose the
threshold, but no calibrator is fitted on them.
"""

import argparse
import json
import sys
from itertools import compress
from pathlib import Path

import numpy as np
import torch
from link_scores import Pairs, calibration, in_their_entities, outcomes, verdicts_of
from scipy.special import expit, logit
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold, cross_val_predict

from bridging_plugin.core.document import Document
from bridging_plugin.formats import read_documents
from bridging_plugin.network.annotator import build
from bridging_plugin.network.archive import read_archive, rewrite_archive
from bridging_plugin.resolver import Resolver, archive_path
from bridging_plugin.scoring import ScoreSettings
from bridging_plugin.scoring.counts import count_layer, pool
from bridging_plugin.scoring.matching import Matching
from bridging_plugin.scoring.measures import headline
from bridging_plugin.systems.cascade.network import coreference_evidence

# Links below this are too many and too alike to say anything about the scores that users see.
LOWEST_FITTED = 0.05
THRESHOLDS = np.arange(0.1, 0.41, 0.025)
FOLDS = 5


def uncalibrated(model: str, golds: list[Document]) -> tuple[list[Document], list[np.ndarray]]:
    """Predictions from tokens, and each one's `coreference_evidence` in text order."""
    archive = read_archive(archive_path(model))
    block = archive.config["model"]
    block["decoding"] = block.get("decoding", {}) | {"threshold": 0, "calibration": {}}
    annotator = build(block, archive.labels)
    annotator.load_weights(archive.weights)
    passages: list[torch.Tensor] = []
    annotator.network.eval().register_forward_hook(
        lambda _network, _inputs, analysis: passages.append(coreference_evidence(analysis))
    )
    resolver, predicted, evidence = Resolver(annotator), [], []
    for gold in golds:
        predicted.append(resolver(gold))
        evidence.append(torch.cat([torch.zeros(0, 4), *passages]).numpy())
        passages.clear()
    return predicted, evidence


def fit(name: str, by_document: list[tuple[np.ndarray, np.ndarray]]) -> list[float]:
    """The weights, and then the intercept. Reports the error on documents left out of a fit."""
    features, right = map(np.concatenate, zip(*by_document, strict=True))
    groups = np.repeat(range(len(by_document)), [len(own) for _, own in by_document])
    model = LogisticRegression(C=1e6)
    folds = GroupKFold(FOLDS).split(features, right, groups)
    scores = cross_val_predict(model, features, right, cv=folds, method="predict_proba")[:, 1]
    order = scores.argsort()
    error = calibration(scores[order], right[order])["calibration error"]
    print(f"{name}: cross-validated calibration error {error:.3f}", file=sys.stderr)
    model.fit(features, right)
    return [round(float(weight), 3) for weight in (*model.coef_[0], *model.intercept_)]


def both_f_scores(pairs: Pairs, lowest: float) -> float:
    """Recognition F plus resolution F, for the links that score `lowest` or more."""
    settings = ScoreSettings(threshold=lowest)
    counts = pool(count_layer(Matching(*pair, settings), "bridging") for pair in pairs)
    return headline("recognition", counts) + headline("resolution", counts)


def fit_links(pairs: Pairs, fitted: list[bool]) -> dict[str, object]:
    by_document = [outcomes(verdicts_of([pair]), LOWEST_FITTED) for pair in compress(pairs, fitted)]
    odds = [(logit(scores.clip(max=1 - 1e-6))[:, None], right) for scores, right in by_document]
    slope, intercept = fit("links", odds)
    best = max(
        THRESHOLDS, key=lambda t: both_f_scores(pairs, expit((logit(t) - intercept) / slope))
    )
    return {"threshold": round(best, 3), "calibration": {"slope": slope, "intercept": intercept}}


def fit_coreference(
    golds: list[Document], predicted: list[Document], evidence: list[np.ndarray]
) -> dict[str, list[float]]:
    first, later = [], []
    for gold, own, rows in zip(golds, predicted, evidence, strict=True):
        judged = {mention: verdict for mention, *verdict in in_their_entities(gold, own)}
        ordered = [judged[mention] for mention in sorted(own.mentions or [])]
        is_first, right = np.array(ordered, dtype=bool).reshape(-1, 2).T
        first.append((rows[is_first][:, [0, 2]], right[is_first]))
        later.append((rows[~is_first, :3], right[~is_first]))
    return {"first": fit("first mentions", first), "later": fit("later mentions", later)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("model")
    parser.add_argument("gold", help=f"at least {FOLDS} documents")
    parser.add_argument("--write", type=Path, metavar="ARCHIVE", help="the calibrated model")
    arguments = parser.parse_args()
    reader = read_archive(archive_path(arguments.model)).config["dataset_reader"]
    excluded = tuple(f"GUM_{genre}_" for genre in reader.get("exclude_genres", ()))
    golds = list(read_documents(arguments.gold))
    fitted = [not gold.id.startswith(excluded) for gold in golds]
    predicted, evidence = uncalibrated(arguments.model, golds)
    decoding = fit_links(list(zip(golds, predicted, strict=True)), fitted)
    own = (list(compress(column, fitted)) for column in (golds, predicted, evidence))
    decoding["coreference_calibration"] = fit_coreference(*own)
    print(json.dumps(decoding))
    if arguments.write:
        rewrite_archive(archive_path(arguments.model), arguments.write, decoding=decoding)


if __name__ == "__main__":
    main()
