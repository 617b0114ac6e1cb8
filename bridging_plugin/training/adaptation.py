"""The `adaptation` run: it learns a user's corrections, and reports what that gained.

It trains twice. A trial leaves some documents out, to fit the threshold and to score before and
after. The model that is kept then learns from all, so that no correction is wasted.
"""

import logging
import random
from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import torch
from allennlp.commands.train import TrainModel
from allennlp.common import Params
from allennlp.common.util import is_distributed, is_global_primary
from allennlp.data import DatasetReader
from allennlp.models import Model

from bridging_plugin.core.document import Document, Span
from bridging_plugin.core.settings import ANY_LANGUAGE
from bridging_plugin.dataset_readers.corrected import is_partial, links_win, status_roles
from bridging_plugin.dataset_readers.documents import without_part
from bridging_plugin.errors import BridgingError
from bridging_plugin.formats import write_documents
from bridging_plugin.models.cascade import StartingPoint, is_label_layer
from bridging_plugin.resolver import Resolver
from bridging_plugin.scoring import count_document, pool
from bridging_plugin.scoring.counts import is_scored
from bridging_plugin.scoring.measures import MEASURES, headline
from bridging_plugin.scoring.typesetting import markdown
from bridging_plugin.systems.cascade.settings import StatusLabels
from bridging_plugin.training.checked import CheckedTraining, announce
from bridging_plugin.training.corrections import (
    FEWEST_LINKS,
    bare,
    best_threshold,
    caution,
    disagreements,
)
from bridging_plugin.training.runs import as_json, device_of

logger = logging.getLogger(__name__)

_SHOWN = {
    "recognition": "Recognition F",
    "resolution": "Resolution F",
    "is_accuracy": "IS accuracy",
    "conll": "CoNLL",
}
_SHARES = (0.0, 0.3, 0.6, 1.0)


@dataclass
class _Choices:
    share: float
    """How far the weights go from the base's towards where training took them."""
    threshold: float | None = None


@dataclass
class _Trial:
    choices: _Choices
    held_out: list[Document] = field(default_factory=list)
    before: list[Document] = field(default_factory=list)
    after: list[Document] = field(default_factory=list)


@TrainModel.register("adaptation", constructor="from_partial_objects")
class Adaptation(CheckedTraining):
    """It has one more key at the top of the config: `held_out`."""

    _documents: Sequence[Document] = ()
    _corrections: Sequence[set[Span]] = ()
    _trial: _Trial

    @classmethod
    def from_params(cls, params: Params, **extras: Any) -> "Adaptation":
        share = params.pop("held_out", 0.2)
        if not isinstance(share, int | float) or not 0 <= share < 1:
            raise BridgingError(f"held_out is {share!r}, but must be a share from 0 to below 1")
        config, folder = as_json(params), Path(extras["serialization_dir"])
        documents = _read(config)
        before = _base_predictions(config, documents)
        inferred = _inferred(config["model"], documents, before)
        config["model"] |= inferred
        documents = links_win(documents, inferred["status"]["bridging_labels"])
        trial = None if is_distributed() else _try(config, documents, before, share)
        run = super().from_params(Params(_reading(config, documents, folder)), **extras)
        if is_global_primary():
            run.model.record(**inferred)
        if trial is None:
            logger.warning("A distributed run has no trial, so it keeps the base's threshold")
            return run
        run._documents, run._trial = documents, trial
        run._corrections = list(map(disagreements, documents, before))
        return run

    def run(self) -> dict[str, Any]:
        if not self._documents:
            return super().run()
        blend, choices = _Blend(self.model), self._trial.choices
        metrics = super().run()
        blend.set(choices.share)
        if choices.threshold is not None:
            self.model.annotator.set_threshold(choices.threshold)
            self.model.record(decoding={"threshold": choices.threshold})
        torch.save(self.model.state_dict(), Path(self.serialization_dir, "best.th"))
        return metrics

    def finish(self, metrics: dict[str, Any]) -> None:
        if not self._documents:
            super().finish(metrics)
            return
        left = map(disagreements, self._documents, _predictions(self.model, self._documents))
        metrics["corrections"] = sum(map(len, self._corrections))
        metrics["corrections_held"] = sum(map(len, map(set.difference, self._corrections, left)))
        metrics["threshold"] = self.model.annotator.settings.decoding.threshold
        metrics["share_of_training"] = self._trial.choices.share
        report = _held_out_report(self._trial, metrics)
        super().finish(metrics)
        logger.info(
            "Your links differ from the base's at %d anaphors. The new model follows %d of those."
            "\n%s",
            metrics["corrections"],
            metrics["corrections_held"],
            report,
        )


class _Blend:
    """Weights between a model's present ones and those that it has after training."""

    def __init__(self, model: Model) -> None:
        # The rows of new labels start at random, so only their trained values are worth having.
        self._weights = [w for name, w in model.named_parameters() if not is_label_layer(name)]
        self._start = [weight.detach().clone() for weight in self._weights]
        self._end: list[torch.Tensor] = []

    def set(self, share: float) -> None:
        self._end = self._end or [weight.detach().clone() for weight in self._weights]
        for weight, start, end in zip(self._weights, self._start, self._end, strict=True):
            weight.data.copy_(start.to(end).lerp(end, share))


def _read(config: dict[str, Any]) -> list[Document]:
    reader = DatasetReader.from_params(Params(deepcopy(config["dataset_reader"])))
    with announce({"corpora": config.get("corpora")}):
        return reader.documents(config["train_data_path"])


def _base_predictions(config: dict[str, Any], documents: list[Document]) -> list[Document]:
    block = config["model"]
    if not isinstance(block.get("base"), str):
        raise BridgingError("model.base must name fast, best or an archive to adapt")
    encoder, device = (block.get("encoder") or {}).get("name"), device_of(config)
    base = Resolver.load(block["base"], encoder=encoder, device=device, language=ANY_LANGUAGE)
    return list(base.pipe(bare(document) for document in documents))


def _inferred(
    block: dict[str, Any], documents: list[Document], before: list[Document]
) -> dict[str, Any]:
    """`status` and `partial_mentions`, from the data wherever the config is silent."""
    base = StartingPoint(block["base"], {})
    usual = StatusLabels(**base.block.get("status") or {})
    bridging, old = status_roles(documents, base.labels.statuses, usual.bridging_labels)
    status = {"bridging_labels": bridging, "old_label": old or usual.old_label}
    partial = block.get("partial_mentions")
    inferred = {
        "status": status | (block.get("status") or {}),
        "partial_mentions": is_partial(documents, before) if partial is None else partial,
    }
    logger.info("For your data, the model's settings are %s", inferred)
    return inferred


def _reading(config: dict[str, Any], documents: list[Document], folder: Path) -> dict[str, Any]:
    """The config, changed to train on `documents`, which are stored in `folder`."""
    write_documents(documents, file := folder / "documents.jsonl", "jsonl")
    validation = config.get("validation_dataset_reader") or config["dataset_reader"]
    own = {"dataset_reader": {"type": "bridging_documents"}, "train_data_path": str(file)}
    return deepcopy(config | own | {"validation_dataset_reader": validation})


def _try(
    config: dict[str, Any], documents: list[Document], before: list[Document], share: float
) -> _Trial:
    held = _hold_out(documents, share)
    if not held:
        # A lightly corrected prediction would mostly teach the model its own mistakes.
        changed = sum(map(len, map(disagreements, documents, before)))
        is_light = 2 * changed < sum(len(document.bridging or ()) for document in before)
        return _Trial(_Choices(_SHARES[1] if share and is_light else 1.0))
    logger.info("A trial, which leaves out %d of the %d documents", len(held), len(documents))
    held_out = [documents[index] for index in sorted(held)]
    rest = [document for index, document in enumerate(documents) if index not in held]
    with TemporaryDirectory() as folder:
        own = _reading(config, rest, Path(folder)) | {"type": "checked", "notices": None}
        run = TrainModel.from_params(Params(own), serialization_dir=folder, local_rank=0)
        blend = _Blend(run.model)
        run.run()
    is_given = "threshold" in (config["model"].get("decoding") or {})
    choices = _choose(run.model, blend, held_out, fit_threshold=not is_given)
    logger.info("The model to keep, which learns from all the documents")
    after = _predictions(run.model, held_out)
    return _Trial(choices, held_out, [before[index] for index in sorted(held)], after)


def _choose(model: Model, blend: _Blend, held_out: list[Document], fit_threshold: bool) -> _Choices:
    """The choices with the best sum of the scores that are shown. The model is left with them."""
    usual, options = model.annotator.settings.decoding.threshold, []
    model.annotator.set_threshold(0)
    for share in _SHARES:
        blend.set(share)
        predicted = _predictions(model, held_out)
        fitted = best_threshold(held_out, predicted, usual) if fit_threshold else None
        kept = [document.above(fitted or usual) for document in predicted]
        merit = sum(_scores(held_out, kept).values()) - 2 * share * caution(held_out)
        options.append((merit, _Choices(share, fitted)))
    _, best = max(options, key=lambda option: option[0])
    blend.set(best.share)
    model.annotator.set_threshold(best.threshold or usual)
    return best


def _scores(own: list[Document], predicted: list[Document]) -> dict[str, float]:
    counts = pool(map(count_document, own, predicted))
    return {name: headline(name, counts) for name in _SHOWN if is_scored(counts, MEASURES[name])}


def _hold_out(documents: list[Document], share: float) -> set[int]:
    """The parts of one CoNLL document stay together. Other documents may share an id."""
    groups: dict[object, list[int]] = {}
    for index, document in enumerate(documents):
        whole = without_part(document.id)
        groups.setdefault(index if whole == document.id else whole, []).append(index)
    count = min(max(round(share * len(groups)), share > 0), len(groups) - 1)
    return {index for group in random.sample(list(groups.values()), count) for index in group}


def _predictions(model: Model, documents: Sequence[Document]) -> list[Document]:
    annotator, results = model.eval().annotator, []
    for document in documents:
        with annotator.step(cached=True):
            results += annotator.predict([bare(document)])
    return results


def _held_out_report(trial: _Trial, metrics: dict[str, Any]) -> str:
    """Adds its figures to `metrics`."""
    threshold = f"{metrics['threshold']:g}"
    if not trial.held_out:
        return f"Nothing was held out to score on, and the threshold stays at {threshold}."
    before, after = _scores(trial.held_out, trial.before), _scores(trial.held_out, trial.after)
    rows = []
    for name in (name for name in before if name in after):
        metrics[f"held_out_{name}_before"] = before[name]
        metrics[f"held_out_{name}_after"] = after[name]
        rows.append([_SHOWN[name], f"{100 * before[name]:.1f}", f"{100 * after[name]:.1f}"])
    links = sum(len(document.bridging or ()) for document in trial.held_out)
    note = f"The threshold is {threshold}. It was fitted on these, which flatters the result."
    if trial.choices.threshold is None:
        note = (
            f"The threshold stays at {threshold}. It is fitted only if the config gives none, and "
            f"{FEWEST_LINKS} links are held out."
        )
    return (
        f"On what the trial held out (documents: {len(trial.held_out)}, links: {links}):\n"
        f"{markdown(['', 'Before', 'After'], rows)}\n{note}"
    )
