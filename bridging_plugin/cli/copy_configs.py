"""`bridging copy-configs`: put the training configs where the user can edit them."""

import argparse
import shutil
import sys
from pathlib import Path

from bridging_plugin.errors import BridgingError

# The configs, the fixtures that they fall back on, and the script that fetches the open corpora.
# `setup.py` puts these in the wheel; an editable install finds them in its checkout.
PATTERNS = ("training_config/**/*", "fixtures/**/*", "scripts/fetch_data.py")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "folder", nargs="?", type=Path, default=Path(), help="where to (default: this folder)"
    )


def run(arguments: argparse.Namespace) -> int:
    folder: Path = arguments.folder
    if folder.exists() and not folder.is_dir():
        raise BridgingError(f"{folder}: this is a file. Name a folder")
    package = Path(__file__).parents[1]
    source = package / "bundled" if (package / "bundled").is_dir() else package.parent
    files = [file for pattern in PATTERNS for file in source.glob(pattern) if file.is_file()]
    copied = 0
    for file in files:
        target = folder / file.relative_to(source)
        if not target.exists():
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, target)
            copied += 1
    kept = f", and kept the {len(files) - copied} that were there" if copied < len(files) else ""
    sys.stderr.write(f"copied {copied} files to {folder.resolve()}{kept}\n")
    return 0
