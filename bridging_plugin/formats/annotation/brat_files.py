"""The files that make up one of brat's documents. The `.ann` stands for them all."""

from collections.abc import Collection
from pathlib import Path

CONFIGS = ("annotation.conf", "visual.conf", "tools.conf", "kb_shortcuts.conf")


def companions(annotation: Path) -> tuple[Path, Path]:
    """The text, and the record of the document that we wrote."""
    return annotation.with_suffix(".txt"), annotation.with_suffix(".bridging")


def annotation_beside(file: Path) -> Path | None:
    annotation = file.with_suffix(".ann") if file.suffix in (".txt", ".bridging") else None
    return annotation if annotation and annotation.is_file() else None


def accompanying(files: Collection[Path]) -> set[Path]:
    """The files that go with those of `files` that are annotation."""
    annotations = [file for file in files if file.suffix == ".ann"]
    folders = {parent for file in annotations for parent in file.parents}
    configs = {folder / name for folder in folders for name in CONFIGS}
    return configs.union(*map(companions, annotations))
