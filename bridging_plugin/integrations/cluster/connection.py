"""Starting or joining a Ray cluster without Ray's noise, and sizing the workers to fit it."""

import argparse
import io
import os
import re
import socket
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, redirect_stdout
from importlib.metadata import version
from importlib.util import find_spec
from logging import CRITICAL
from pathlib import Path
from typing import NamedTuple

from packaging.specifiers import SpecifierSet

from bridging_plugin.errors import BridgingError

LOCAL = "local"
TESTED_RAY = ">=2.61,<2.62"
"""The versions in which `_start` is known to keep a new cluster from contacting anything."""

_INSTALL = f"pip install 'ray[data]{TESTED_RAY}'"
_HOST_AND_PORT = re.compile(r"(?P<host>[\w.-]+|\[[\da-fA-F:]+\]):(?P<port>\d{1,5})")
_SECONDS_TO_ANSWER = 10
# What workers read while they run. Those of a local cluster inherit the whole environment.
_FORWARDED = ("BRIDGING_CACHE", "ONTONOTES_DIR")
_PRIVATE = {
    "RAY_USAGE_STATS_ENABLED": "0",
    # Despite its name, this keeps a new cluster on the loopback on Linux too. Without it, Ray takes
    # even 127.0.0.1 to mean the interface that has a route to 8.8.8.8.
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
}
_DEFAULTS = {
    # At any other level, Ray's core writes to standard error even when all is well.
    "RAY_BACKEND_LOG_LEVEL": "fatal",
    # At Ray's own 15, workers all but stop when the machine has anything else to do.
    "RAY_worker_niceness": "0",
}

Node = Mapping[str, float]
"""A machine's resources under Ray's names, such as `CPU` and `GPU`."""

# So that a few tasks do not wait for, and then hold, whole machines of a shared cluster.
_MOST_THREADS = 8


def add_ray_argument(parser: argparse.ArgumentParser, purpose: str) -> None:
    """Add `ray`: an address for `connect`, or `None` to work without Ray."""
    parser.add_argument(
        "--ray",
        nargs="?",
        const=LOCAL,
        type=_address,
        metavar="ADDRESS",
        help=f"{purpose}. ADDRESS is a Ray cluster's HOST:PORT, or auto (default: this machine)",
    )


def require_ray() -> None:
    if not all(map(find_spec, ("ray", "pyarrow", "pandas"))):
        raise BridgingError(f"--ray needs Ray, an optional extra: {_INSTALL}")


@contextmanager
def connect(address: str) -> Iterator[None]:
    """Be connected within the block. A connection that is there already is used, and left open.

    Ray prints its notices to standard output whatever its log level, so nothing printed within
    the block is shown.
    """
    require_ray()
    variables = {name: os.environ.get(name, value) for name, value in _DEFAULTS.items()} | _PRIVATE
    with ExitStack() as stack:
        stack.enter_context(_environment(variables))
        stack.enter_context(redirect_stdout(io.StringIO()))
        stack.enter_context(warnings.catch_warnings(action="ignore", category=DeprecationWarning))
        import ray

        if not ray.is_initialized():
            stack.callback(ray.shutdown)
            with _without_standard_error():
                if address == LOCAL:
                    _start(stack)
                else:
                    _join(address)
        try:
            yield
        except ray.exceptions.RayError as error:
            raise BridgingError(
                f"the Ray cluster failed ({summary(error)}). The same command goes on from here"
            ) from error


def summary(error: Exception) -> str:
    """One line of an error. Ray's can hold a worker's whole traceback."""
    cause = getattr(error, "cause", None) or error
    first_line = str(cause).strip().partition("\n")[0]
    return f"{type(cause).__name__}: {first_line[:300]}"


def _address(text: str) -> str:
    match = _HOST_AND_PORT.fullmatch(text)
    if text in (LOCAL, "auto") or (match and int(match["port"]) < 2**16):
        return text
    raise argparse.ArgumentTypeError(
        f"{text!r} is not HOST:PORT or auto; if it is a file or folder, put --ray after it"
    )


@contextmanager
def _environment(variables: Mapping[str, str]) -> Iterator[None]:
    before = {name: os.environ[name] for name in variables if name in os.environ}
    os.environ.update(variables)
    try:
        yield
    finally:
        for name in variables:
            os.environ.pop(name, None)
        os.environ.update(before)


@contextmanager
def _without_standard_error() -> Iterator[None]:
    """Until it has a log file, Ray's core writes straight to the file descriptor."""
    saved = os.dup(2)
    try:
        with Path(os.devnull).open("wb") as nowhere:
            os.dup2(nowhere.fileno(), 2)
        yield
    finally:
        os.dup2(saved, 2)
        os.close(saved)


def _start(stack: ExitStack) -> None:
    if not SpecifierSet(TESTED_RAY).contains(installed := version("ray"), prereleases=True):
        raise BridgingError(
            f"a cluster of Ray {installed} is not known to stay on this machine: {_INSTALL}, "
            "or start one with `ray start --head` and say --ray auto"
        )
    import ray
    from ray._private import node, ray_constants

    # Even with the dashboard and usage statistics off, Ray starts the dashboard's process, whose
    # `UsageStatsHead.run` asks three clouds' metadata addresses where it is. No setting prevents
    # that, and nothing here needs the process.
    start_dashboard = node.Node.start_api_server
    node.Node.start_api_server = lambda *_, **__: None  # type: ignore[method-assign]
    # Ray reads this one's variable on import, which may have come before `connect`.
    stack.callback(setattr, ray_constants, "ENABLE_RAY_CLUSTER", ray_constants.ENABLE_RAY_CLUSTER)
    ray_constants.ENABLE_RAY_CLUSTER = False
    try:
        ray.init(LOCAL, include_dashboard=False, log_to_driver=False, logging_level=CRITICAL)
    except Exception as error:  # Ray raises a plain `Exception` when its node is slow to start.
        raise BridgingError(f"Ray could not start on this machine ({summary(error)})") from error
    finally:
        node.Node.start_api_server = start_dashboard  # type: ignore[method-assign]


def _join(address: str) -> None:
    import ray

    variables = {name: os.environ[name] for name in _FORWARDED if name in os.environ}
    try:
        # Left to itself, Ray tries a dead address for many minutes.
        if match := _HOST_AND_PORT.fullmatch(address):
            place = match["host"].strip("[]"), int(match["port"])
            socket.create_connection(place, _SECONDS_TO_ANSWER).close()
        ray.init(
            address,
            runtime_env={"env_vars": variables},
            log_to_driver=False,
            logging_level=CRITICAL,
        )
    except (OSError, RuntimeError, ValueError) as error:
        raise BridgingError(
            f"{address}: cannot join a Ray cluster ({summary(error)}). Run this on one of its "
            "nodes, with the address that `ray start` printed"
        ) from error


class Allotment(NamedTuple):
    workers: int
    threads: int
    """For each worker, and so is `gpus`."""
    gpus: int


def live_nodes() -> list[Node]:
    import ray

    return [node["Resources"] for node in ray.nodes() if node["Alive"]]


def allot(
    nodes: Sequence[Node], wanted: int, threads: int | None = None, gpus: int | None = None
) -> Allotment:
    """As many of the `wanted` workers as fit at once.

    By default a worker gets a GPU if the cluster has any, and a share of the CPUs left over.
    """
    each = int(any(node.get("GPU") for node in nodes)) if gpus is None else gpus

    def room(cpus: int) -> int:
        needs = {"CPU": cpus, "GPU": each}
        return sum(
            int(min(node.get(name, 0) // need for name, need in needs.items() if need))
            for node in nodes
        )

    workers = min(wanted, room(threads or 1))
    if not workers:
        raise BridgingError(
            f"no node of the Ray cluster has what one worker needs (CPUs: {threads or 1}, "
            f"GPUs: {each}): add one, or ask for less"
        )
    threads = threads or max(n for n in range(1, _MOST_THREADS + 1) if room(n) >= workers)
    return Allotment(workers, threads, each)
