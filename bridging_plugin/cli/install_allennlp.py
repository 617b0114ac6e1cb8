"""`bridging install-allennlp`: add AllenNLP to the environment that this command runs in.

pip cannot override a package's pins, and AllenNLP's exclude current PyTorch. So what it really
imports, our `train` extra, is installed first, and then AllenNLP without its dependencies.
"""

import argparse
import shlex
import subprocess
import sys
from importlib.metadata import requires
from importlib.util import find_spec

from packaging.requirements import Requirement

from bridging_plugin.errors import BridgingError

ALLENNLP = "allennlp==2.10.1"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--dry-run", action="store_true", help="print the two pip commands, and run neither"
    )


def run(arguments: argparse.Namespace) -> int:
    # Once AllenNLP is there, pip would report each of its old pins as a conflict.
    install = [sys.executable, "-m", "pip", "install", "--no-warn-conflicts"]
    commands = [[*install, *_requirements()], [*install, "--no-deps", ALLENNLP]]
    if arguments.dry_run:
        sys.stdout.writelines(f"{shlex.join(command)}\n" for command in commands)
        return 0
    if find_spec("pip") is None:
        remedy = shlex.join([sys.executable, "-m", "ensurepip"])
        raise BridgingError(f"{sys.prefix} has no pip. Run `{remedy}`, and then this again")
    for command in commands:
        if subprocess.run(command).returncode:
            raise BridgingError("pip failed, for the reason above. Mend that, and run this again")
    sys.stderr.write("AllenNLP is ready. Try: allennlp train training_config/isnotes.jsonnet\n")
    return 0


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
