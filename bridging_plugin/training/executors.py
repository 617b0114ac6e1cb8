"""Where planned runs are carried out: on this machine, or as tasks on a Ray cluster."""

from __future__ import annotations

import logging
import os
import re
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from allennlp.common.plugins import import_plugins
from tqdm import tqdm

from bridging_plugin.integrations.cluster.connection import allot, connect, live_nodes, summary
from bridging_plugin.patches.commands import include_package, included_packages
from bridging_plugin.patches.console import SECONDS_BETWEEN_LINES
from bridging_plugin.training import runs

if TYPE_CHECKING:
    from bridging_plugin.training.experiments import Config, Run

logger = logging.getLogger(__name__)

_SECONDS_TO_STOP = 10
_LOG_TAIL = 2000
# In a line of a log: its time, level and logger, and a bar's drawing and losses.
_CLUTTER = re.compile(r"^\d[-\d:, ]+(?:[A-Z]+ - \S+ - )?|\|[^|]*\|(?= \d+/)|(?<=\]) .*")


def execute(planned: Sequence[Run], address: str | None, jobs: int | None) -> None:
    """Do what is not done yet, `jobs` runs at a time. A run that fails gets its `error`.

    It works on the Ray cluster at `address`, if there is one.
    """
    with _showing_progress(planned) as report:
        if address is None:
            _execute_here(planned, jobs or 1, report)
        else:
            with connect(address):
                _execute_on_ray(planned, jobs, report)


def cores() -> int:
    """Those that this process may use, which in a cluster's job are not all the machine's."""
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def threads_for(jobs: int) -> int | None:
    return max(1, cores() // jobs) if jobs > 1 else None


def _execute_here(planned: Sequence[Run], jobs: int, report: Callable[[Run], None]) -> None:
    def execute_one(run: Run) -> None:
        run.execute(threads_for(jobs))
        report(run)

    _log_start(planned, jobs)
    workers = ThreadPoolExecutor(jobs)
    try:
        list(workers.map(execute_one, planned))
    finally:
        workers.shutdown(wait=False, cancel_futures=True)
        runs.stop_all()


def _execute_on_ray(
    planned: Sequence[Run], jobs: int | None, report: Callable[[Run], None]
) -> None:
    """If a worker dies, Ray starts its run again, which goes on from the last checkpoint."""
    import ray

    nodes, limit = live_nodes(), min(len(planned), jobs or len(planned))
    pools = [allot(nodes, limit, gpus=_gpus_asked_for(run.config)) for run in planned]
    _log_start(planned, max(pool.workers for pool in pools))
    task = ray.remote(_execute_in_worker)
    submitted: dict[Any, Run] = {}

    def collect_one() -> None:
        (finished,), _ = ray.wait(list(submitted))
        run = submitted.pop(finished)
        try:
            run.error = ray.get(finished)
        except ray.exceptions.RayError as error:
            run.error = f"the Ray task for {run.folder} failed ({summary(error)})"
        report(run)

    try:
        for run, pool in zip(planned, pools, strict=True):
            if len(submitted) == limit:
                collect_one()
            run.folder.parent.mkdir(parents=True, exist_ok=True)
            sized = task.options(num_cpus=pool.threads, num_gpus=pool.gpus)
            submitted[sized.remote(run, Path.cwd(), pool.threads, included_packages)] = run
        while submitted:
            collect_one()
    finally:
        # A cancelled task stops its training process, which would outlive a worker that is killed.
        for unfinished in submitted:
            ray.cancel(unfinished)
        if submitted:
            ray.wait(list(submitted), num_returns=len(submitted), timeout=_SECONDS_TO_STOP)


def _execute_in_worker(
    run: Run, working_folder: Path, threads: int, packages: list[str]
) -> str | None:
    for folder in (working_folder, working_folder / run.folder.parent):
        if not folder.is_dir():
            return f"a node of the Ray cluster has no {folder}: share it between all nodes"
    os.chdir(working_folder)  # The config's paths may be relative to it.
    import_plugins()
    for name in packages:
        include_package(name)
    run.execute(threads)
    return run.error


def _gpus_asked_for(config: Config) -> int | None:
    """`None` where the config leaves it to AllenNLP, which takes a GPU if there is one."""
    if "distributed" in config:
        return sum(device >= 0 for device in config["distributed"].get("cuda_devices", ()))
    device = config["trainer"].get("cuda_device")
    return None if device is None else int(device != -1)


@contextmanager
def _showing_progress(planned: Sequence[Run]) -> Iterator[Callable[[Run], None]]:
    """Show how far the runs are, from their logs. It yields what to call as each one ends."""
    waiting, start = {run.folder: run.log for run in planned}, time.time()
    bar = tqdm(
        total=len(planned),
        bar_format="{n_fmt}/{total_fmt} runs [{elapsed}] {desc}",
        dynamic_ncols=True,
        leave=False,
        disable=None,
    )
    stop = threading.Event()

    def watch() -> None:
        while not stop.wait(SECONDS_BETWEEN_LINES if bar.disable else 1):
            lines = {folder: _last_line(log, start) for folder, log in waiting.copy().items()}
            shown = [f"{own.parent.name}/{own.name}: {line}" for own, line in lines.items() if line]
            if not bar.disable:
                bar.set_description_str("; ".join(shown))
            elif shown:
                logger.info("%s", "; ".join(shown))

    def report(run: Run) -> None:
        with bar.external_write_mode(sys.stderr):
            del waiting[run.folder]
            if run.error is None:
                done = len(planned) - len(waiting)
                logger.info("Finished %s (%d of %d)", run.folder, done, len(planned))
            else:
                logger.error("Failed: %s", run.error)
        bar.update()

    (watcher := threading.Thread(target=watch, daemon=True)).start()
    try:
        yield report
    finally:
        stop.set()
        watcher.join()
        bar.close()


def _last_line(log: Path, since: float) -> str:
    """A log that has not changed `since` then has none."""
    with suppress(OSError), log.open("rb") as stream:
        if (status := log.stat()).st_mtime >= since:
            stream.seek(max(0, status.st_size - _LOG_TAIL))
            lines = stream.read().decode(errors="replace").strip().splitlines()
            return _CLUTTER.sub("", lines[-1]) if lines else "Starting"
    return ""


def _log_start(planned: Sequence[Run], at_a_time: int) -> None:
    logger.info("Runs: %d, and %d at a time; each logs beside its folder", len(planned), at_a_time)
