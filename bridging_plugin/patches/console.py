"""Training shows progress, warnings and results on the console. Its `out.log` has everything."""

import logging
import os
import shutil
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partialmethod
from pathlib import Path
from typing import Any

from allennlp.commands.train import TrainModel
from allennlp.common import logging as common_logging
from allennlp.common import tqdm
from allennlp.common.util import SigTermReceived
from allennlp.training import GradientDescentTrainer
from allennlp.training.callbacks import ConsoleLoggerCallback

from bridging_plugin.patches import curves

logger = logging.getLogger(__name__)

_LIBRARIES = ("allennlp", "cached_path", "httpx", "root")
_SHOWN = ("archiving weights", "Ran out of patience")
_SECONDS_BETWEEN_LOGGED_BARS = 10
SECONDS_BETWEEN_LINES = 60
"""How often progress is shown where there is no terminal for a bar."""
_NAMED_BAR = ": {percentage:3.0f}%|{bar:10}| {n_fmt}/{total_fmt} [{elapsed}<{remaining}] {desc}"

_phases: list[str] = []

_prepare_logging = common_logging.prepare_global_logging
_progress_bar = tqdm.Tqdm.tqdm
_on_epoch = ConsoleLoggerCallback.on_epoch
_finish = TrainModel.finish
_train_epoch = GradientDescentTrainer._train_epoch
_validate = GradientDescentTrainer._validation_loss


def patch() -> None:
    common_logging.prepare_global_logging = _prepare_quiet_logging
    tqdm.Tqdm.tqdm = staticmethod(_passing_progress_bar)
    ConsoleLoggerCallback.on_epoch = _log_epoch
    TrainModel.finish = _finish_and_log_results
    GradientDescentTrainer._train_epoch = partialmethod(_with_named_bar, _train_epoch, "")
    GradientDescentTrainer._validation_loss = partialmethod(_with_named_bar, _validate, ", dev")


def quieten(*others: str) -> None:
    """Filter what the root logger prints, unless the user has asked AllenNLP for a level.

    Libraries, and the loggers named in `others`, then show little but warnings and errors.
    """
    if os.environ.get("ALLENNLP_DEBUG") or os.environ.get("ALLENNLP_LOG_LEVEL"):
        return

    def is_shown(record: logging.LogRecord) -> bool:
        return (
            record.levelno >= logging.WARNING
            or not record.name.startswith((*_LIBRARIES, *others))
            or str(record.msg).startswith(_SHOWN)
        )

    for handler in logging.getLogger().handlers:
        if type(handler) is logging.StreamHandler:
            handler.addFilter(is_shown)
            handler.setFormatter(logging.Formatter("%(asctime)s %(message)s", "%H:%M:%S"))


@contextmanager
def on_interrupt(advice: Callable[[], str] = str) -> Iterator[None]:
    """Ctrl-C and `kill` end the command with one line, and any advice on how to go on."""
    try:
        yield
    except (KeyboardInterrupt, SigTermReceived):
        sys.exit("; ".join(filter(None, ["allennlp: interrupted", advice()])))


def _prepare_quiet_logging(serialization_dir: Any, *arguments: Any, **options: Any) -> None:
    _prepare_logging(serialization_dir, *arguments, **options)
    quieten()
    logger.info("Training in %s, which has the whole log", serialization_dir)


class _BarsToLog:
    def __init__(self) -> None:
        self._shown = time.monotonic()

    def write(self, text: str) -> None:
        if line := tqdm.replace_cr_with_newline(text).strip():
            tqdm.logger.info(line)
            if time.monotonic() > self._shown + SECONDS_BETWEEN_LINES:
                self._shown = time.monotonic()
                logger.info("%s", line)

    def flush(self) -> None:
        pass


def _passing_progress_bar(*arguments: Any, **options: Any) -> Any:
    """A bar fits the terminal and vanishes when done. Without a terminal, it is logged."""
    defaults: dict[str, Any]
    if common_logging.FILE_FRIENDLY_LOGGING:
        defaults = {}
    elif sys.stderr.isatty():
        defaults = {"leave": False, "ncols": shutil.get_terminal_size().columns - 1}
    else:
        defaults = {"file": _BarsToLog(), "mininterval": _SECONDS_BETWEEN_LOGGED_BARS}
    if _phases:
        defaults["bar_format"] = _phases[-1] + _NAMED_BAR
    return _progress_bar(*arguments, **(defaults | options))


def _with_named_bar(trainer: Any, work: Callable[..., Any], part: str, epoch: int) -> Any:
    """AllenNLP's bars show only the loss."""
    is_first_stage = Path(trainer._serialization_dir or "").parent.name == "pretraining"
    name = (
        f"{'Pre-training epoch' if is_first_stage else 'Epoch'} {epoch}/{trainer._num_epochs - 1}"
    )
    fills_cache = not epoch and hasattr(getattr(trainer.model, "network", None), "tuned")
    _phases.append(name + part + " (fills the cache)" * fills_cache)
    try:
        return work(trainer, epoch)
    finally:
        _phases.pop()


def _log_epoch(
    callback: Any, trainer: Any, metrics: dict[str, Any], epoch: int, **options: Any
) -> None:
    _on_epoch(callback, trainer, metrics=metrics, epoch=epoch, **options)
    watched = [f"validation_{name}" for _, name in trainer._metric_tracker.tracked_metrics]
    losses = sorted(name for name in metrics if name.startswith("training_loss"))
    names = [name for name in (*losses, "training_tied_rows", *watched) if name in metrics]
    figures = "".join(f", {name} {metrics[name]:.4f}" for name in names)
    figures = figures.replace("training_loss_", "")
    logger.info("Epoch %d/%d%s", epoch, trainer._num_epochs - 1, figures)
    if trainer._serialization_dir and trainer._primary:
        curves.draw(Path(trainer._serialization_dir), names, epoch + 1)


def _finish_and_log_results(run: Any, metrics: dict[str, Any]) -> None:
    _finish(run, metrics)
    results = [
        f"\n  {name}: {round(value, 4)}"
        for name, value in metrics.items()
        if name.startswith(("best_", "test_"))
        and isinstance(value, int | float)
        and not name.endswith(("_precision", "_recall"))
    ]
    logger.info("Results, which metrics.json has in full:%s", "".join(results))
