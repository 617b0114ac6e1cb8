"""Where the package keeps files between runs, and how it writes them whole."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from platformdirs import user_cache_path


def cache_folder(name: str) -> Path:
    """A folder under `$BRIDGING_CACHE`, or else under the user's cache, made if need be."""
    folder = Path(os.environ.get("BRIDGING_CACHE") or user_cache_path("bridging_plugin")) / name
    folder.mkdir(parents=True, exist_ok=True)
    return folder


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A hidden name beside `path`. Its file takes that place, unless the block fails."""
    draft = path.with_name(f".{path.name[:40]}.{uuid.uuid4().hex}.partial")
    try:
        yield draft
        draft.replace(path)
    finally:
        with suppress(OSError):
            draft.unlink()


def write_whole(path: Path, content: bytes) -> None:
    """Parallel runs may write the same entry; each appears whole or not at all."""
    with replacing(path) as draft:
        draft.write_bytes(content)
