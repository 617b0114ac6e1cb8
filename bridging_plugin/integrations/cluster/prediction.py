"""Prediction on Ray Data: this process reads and writes, and a pool of workers annotates.

Ray holds the shards that wait, on disk once its memory is full. It hands them out, replaces a
worker that dies, and gives that worker's shard out again.
"""

import hashlib
import logging
import pickle
import sys
import warnings
import zlib
from collections import Counter
from collections.abc import Generator, Iterable
from contextlib import closing
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import torch
from tqdm import tqdm

from bridging_plugin.core.arguments import LOAD_OPTIONS
from bridging_plugin.core.document import Document
from bridging_plugin.core.files import user_path
from bridging_plugin.errors import BridgingError, BridgingWarning, warn
from bridging_plugin.integrations.cluster.connection import allot, connect, live_nodes, summary
from bridging_plugin.integrations.cluster.shards import Shard, ShardFolder, cut
from bridging_plugin.network.archive import read_archive
from bridging_plugin.registry import include_package
from bridging_plugin.resolver import Resolver, archive_path
from bridging_plugin.review.reviewer import Reviewer, unanswered
from bridging_plugin.review.revision import Outcome
from bridging_plugin.version import VERSION

COLUMN = "packed"
"""A dataset's only column. Going in, a row is a packed `Shard`; coming out, a packed `Reply`."""

# Ray retries for ever a shard that kills every worker, until its limit on time without progress.
# That limit must leave the longest shard time to finish on a slow worker.
_SLOWEST_TOKENS_PER_SECOND = 50


@dataclass(frozen=True)
class Request:
    options: dict[str, Any]
    """The arguments of `Resolver.load`, all but the reviewer."""
    gold_mentions: bool = False
    packages: tuple[str, ...] = ()
    """Those of `--include-package`, which each worker imports too."""
    reviewer: Reviewer | None = None
    """Each worker takes the key from its own environment, since Ray logs what is passed on."""

    def settings(self) -> dict[str, Any]:
        """All that shapes the results."""
        path = archive_path(self.options.get("model"))
        try:
            with path.open("rb") as archive:
                digest = hashlib.file_digest(archive, "sha256").hexdigest()
        except OSError as error:
            raise BridgingError(
                f"{path}: {error.strerror}. Every node needs the model at this path"
            ) from None
        return {
            **{
                name: self.options.get(name) for name, o in LOAD_OPTIONS.items() if o.shapes_results
            },
            "version": VERSION,
            "model": digest,
            "gold mentions": self.gold_mentions,
            "review": self.reviewer and repr(self.reviewer),
        }


class Reply(NamedTuple):
    """An error travels as a value, because Ray would wrap it in tracebacks."""

    result: Shard | BridgingError
    warnings: list[str]
    outcomes: Counter[Outcome]
    """Of the shard's review."""


def pack(value: Shard | Reply) -> bytes:
    return zlib.compress(pickle.dumps(value), level=1)


def unpack(packed: bytes) -> Any:
    return pickle.loads(zlib.decompress(packed))


class Worker:
    """`settings` are the request's on the command's machine, which this one must agree with."""

    def __init__(self, request: Request, settings: dict[str, Any], threads: int) -> None:
        self._request = request
        self._settings = settings
        torch.set_num_threads(threads)

    def __call__(self, batch: dict[str, Any]) -> dict[str, list[bytes]]:
        return {COLUMN: [pack(self._reply(unpack(packed))) for packed in batch[COLUMN]]}

    @cached_property
    def _resolver(self) -> Resolver:
        request = self._request
        if request.settings() != self._settings:
            raise BridgingError(
                "a node of the Ray cluster has another model or version of bridging_plugin than "
                "this machine: install the same on all"
            )
        for package in request.packages:
            include_package(package)
        return Resolver.load(**request.options, reviewer=request.reviewer)

    def _reply(self, shard: Shard) -> Reply:
        result: Shard | BridgingError
        outcomes = Counter[Outcome]()
        if self._request.reviewer:
            self._request.reviewer.outcomes = outcomes
        with warnings.catch_warnings(record=True, action="ignore") as caught:
            warnings.simplefilter("always", BridgingWarning)
            try:
                gold_mentions = self._request.gold_mentions
                annotated = self._resolver.pipe(shard.documents, gold_mentions=gold_mentions)
                result = Shard(shard.number, list(annotated))
            except BridgingError as error:
                result = error
            except Exception as error:  # Such as a GPU that is out of memory.
                result = BridgingError(
                    f"{shard.start}: a worker failed on the shard that starts here "
                    f"({summary(error)})"
                )
        return Reply(result, [str(warning.message) for warning in caught or ()], outcomes)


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
    if request.options.get("device", "").startswith("cuda:"):
        raise BridgingError("Ray gives each worker its GPU: with --ray, say --device cuda or cpu")
    read_archive(archive_path(request.options.get("model")))  # Say now if it is bad.
    request = replace(request, options=_for_any_folder(request.options))
    settings = request.settings()
    output = ShardFolder(folder, format, settings, options)
    with output.claimed():
        unfinished = output.unfinished(cut(documents))
        first = next(unfinished, None)
        if first is None:
            return
        replies = _annotate(chain([first], unfinished), request, settings, jobs, threads)
        with connect(address), closing(replies):
            for reply in replies:
                for message in reply.warnings:
                    warn(message)
                if isinstance(reply.result, BridgingError):
                    raise reply.result
                output.write(reply.result, provisional=unanswered(reply.outcomes) > 0)
                if request.reviewer:
                    request.reviewer.outcomes.update(reply.outcomes)


def _for_any_folder(options: dict[str, Any]) -> dict[str, Any]:
    """With absolute paths, because a worker has a working folder of its own."""
    options, model, encoder = dict(options), options.get("model"), options.get("encoder")
    if model is not None and archive_path(model) == user_path(model):
        options["model"] = str(archive_path(model).absolute())
    if encoder is not None and user_path(encoder).exists():
        options["encoder"] = str(user_path(encoder).absolute())
    return options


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
    device = request.options.get("device")
    gpus = None if device is None else int(device == "cuda")
    allot(nodes, 1, threads, gpus)  # If no worker fits, say so before reading everything.
    hidden = not sys.stderr.isatty()
    blocks: list[Any] = []
    longest = 0
    for shard in tqdm(shards, "reading", unit=" shards", disable=hidden, leave=False):
        blocks.append(ray.put(pyarrow.table({COLUMN: [pack(shard)]})))
        longest = max(longest, sum(len(document.tokens) for document in shard.documents))

    pool = allot(nodes, min(len(blocks), jobs or len(blocks)), threads, gpus)
    request = replace(request, options={"device": "cuda" if pool.gpus else "cpu"} | request.options)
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
