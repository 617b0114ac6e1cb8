"""`allennlp train` as a child process that can be killed and taken up again."""

import hashlib
import json
import logging
import os
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from contextvars import ContextVar
from copy import deepcopy
from pathlib import Path
from typing import Any

from allennlp import commands
from allennlp.common import Params
from allennlp.data import DatasetReader
from filelock import FileLock, Timeout

from bridging_plugin.core.files import cache_folder, write_whole
from bridging_plugin.errors import BridgingError
from bridging_plugin.patches.commands import included_packages

logger = logging.getLogger(__name__)

ARCHIVE = "model.tar.gz"
# An interrupted run writes an archive too, so only this file shows that a run is complete.
DONE = "done"
_REMEDY = "delete it, or use another"
_VISIBLE = "CUDA_VISIBLE_DEVICES"

_children: set[subprocess.Popen[str]] = set()
_child_variables: ContextVar[dict[str, str] | None] = ContextVar("variables", default=None)

FirstStage = Callable[[dict[str, Any], Path], Path]
_stand_in: ContextVar[FirstStage | None] = ContextVar("stand_in", default=None)


def as_json(config: Params | dict[str, Any]) -> dict[str, Any]:
    """A copy in plain JSON values. `Params.as_dict` leaves the `Params` that are within blocks."""
    return json.loads(json.dumps(config, default=lambda block: block.as_dict(quiet=True)))


def device_index(config: dict[str, Any]) -> int | None:
    """The device that a config chooses, or the first of several. `None` is any GPU."""
    chosen = (config.get("trainer") or {}).get("cuda_device")
    if chosen is None:
        chosen = next(iter((config.get("distributed") or {}).get("cuda_devices") or ()), None)
    return chosen if isinstance(chosen, int) else None


def device_of(config: dict[str, Any]) -> str | None:
    if (chosen := device_index(config)) is None:
        return None
    return "cpu" if chosen < 0 else f"cuda:{chosen}"


@contextmanager
def first_stages_on(device: str | None) -> Iterator[None]:
    """Within it, a child process sees only that device. Its config, the cache's key, stays."""
    variables = {}
    if device is not None:
        index, visible = device.partition(":")[2], os.environ.get(_VISIBLE)
        if index and visible is not None:
            index = "".join(visible.split(",")[int(index) :][:1])
        variables[_VISIBLE] = index or "-1"
    token = _child_variables.set(variables)
    try:
        yield
    finally:
        _child_variables.reset(token)


@contextmanager
def first_stages_by(stand_in: FirstStage) -> Iterator[None]:
    """Within it none is trained: `stand_in` gives an archive, from the config and the folder."""
    token = _stand_in.set(stand_in)
    try:
        yield
    finally:
        _stand_in.reset(token)


def cached_run(config: dict[str, Any]) -> Path:
    """The archive of a first stage of training, which is run unless that is done.

    It is cached by a hash of the config and of the documents that it reads, so it serves every
    fold, seed and ablation, and parallel runs wait for the one that got there first.
    """
    key = json.dumps([config, fingerprint(config)], sort_keys=True)
    folder = cache_folder("pretraining") / hashlib.sha256(key.encode()).hexdigest()[:16]
    logger.info("Pre-training, unless that is done, in %s", folder)
    if not (folder / DONE).exists():
        if stand_in := _stand_in.get():
            return stand_in(config, folder)
        train_in_child(config, folder, None, None)
    return folder / ARCHIVE


def train(config: dict[str, Any], folder: Path, log: Path, threads: int | None = None) -> Path:
    """Train in `folder` unless that is done, going on from any checkpoint; return the archive.

    A process of its own keeps the run's seeds and logging apart from the caller's.
    """
    folder.parent.mkdir(parents=True, exist_ok=True)
    data, record = fingerprint(config).encode(), folder.with_name(f"{folder.name}.sha256")
    check_settings(config, folder)
    if _has_progress(folder) and record.exists() and record.read_bytes() != data:
        raise BridgingError(f"{folder} holds a run on data that has since changed: {_REMEDY}")
    write_whole(record, data)
    if not (folder / DONE).exists():
        train_in_child(config, folder, log, threads)
    return folder / ARCHIVE


def check_settings(config: dict[str, Any], folder: Path) -> None:
    if _has_progress(folder) and json.loads(_config_file(folder).read_bytes()) != config:
        raise BridgingError(f"{folder} holds a run with other settings: {_REMEDY}")


def train_here(config: dict[str, Any], folder: Path, *options: str) -> None:
    """The child's work. It holds the lock itself, in case it outlives its parent."""
    lock = FileLock(folder.with_name(f"{folder.name}.lock"))
    try:
        held = lock.acquire(blocking=False)
    except Timeout:
        logger.warning("Waiting for another process, which is training in %s", folder)
        held = lock.acquire()
    with held:
        if (folder / DONE).exists():
            return
        if _has_progress(folder):
            options += ("--recover",)
        else:
            shutil.rmtree(folder, ignore_errors=True)
            _config_file(folder).write_text(json.dumps(config, indent=2), encoding="utf-8")
        options += ("--no-advice",)
        sys.argv = ["allennlp", "train", str(_config_file(folder)), "-s", str(folder), *options]
        commands.main("allennlp")
        (folder / DONE).touch()
        for checkpoint in folder.glob("*.th"):
            checkpoint.unlink()


def stop_all() -> None:
    for child in list(_children):
        child.terminate()


def _config_file(folder: Path) -> Path:
    return folder.with_name(f"{folder.name}.json")


def _has_progress(folder: Path) -> bool:
    return (folder / DONE).exists() or any(folder.glob("training_state_*.th"))


def train_in_child(
    config: dict[str, Any], folder: Path, log: Path | None, threads: int | None
) -> None:
    program = (
        "import json, pathlib, sys, allennlp.__main__;"  # The last sets up AllenNLP's logging.
        f"from {__name__} import train_here;"
        "train_here(json.load(sys.stdin), pathlib.Path(sys.argv[1]), *sys.argv[2:])"
    )
    options = [] if log is None and sys.stderr.isatty() else ["--file-friendly-logging"]
    options += [f"--include-package={name}" for name in included_packages]
    defaults = {} if threads is None else {"OMP_NUM_THREADS": str(threads)}
    with nullcontext(sys.__stderr__) if log is None else log.open("a") as output:
        child = subprocess.Popen(
            [sys.executable, "-c", program, str(folder), *options],
            stdin=subprocess.PIPE,
            stdout=output,
            stderr=output,
            text=True,
            env=defaults | dict(os.environ) | (_child_variables.get() or {}),
        )
        _children.add(child)
        try:
            child.communicate(json.dumps(config))
        finally:
            child.terminate()
            _children.discard(child)
    if child.returncode:
        cause = "the reason is above"
        if log is not None:
            last = log.read_text(encoding="utf-8", errors="replace").rstrip().rpartition("\n")[2]
            cause = f"{log} ends: {last[-400:]}"
        raise BridgingError(f"training in {folder} ended with status {child.returncode}; {cause}")


def sources(config: dict[str, Any]) -> list[tuple[Any, str]]:
    """The readers and paths of the documents that a run trains and validates on."""
    training = config["dataset_reader"]
    blocks = [
        (training, config["train_data_path"]),
        (config.get("validation_dataset_reader") or training, config.get("validation_data_path")),
    ]
    return [(DatasetReader.from_params(Params(deepcopy(own))), p) for own, p in blocks if p]


def fingerprint(config: dict[str, Any]) -> str:
    return " ".join(reader.fingerprint(path) for reader, path in sources(config))
