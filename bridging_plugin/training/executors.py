"""Where planned runs are carried out: on this machine, or as tasks on a Ray cluster."""

from __future__ import annotations

import logging
import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING, Any

from allennlp.common.plugins import import_plugins

from bridging_plugin.integrations.cluster.connection import allot, connect, live_nodes, summary
from bridging_plugin.patches.commands import include_package, included_packages
from bridging_plugin.training import runs

if TYPE_CHECKING:
    from bridging_plugin.training.experiments import Config, Run

logger = logging.getLogger(__name__)

_SECONDS_TO_STOP = 10


def execute(planned: Sequence[Run], address: str | None, jobs: int | None) -> None:
    """Do what is not done yet, `jobs` runs at a time. A run that fails gets its `error`.

    It works on the Ray cluster at `address`, if there is one.
    """
    if address is None:
        _execute_here(planned, jobs or 1)
    else:
        with connect(address):
            _execute_on_ray(planned, jobs)


def _execute_here(planned: Sequence[Run], jobs: int) -> None:
    threads = max(1, (os.cpu_count() or 1) // jobs) if jobs > 1 else None

    def execute_one(run: Run) -> None:
        run.execute(threads)
        run.log_outcome()

    _log_start(planned, jobs)
    workers = ThreadPoolExecutor(jobs)
    try:
        list(workers.map(execute_one, planned))
    finally:
        workers.shutdown(wait=False, cancel_futures=True)
        runs.stop_all()


def _execute_on_ray(planned: Sequence[Run], jobs: int | None) -> None:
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
        run.log_outcome()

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


def _log_start(planned: Sequence[Run], at_a_time: int) -> None:
    logger.info("%d runs, %d at a time; each logs beside its folder", len(planned), at_a_time)
