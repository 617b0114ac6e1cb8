"""A folder of results in numbered files, which a later run of the same command completes.

Only the command's own process writes here, and each shard appears whole or not at all. So a shard
that a cluster computes twice still has one file, and the workers need not see the folder.
"""

import hashlib
import io
import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain, count, islice
from pathlib import Path
from typing import Any, NamedTuple

from filelock import FileLock, Timeout

from bridging_plugin.core.document import Document
from bridging_plugin.core.files import write_whole
from bridging_plugin.errors import BridgingError
from bridging_plugin.formats import write_documents
from bridging_plugin.formats.folders import MANIFEST
from bridging_plugin.formats.jsonl import to_json
from bridging_plugin.formats.registry import describe
from bridging_plugin.resolver import batches

BATCHES_PER_SHARD = 8

# Hidden, so that the folder can be read as a corpus.
_LOCK = ".lock"


class Shard(NamedTuple):
    number: int
    documents: list[Document]

    @property
    def start(self) -> str:
        """Where its first document was read, for messages."""
        return self.documents[0].place or f"document {self.documents[0].id!r}"

    def digest(self) -> str:
        content = json.dumps([to_json(document) for document in self.documents])
        return hashlib.sha256(content.encode()).hexdigest()[:32]


def cut(documents: Iterable[Document]) -> Iterator[Shard]:
    """Shards of whole batches, so that workers batch, and therefore round, as one process does."""
    remaining = batches(iter(documents))
    for number in count():
        chosen = list(chain.from_iterable(islice(remaining, BATCHES_PER_SHARD)))
        if not chosen:
            return
        yield Shard(number, chosen)


class ShardFolder:
    """Its manifest has the `settings` that shape results, and a digest of each shard's input."""

    def __init__(
        self,
        path: Path,
        format: str,
        settings: dict[str, Any],
        options: dict[str, Any] | None = None,
    ) -> None:
        self._path = path
        self._format = format
        self._options = options or {}
        self._settings = {**settings, "output format": format, "output options": options or None}

    @contextmanager
    def claimed(self) -> Iterator[None]:
        """Make the folder if need be, and keep other runs out of it."""
        try:
            self._path.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise BridgingError(
                f"{self._path}: cannot make this folder for the shards: {error.strerror}"
            ) from None
        names = {file.name for file in self._path.iterdir()}
        if MANIFEST not in names and any(not name.startswith(".") for name in names):
            raise BridgingError(f"{self._path} holds other files: give -o a new or empty folder")
        try:
            lock = FileLock(self._path / _LOCK).acquire(blocking=False)
        except Timeout:
            raise BridgingError(f"{self._path}: another run is writing here") from None
        with lock:
            for draft in self._path.glob(".*.partial"):  # Left by a run that was killed.
                draft.unlink()
            yield

    def unfinished(self, shards: Iterable[Shard]) -> Iterator[Shard]:
        """Those without a file, or with a provisional one.

        Exhaust this before `write`: it ends by writing the manifest.
        """
        files = set(self._path.glob("part-*"))
        earlier = self._earlier_digests() if files else []
        digests = []
        for shard in shards:
            digests.append(shard.digest())
            file = self._file(shard.number)
            if file not in files:
                yield shard
            elif earlier[shard.number : shard.number + 1] == digests[-1:]:
                files.remove(file)
                if self._mark(shard.number).exists():
                    yield shard
            else:
                raise self._refusal(
                    f"other inputs ({file.name} differs, at or after {shard.start})"
                )
        if files:
            raise self._refusal(f"other inputs (these end before {min(files).name})")
        manifest = {"settings": self._settings, "shards": digests}
        write_whole(self._path / MANIFEST, json.dumps(manifest, indent=1).encode())

    def write(self, shard: Shard, *, provisional: bool = False) -> None:
        """A `provisional` shard can be read like any other, but the next run makes it again."""
        stream = io.StringIO()
        write_documents(shard.documents, stream, self._format, **self._options)
        if provisional:
            self._mark(shard.number).touch()
        write_whole(self._file(shard.number), stream.getvalue().encode())
        if not provisional:
            self._mark(shard.number).unlink(missing_ok=True)

    def _mark(self, number: int) -> Path:
        return self._path / f".provisional-{number:07}"

    def _file(self, number: int) -> Path:
        suffix = next(iter(describe(self._format).suffixes), "")
        return self._path / f"part-{number:07}{suffix}"

    def _earlier_digests(self) -> list[str]:
        try:
            manifest = json.loads((self._path / MANIFEST).read_bytes())
            settings, digests = dict(manifest["settings"]), list(manifest["shards"])
        except (ValueError, KeyError, TypeError):
            raise self._refusal(f"an unknown run ({MANIFEST} is damaged)") from None
        if changed := [key for key, value in self._settings.items() if settings.get(key) != value]:
            raise self._refusal(f"other settings ({', '.join(changed)})")
        return digests

    def _refusal(self, what: str) -> BridgingError:
        return BridgingError(f"{self._path} holds results of {what}: delete it, or use another")
