"""Prediction on Ray Data: this process reads and writes, and a pool of workers annotates.

Ray holds the shards that wait, on disk once its memory is full. It hands them out, replaces a
worker that dies, and gives that worker's shard out again.
"""

import logging
import sys
from collections.abc import Generator, Iterable
from contextlib import closing
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

from tqdm import tqdm

from bridging_plugin.core.document import Document
from bridging_plugin.core.files import user_path
from bridging_plugin.errors import BridgingError, each_warning_once, warn
from bridging_plugin.integrations.cluster.connection import connect
from bridging_plugin.integrations.cluster.resources import allot, live_nodes
from bridging_plugin.integrations.cluster.shards import Shard, ShardFolder, cut
from bridging_plugin.integrations.cluster.worker import COLUMN, Reply, Request, Worker, pack, unpack
from bridging_plugin.network.archive import read_archive
from bridging_plugin.resolver import archive_path
from bridging_plugin.review.reviewer import unanswered

# Ray retries for ever a shard that kills every worker, until its limit on time without progress.
# That limit must leave the longest shard time to finish on a slow worker.
_SLOWEST_TOKENS_PER_SECOND = 50


def predict_shards(
    documents: Iterable[Document],
    folder: Path,
    format: str,
    request: Request,
    *,
    address: str,
    jobs: int | None = None,
    threads: int | None = None,
    options: dict[str, Any] | None = None,
) -> None:
    """Write the shards that `folder` lacks. Every document is read before any is annotated.

    Args:
        jobs: At most this many workers; by default as many as the cluster holds.
        threads: CPUs for each worker; by default its share of them.
        options: Those of the format's writer.
    """
    if (request.device or "").startswith("cuda:"):
        raise BridgingError("Ray gives each worker its GPU: with --ray, say --device cuda or cpu")
    read_archive(archive_path(request.model))  # A bad archive is an error before any slow work.
    request = _for_any_folder(request)
    settings = request.settings()
    output = ShardFolder(folder, format, settings, options)
    with output.claimed():
        unfinished = output.unfinished(cut(documents))
        first = next(unfinished, None)
        if first is None:
            return
        replies = _annotate(chain([first], unfinished), request, settings, jobs, threads)
        with connect(address), each_warning_once(), closing(replies):
            for reply in replies:
                for message in reply.warnings:
                    warn(message)
                if isinstance(reply.result, BridgingError):
                    raise reply.result
                output.write(reply.result, provisional=unanswered(reply.outcomes) > 0)
                if request.reviewer:
                    request.reviewer.outcomes.update(reply.outcomes)


def _for_any_folder(request: Request) -> Request:
    """With absolute paths, because a worker has a working folder of its own."""
    model, encoder = request.model, request.encoder
    if model is not None and archive_path(model) == user_path(model):
        model = str(archive_path(model).absolute())
    if encoder is not None and user_path(encoder).exists():
        encoder = str(user_path(encoder).absolute())
    return replace(request, model=model, encoder=encoder)


def _annotate(
    shards: Iterable[Shard],
    request: Request,
    settings: dict[str, Any],
    jobs: int | None,
    threads: int | None,
) -> Generator[Reply, None, None]:
    """A reply for each shard, as they finish."""
    import pyarrow
    import ray.data

    nodes = live_nodes()
    gpus = None if request.device is None else int(request.device == "cuda")
    allot(nodes, 1, threads, gpus)  # If no worker fits, say so before reading everything.
    hidden = not sys.stderr.isatty()
    blocks: list[Any] = []
    longest = 0
    for shard in tqdm(shards, "reading", unit=" shards", disable=hidden, leave=False):
        blocks.append(ray.put(pyarrow.table({COLUMN: [pack(shard)]})))
        longest = max(longest, sum(len(document.tokens) for document in shard.documents))

    pool = allot(nodes, min(len(blocks), jobs or len(blocks)), threads, gpus)
    request = replace(request, device=request.device or ("cuda" if pool.gpus else "cpu"))
    _configure_ray_data(longest / _SLOWEST_TOKENS_PER_SECOND)
    replies = ray.data.from_arrow_refs(blocks).map_batches(
        Worker,
        fn_constructor_args=(request, settings, pool.threads),
        batch_size=1,
        compute=ray.data.ActorPoolStrategy(size=pool.workers, max_tasks_in_flight_per_actor=1),
        num_cpus=pool.threads,
        num_gpus=pool.gpus,
    )
    batches = replies.iter_batches(batch_size=None, prefetch_batches=0)
    rows = chain.from_iterable(batch[COLUMN] for batch in batches)
    yield from map(unpack, tqdm(rows, total=len(blocks), unit=" shards", disable=hidden))


def _configure_ray_data(seconds_for_a_shard: float) -> None:
    import ray.data

    context = ray.data.DataContext.get_current()
    context.enable_progress_bars = False
    if 0 < context.execution_no_progress_timeout_s < seconds_for_a_shard:
        context.execution_no_progress_timeout_s = seconds_for_a_shard
    for handler in logging.getLogger("ray.data").handlers:
        if isinstance(handler, logging.StreamHandler):  # The others write Ray's log files.
            handler.setLevel(logging.CRITICAL)
