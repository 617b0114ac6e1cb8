"""Reading, checking and rewriting an AllenNLP `model.tar.gz`, without AllenNLP."""

import gzip
import io
import json
import pickle
import tarfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path, PurePath
from typing import Any, NamedTuple

import torch
from torch import Tensor

from bridging_plugin import registry
from bridging_plugin.core.files import write_whole
from bridging_plugin.core.settings import Labels, merged
from bridging_plugin.errors import BridgingError
from bridging_plugin.network.migrations import migrate, migrate_config

STATUS_NAMESPACE = "status_labels"
LINK_TYPE_NAMESPACE = "link_type_labels"
ENTITY_TYPE_NAMESPACE = "entity_type_labels"
# The vocabulary's namespace for each field of `Labels`.
NAMESPACES = (STATUS_NAMESPACE, LINK_TYPE_NAMESPACE, ENTITY_TYPE_NAMESPACE)
CONFIG = "config.json"
MAX_BYTES = 8 * 2**30
_MOST_PADDING = 2**24
_UNREADABLE = (tarfile.TarError, zlib.error, OSError, EOFError, RuntimeError)
_DAMAGE = (*_UNREADABLE, ValueError, KeyError, TypeError)


class Archive(NamedTuple):
    config: dict[str, Any]
    labels: Labels
    weights: dict[str, Tensor]


def read_archive(path: Path) -> Archive:
    """In the current version, whichever it was stored in. Nothing is extracted to disk."""
    config, members = read_members(path)
    with explaining_damage(path):
        weights = torch.load(io.BytesIO(members["weights.th"]), "cpu", weights_only=True)
        if not isinstance(config["model"], dict) or not isinstance(weights, dict):
            raise ValueError("it holds no model")
        files = (members.get(f"vocabulary/{name}.txt", b"") for name in NAMESPACES)
        # Only a line feed ends a label, and AllenNLP writes one inside a label as @@NEWLINE@@.
        lines = (file.decode().split("\n")[:-1] for file in files)
        labels = ([line.replace("@@NEWLINE@@", "\n") for line in own] for own in lines)
        return Archive(migrate_config(config), Labels(*labels), migrate(weights))


def rewrite_archive(source: Path, target: Path, **changes: Any) -> None:
    """Store a model in the current version, with `changes` to the keys of its `model` block.

    For example, `rewrite_archive(path, path, decoding={"threshold": 0.15})`. The weights stay.
    """
    config, members = read_members(source)
    block = merged(migrate_config(config)["model"], changes)
    settings = registry.models.get(block["type"]).Settings
    settings.parse(block)  # A misspelt key is refused before anything is written.
    write_members(target, config | {"model": settings.completed(block)}, members)


def read_members(path: Path) -> tuple[dict[str, Any], dict[str, bytes]]:
    """The config as it is stored, and the other files by name, all safe to write in a folder."""
    if not path.is_file():
        raise BridgingError(
            f"{path}: no such archive. Name fast, best, or a model.tar.gz from `allennlp train`"
        )
    members, size = {}, 0
    with (
        explaining_damage(path),
        gzip.open(path) as unzipped,
        tarfile.open(fileobj=unzipped, mode="r|") as archive,
    ):
        for member in archive:
            if leaves_folder(member.name) or not (member.isfile() or member.isdir()):
                raise BridgingError(
                    f"{path}: refused, because its member {member.name!r} is a link or lies "
                    "outside the archive"
                )
            if (size := size + member.size) > MAX_BYTES:
                raise BridgingError(f"{path}: refused, because it unpacks to more than 8 GiB")
            if stream := archive.extractfile(member):
                members[PurePath(member.name).as_posix()] = stream.read()
        # gzip checks its checksum only at the very end, past the padding of the last member.
        if len(unzipped.read(_MOST_PADDING)) == _MOST_PADDING:
            raise ValueError("it goes on after its last file")
        return json.loads(members.pop(CONFIG)), members


def write_members(path: Path, config: dict[str, Any], members: Mapping[str, bytes]) -> None:
    """The archive names no file's owner. One that is at `path` is replaced whole or not at all."""
    with tarfile.open(fileobj=(stream := io.BytesIO()), mode="w:gz") as archive:
        for name, content in {CONFIG: json.dumps(config, indent=2).encode(), **members}.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content))
    write_whole(path, stream.getvalue())


def leaves_folder(name: str) -> bool:
    path = PurePath(name)
    return bool(path.anchor) or ".." in path.parts or name.startswith("~")


@contextmanager
def explaining_damage(name: object, errors: Any = _DAMAGE) -> Iterator[None]:
    """Turn what reading a bad archive raises into one message, with the remedy."""
    try:
        yield
    except BridgingError:
        raise
    except pickle.UnpicklingError:
        raise BridgingError(f"{name}: refused, because its weights hold pickled objects") from None
    except errors as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else str(error).split("\n")[0]
        raise BridgingError(
            f"{name}: damaged, or not a model archive ({cause}). "
            "Copy it again, or make it again with `allennlp train`"
        ) from None
