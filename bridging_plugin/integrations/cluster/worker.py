"""What runs in each Ray Data worker: one model, and shard after shard."""

import hashlib
import pickle
import warnings
import zlib
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import torch

from bridging_plugin.errors import BridgingError, BridgingWarning
from bridging_plugin.integrations.cluster.connection import summary
from bridging_plugin.integrations.cluster.shards import Shard
from bridging_plugin.registry import include_package
from bridging_plugin.resolver import Resolver, archive_path
from bridging_plugin.review.reviewer import Reviewer
from bridging_plugin.review.revision import Outcome
from bridging_plugin.version import VERSION

COLUMN = "packed"
"""A dataset's only column. Going in, a row is a packed `Shard`; coming out, a packed `Reply`."""


@dataclass(frozen=True)
class Request:
    """The arguments of `Resolver.load` and `Resolver.pipe`."""

    model: str | None
    encoder: str | None
    device: str | None
    threshold: float | None
    gold_mentions: bool
    precision: str | None = None
    packages: tuple[str, ...] = ()
    """Those of `--include-package`, which each worker imports too."""
    alternatives: int = 0
    reviewer: Reviewer | None = None
    """Each worker takes the key from its own environment, since Ray logs what is passed on."""

    def settings(self) -> dict[str, Any]:
        """All that shapes the results. An encoder's copy is checked against the model's own."""
        path = archive_path(self.model)
        try:
            with path.open("rb") as archive:
                digest = hashlib.file_digest(archive, "sha256").hexdigest()
        except OSError as error:
            raise BridgingError(
                f"{path}: {error.strerror}. Every node needs the model at this path"
            ) from None
        return {
            "version": VERSION,
            "model": digest,
            "threshold": self.threshold,
            "precision": self.precision,
            "alternatives": self.alternatives or None,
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
        return Resolver.load(
            request.model,
            encoder=request.encoder,
            device=request.device,
            threshold=request.threshold,
            precision=request.precision,
            alternatives=request.alternatives,
            reviewer=request.reviewer,
        )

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
