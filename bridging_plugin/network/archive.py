"""Reading an AllenNLP `model.tar.gz` without AllenNLP. Nothing is extracted to disk."""

import gzip
import io
import json
import pickle
import tarfile
import zlib
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

import torch
from torch import Tensor

from bridging_plugin.core.settings import Labels
from bridging_plugin.errors import BridgingError
from bridging_plugin.network.migrations import migrate, migrate_config

STATUS_NAMESPACE = "status_labels"
LINK_TYPE_NAMESPACE = "link_type_labels"
ENTITY_TYPE_NAMESPACE = "entity_type_labels"
# The vocabulary's namespace for each field of `Labels`.
NAMESPACES = (STATUS_NAMESPACE, LINK_TYPE_NAMESPACE, ENTITY_TYPE_NAMESPACE)
MAX_BYTES = 8 * 2**30
_MOST_PADDING = 2**24


class Archive(NamedTuple):
    config: dict[str, Any]
    labels: Labels
    weights: dict[str, Tensor]


def read_archive(path: Path) -> Archive:
    if not path.is_file():
        raise BridgingError(
            f"{path}: no such archive. Name fast, best, or a model.tar.gz from `allennlp train`"
        )
    try:
        members = _members(path)
        config = json.loads(members["config.json"])
        weights = torch.load(io.BytesIO(members["weights.th"]), "cpu", weights_only=True)
        if not isinstance(config["model"], dict) or not isinstance(weights, dict):
            raise ValueError("it holds no model")
        files = (members.get(f"vocabulary/{name}.txt", b"") for name in NAMESPACES)
        # Only a line feed ends a label, and AllenNLP writes one inside a label as @@NEWLINE@@.
        lines = (file.decode().split("\n")[:-1] for file in files)
        labels = ([line.replace("@@NEWLINE@@", "\n") for line in own] for own in lines)
        return Archive(migrate_config(config), Labels(*labels), migrate(weights))
    except pickle.UnpicklingError:
        raise BridgingError(f"{path}: refused, because its weights hold pickled objects") from None
    except (tarfile.TarError, zlib.error, OSError, EOFError, RuntimeError, ValueError) as error:
        cause = str(error).partition("\n")[0]
    except (KeyError, TypeError) as error:
        cause = f"it lacks {error}"
    raise BridgingError(
        f"{path}: damaged, or not a model archive ({cause}). "
        "Copy it again, or make it again with `allennlp train`"
    )


def _members(path: Path) -> dict[str, bytes]:
    members, size = {}, 0
    with gzip.open(path) as unzipped, tarfile.open(fileobj=unzipped, mode="r|") as archive:
        for member in archive:
            name = PurePosixPath(member.name)
            if name.is_absolute() or ".." in name.parts or not (member.isfile() or member.isdir()):
                raise BridgingError(
                    f"{path}: refused, because its member {member.name!r} is a link or lies "
                    "outside the archive"
                )
            if (size := size + member.size) > MAX_BYTES:
                raise BridgingError(f"{path}: refused, because it unpacks to more than 8 GiB")
            if stream := archive.extractfile(member):
                members[str(name)] = stream.read()
        # gzip checks its checksum only at the very end, past the padding of the last member.
        if len(unzipped.read(_MOST_PADDING)) == _MOST_PADDING:
            raise ValueError("it goes on after its last file")
    return members
