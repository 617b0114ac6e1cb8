"""A model that can follow its pipeline to disk and to other processes."""

import inspect
import os
import re
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from urllib.parse import parse_qs, urlsplit

import torch

from bridging_plugin.errors import BridgingError
from bridging_plugin.resolver import Resolver, archive_path
from bridging_plugin.review.endpoint import KEY_VARIABLE
from bridging_plugin.review.reviewer import Reviewer

_SECRET = re.compile(r"key|token|secret|passw|auth|^sig|^code$", re.IGNORECASE)


def make_reviewer(settings: Any) -> Reviewer:
    """From the config's `review`. spaCy saves the config, so it may hold no key."""
    known = inspect.signature(Reviewer).parameters.keys() - {"key"}
    if not isinstance(settings, dict) or not {"url", "model"} <= settings.keys():
        raise BridgingError('`review` needs both an address and a model: {"url": …, "model": …}')
    url = urlsplit(str(settings["url"]))
    if "key" in settings or "@" in url.netloc or any(map(_SECRET.search, parse_qs(url.query))):
        raise BridgingError(
            f"`review` holds a key, which spaCy would save: put it in {KEY_VARIABLE}"
        )
    if unknown := settings.keys() - known:
        raise BridgingError(f"`review` has no {min(unknown)!r}; it has {', '.join(sorted(known))}")
    return Reviewer(**settings)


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
                return Resolver.load(copy, **self._options)
            except BridgingError as error:
                message = str(error).replace(str(copy), self._origin)
                raise BridgingError(message) from error.__cause__
