"""A model that can follow its pipeline to disk and to other processes."""

import os
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import torch

from bridging_plugin.errors import BridgingError
from bridging_plugin.resolver import Resolver, archive_path


class PortableModel:
    """An archive's bytes, and the `Resolver` that is made from them on first use.

    A missing archive is no error until it is needed: `spacy.load` builds a component from its
    old config, whose path may be gone, and only then hands it the saved copy.
    """

    def __init__(self, model: str | None, **options: Any) -> None:
        path = archive_path(model)
        self._options = options
        self._origin = str(path)
        self._archive: bytes | None = None
        self._resolver: Resolver | None = None
        self._process = os.getpid()
        with suppress(OSError):
            self._archive = path.read_bytes()

    def __getstate__(self) -> dict[str, Any]:
        """A spawned worker loads the encoder itself, rather than have it sent down a pipe."""
        return vars(self) | {"_resolver": None}

    @property
    def archive(self) -> bytes:
        if self._archive is None:
            raise BridgingError(
                f"{self._origin}: cannot read this archive. "
                "Set `model` to fast, best, or the model.tar.gz that `allennlp train` wrote"
            )
        return self._archive

    def replace(self, archive: bytes, origin: str) -> None:
        """Use another archive. Errors name it as `origin`."""
        self._archive, self._origin, self._resolver = archive, origin, None

    def resolver(self) -> Resolver:
        if os.getpid() != self._process:
            # A forked worker inherits OpenMP's thread pool without its threads, and would wait
            # for them for ever. Spawned workers would each try to use every core.
            torch.set_num_threads(1)
        if self._resolver is None:
            self._resolver = self._load()
        return self._resolver

    def _load(self) -> Resolver:
        with TemporaryDirectory() as folder:
            copy = Path(folder, "model.tar.gz")
            copy.write_bytes(self.archive)
            try:
                resolver = Resolver.load(copy, **self._options)
                resolver("Rain")  # This loads the encoder, so no document is blamed for its lack.
                return resolver
            except BridgingError as error:
                message = str(error).replace(str(copy), self._origin)
                raise BridgingError(message) from error.__cause__
