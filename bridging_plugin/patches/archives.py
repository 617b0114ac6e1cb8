"""Archives that are safe to open, and that hold nothing of the machine that made them."""

import json
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from shutil import rmtree
from typing import Any

from allennlp.common import Params
from allennlp.models import Model, archival

from bridging_plugin.core.settings import merged
from bridging_plugin.network.archive import (
    CONFIG,
    explaining_damage,
    leaves_folder,
    read_members,
    write_members,
)
from bridging_plugin.network.migrations import migrate_config

_archive_model = archival.archive_model
_load_model = archival._load_model
_load_readers = archival._load_dataset_readers

FITTED = "fitted.json"
"""In a run's folder: settings that the run fitted or found in its data, for the archive's model."""


def patch() -> None:
    archival.extracted_archive = _extracted_archive
    archival._load_model = _load_model_or_explain
    archival._load_dataset_readers = _load_todays_readers
    archival.archive_model = _portable_archive


@contextmanager
def _extracted_archive(path: str, cleanup: bool = True) -> Iterator[str]:
    """AllenNLP's own uses a bare `extractall`, which writes a `../` member outside its folder."""
    config, members = read_members(Path(path))
    folder, is_wanted = tempfile.mkdtemp(), False
    try:
        with explaining_damage(path):
            for name, content in {CONFIG: json.dumps(config).encode(), **members}.items():
                Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
                Path(folder, name).write_bytes(content)
        del members
        is_wanted = not cleanup
        yield folder
    finally:
        if not is_wanted:
            rmtree(folder, ignore_errors=True)


def todays_config(config: Params) -> Params:
    return Params(migrate_config(config.duplicate().as_dict(quiet=True)))


def _load_todays_readers(config: Params, serialization_dir: str) -> Any:
    """An archive opens only if its readers can be built, though their keys may have changed."""
    return _load_readers(todays_config(config), serialization_dir)


def _load_model_or_explain(*arguments: Any) -> Model:
    with explaining_damage("the archive", (RuntimeError, EOFError, OSError)):
        return _load_model(*arguments)


def _portable_archive(serialization_dir: str, *arguments: Any, **options: Any) -> str:
    """Archive as AllenNLP does; then, for our models, store every setting and no local path.

    The run's own `config.json` keeps its paths, which `--recover` compares.
    """
    path = Path(_archive_model(serialization_dir, *arguments, **options))
    block = json.loads(Path(serialization_dir, CONFIG).read_bytes())["model"]
    block = {"type": block} if isinstance(block, str) else block
    model_class = Model.resolve_class_name(block["type"])[0]
    if hasattr(model_class, "archived_block"):
        block = model_class.archived_block(block)
        if (fitted := Path(serialization_dir, FITTED)).exists():
            block = merged(block, json.loads(fitted.read_bytes()))
        config, members = read_members(path)
        members = {name: own for name, own in members.items() if not name.endswith(".lock")}
        write_members(path, _without_paths({**config, "model": block}), members)
    return str(path)


def _without_paths(value: Any) -> Any:
    def stays(item: Any) -> bool:
        return not (isinstance(item, str) and leaves_folder(item))

    if isinstance(value, dict):
        return {key: _without_paths(item) for key, item in value.items() if stays(item)}
    if isinstance(value, list):
        return [_without_paths(item) for item in value if stays(item)]
    return value
