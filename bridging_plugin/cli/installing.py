"""The commands that prepare for training: `install-allennlp` and `copy-configs`."""

import argparse
import shlex
import shutil
import subprocess
import sys
from importlib.metadata import requires
from importlib.util import find_spec
from pathlib import Path

from packaging.requirements import Requirement

from bridging_plugin.errors import BridgingError

ALLENNLP = "allennlp==2.10.1"

# The configs, the fixtures that they fall back on, and the script that fetches the open corpora.
# `setup.py` puts these in the wheel; an editable install finds them in its checkout.
PATTERNS = ("training_config/**/*", "fixtures/**/*", "scripts/fetch_data.py")


def add_install_allennlp_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--dry-run", action="store_true", help="print the two pip commands, and run neither"
    )


def run_install_allennlp(arguments: argparse.Namespace) -> None:
    """pip cannot override a package's pins, and AllenNLP's exclude current PyTorch. So what it
    really imports, our `train` extra, goes first, and then AllenNLP without its dependencies."""
    # Once AllenNLP is there, pip would report each of its old pins as a conflict.
    install = [sys.executable, "-m", "pip", "install", "--no-warn-conflicts"]
    commands = [[*install, *_requirements()], [*install, "--no-deps", ALLENNLP]]
    if arguments.dry_run:
        sys.stdout.writelines(f"{shlex.join(command)}\n" for command in commands)
        return
    if find_spec("pip") is None:
        remedy = shlex.join([sys.executable, "-m", "ensurepip"])
        raise BridgingError(f"{sys.prefix} has no pip. Run `{remedy}`, and then this again")
    for command in commands:
        if subprocess.run(command).returncode:
            raise BridgingError("pip failed, for the reason above. Fix that, and run this again")
    sys.stderr.write("AllenNLP is ready. Try: allennlp train training_config/isnotes.jsonnet\n")


def _requirements() -> list[str]:
    """Those of `train`, and the plain ones too, so that pip keeps them satisfied.

    Asking for `bridging_plugin[train]` instead could fetch a stranger's package of that name.
    """
    needed = []
    for requirement in map(Requirement, requires("bridging_plugin") or ()):
        marker, requirement.marker = requirement.marker, None
        if marker is None or marker.evaluate({"extra": "train"}):
            needed.append(str(requirement))
    return needed


def add_copy_configs_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "folder", nargs="?", type=Path, default=Path(), help="where to (default: this folder)"
    )


def run_copy_configs(arguments: argparse.Namespace) -> None:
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
