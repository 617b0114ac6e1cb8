"""`--recover` goes on from the last whole checkpoint, as the run would have gone on."""

import errno
import logging
import random
from pathlib import Path
from typing import Any

import numpy as np
import torch
from allennlp.common import Params
from allennlp.training import GradientDescentTrainer, util
from allennlp.training.moving_average import MovingAverage

logger = logging.getLogger(__name__)

_open_folder = util.create_serialization_dir
_checkpoint = GradientDescentTrainer.get_checkpoint_state
_restore = GradientDescentTrainer._maybe_restore_checkpoint
_train_epoch = GradientDescentTrainer._train_epoch


def patch() -> None:
    util.create_serialization_dir = _open_folder_and_drop_broken_checkpoints
    MovingAverage.load_state_dict = _load_moving_average
    GradientDescentTrainer.get_checkpoint_state = _checkpoint_with_random_state
    GradientDescentTrainer._maybe_restore_checkpoint = _restore_with_best_weights
    GradientDescentTrainer._train_epoch = _train_epoch_from_random_state


def _open_folder_and_drop_broken_checkpoints(params: Params, folder: str, *flags: bool) -> None:
    """AllenNLP writes a checkpoint's two files in place, so an interruption can cut them short."""
    _open_folder(params, folder, *flags)
    for weights in Path(folder).glob("model_state_e*.th"):
        files = weights, weights.with_name(weights.name.replace("model", "training"))
        try:
            for file in files:
                torch.load(file, "cpu", mmap=True)
        except (RuntimeError, OSError) as error:
            if isinstance(error, OSError) and error.errno not in (errno.ENOENT, errno.EINVAL):
                raise
            logger.warning("Dropping the checkpoint %s, which was not written whole", weights)
            for file in files:
                file.unlink(missing_ok=True)


def _load_moving_average(average: Any, state: dict[str, Any]) -> None:
    """AllenNLP's own swaps the model's parameters for copies, so `--recover` stops averaging."""
    for name, shadow in state["shadows"].items():
        average._shadows[name].copy_(shadow)


def _is_on_gpu(trainer: Any) -> bool:
    return trainer.cuda_device.type == "cuda" and torch.cuda.is_initialized()


def _checkpoint_with_random_state(trainer: Any) -> Any:
    if (checkpoint := _checkpoint(trainer)) is not None:
        numpy: Any = np.random.get_state()
        checkpoint.trainer_state["random"] = {
            # An epoch that is taken up halfway must first be shuffled as it was.
            "python": trainer.shuffle if trainer._batches_in_epoch_completed else random.getstate(),
            "numpy": (numpy[0], numpy[1].tolist(), *numpy[2:]),
            "torch": torch.get_rng_state(),
            "cuda": torch.cuda.get_rng_state(trainer.cuda_device) if _is_on_gpu(trainer) else None,
        }
    return checkpoint


def _restore_with_best_weights(trainer: Any) -> None:
    """`best.th` is written after the checkpoint, which therefore cannot vouch for it."""
    _restore(trainer)
    files = trainer._checkpointer and trainer._checkpointer.find_latest_checkpoint()
    if not files:
        return
    trainer.random_state = torch.load(files[1], "cpu", mmap=True).get("random")
    if trainer._checkpointer.state_is_sharded or not trainer._start_after_epochs_completed:
        return
    best = Path(trainer._serialization_dir, "best.th")
    trainer._best_model_filename = str(best)
    is_best = trainer._metric_tracker.is_best_so_far()
    if trainer._primary and is_best and not trainer._start_after_batches_in_epoch_completed:
        best.unlink(missing_ok=True)  # It may be a hard link to an earlier checkpoint.
        trainer._finalize_model()
        trainer._save_model_state(best)
        if trainer._moving_average is not None:
            trainer._moving_average.restore()


def _train_epoch_from_random_state(trainer: Any, epoch: int) -> dict[str, float]:
    state = getattr(trainer, "random_state", None)
    if state and epoch == trainer._start_after_epochs_completed:
        random.setstate(state["python"])
        np.random.set_state(state["numpy"])
        torch.set_rng_state(state["torch"].clone())
        if state["cuda"] is not None and _is_on_gpu(trainer):
            torch.cuda.set_rng_state(state["cuda"].clone(), trainer.cuda_device)
    trainer.shuffle = random.getstate()
    return _train_epoch(trainer, epoch)
