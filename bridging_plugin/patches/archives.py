"""Archives that are safe to open, and that hold nothing of the machine that made them."""

import gzip
import io
import json
import pickle
import tarfile
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePath
from shutil import rmtree
from typing import Any

from allennlp.common.checks import ConfigurationError
from allennlp.models import Model, archival

_archive_model = archival.archive_model
_load_model = archival._load_model
_load_readers = archival._load_dataset_readers

FITTED = "fitted.json"
"""In a run's folder: settings that the run fitted or found in its data, for the archive's model."""

_REMEDY = "Copy it again, or make it again with `allennlp train`"


def patch() -> None:
    archival.extracted_archive = _extracted_archive
    archival._load_model = _load_model_or_explain
    archival._load_dataset_readers = _load_todays_readers
    archival.archive_model = _portable_archive


@contextmanager
def _extracted_archive(path: str, cleanup: bool = True) -> Iterator[str]:
    """AllenNLP's own uses a bare `extractall`, which writes a `../` member outside its folder."""
    folder = tempfile.mkdtemp()
    try:
        with gzip.open(path) as unzipped, tarfile.open(fileobj=unzipped, mode="r|") as archive:
            for member in archive:
                if _leaves_folder(member.name) or not (member.isfile() or member.isdir()):
                    raise tarfile.TarError(f"{member.name!r} is a link or lies outside it")
                archive.extract(member, folder, filter="data")
            while unzipped.read(2**20):  # gzip checks its checksum only at the very end.
                pass
        json.loads(Path(folder, archival.CONFIG_NAME).read_bytes())
    except (tarfile.TarError, zlib.error, EOFError, OSError, ValueError) as error:
        rmtree(folder)
        raise ConfigurationError(
            f"{path}: refused, because it is damaged or unsafe ({error}). {_REMEDY}"
        ) from error
    try:
        yield folder
    finally:
        if cleanup:
            rmtree(folder, ignore_errors=True)


def _load_todays_readers(config: Any, serialization_dir: str) -> Any:
    """An archive opens only if its readers can be built, though their keys may have changed."""
    model_class = _model_class(config.get("model"))
    if hasattr(model_class, "opened_config"):
        config = model_class.opened_config(config)
    return _load_readers(config, serialization_dir)


def _model_class(block: Any) -> Any:
    return Model.resolve_class_name(block if isinstance(block, str) else block["type"])[0]


def _load_model_or_explain(*arguments: Any) -> Model:
    try:
        return _load_model(*arguments)
    except pickle.UnpicklingError as error:
        raise ConfigurationError("refused, because the weights hold pickled objects") from error
    except (RuntimeError, EOFError, OSError) as error:
        cause = str(error).partition("\n")[0]
        raise ConfigurationError(f"the archive is damaged ({cause}). {_REMEDY}") from error


def _portable_archive(serialization_dir: str, *arguments: Any, **options: Any) -> str:
    """Archive as AllenNLP does; then, for our models, take out local paths and file owners.

    The run's own `config.json` keeps its paths, which `--recover` compares.
    """
    path = Path(_archive_model(serialization_dir, *arguments, **options))
    draft = path.with_suffix(".part")
    with tarfile.open(path) as source:
        config = json.loads(_content(source, archival.CONFIG_NAME))
        block = config["model"]
        model_class = _model_class(block)
        if not hasattr(model_class, "archived_block"):
            return str(path)
        block = model_class.archived_block(block)
        if (fitted := Path(serialization_dir, FITTED)).exists():
            for key, values in json.loads(fitted.read_bytes()).items():
                block[key] = (block.get(key) or {}) | values if isinstance(values, dict) else values
        config = _without_paths({**config, "model": block})
        with tarfile.open(draft, "w:gz") as target:
            for member in source:
                if member.isfile() and not member.name.endswith(".lock"):
                    content = _content(source, member.name)
                    if member.name == archival.CONFIG_NAME:
                        content = json.dumps(config, indent=2).encode()
                    entry = tarfile.TarInfo(member.name)
                    entry.size = len(content)
                    target.addfile(entry, io.BytesIO(content))
    return str(draft.replace(path))


def _content(archive: tarfile.TarFile, name: str) -> bytes:
    stream = archive.extractfile(name)
    return stream.read() if stream else b""


def _without_paths(value: Any) -> Any:
    if isinstance(value, dict):
        return {k: _without_paths(item) for k, item in value.items() if not _leaves_folder(item)}
    if isinstance(value, list):
        return [_without_paths(item) for item in value if not _leaves_folder(item)]
    return value


def _leaves_folder(value: Any) -> bool:
    if not isinstance(value, str):
        return False
    path = PurePath(value)
    return path.is_absolute() or ".." in path.parts or value.startswith("~")
