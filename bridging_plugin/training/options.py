"""What the subcommands that run many trainings have in common."""

import argparse
import logging
from pathlib import Path
from typing import Optional

from bridging_plugin.core.arguments import at_least
from bridging_plugin.integrations.cluster.connection import add_ray_argument


def add_run_arguments(parser: argparse.ArgumentParser, seeds: Optional[int]) -> None:
    """`seeds` is the default of `--seeds`, or `None` for a command without that flag."""
    parser.add_argument(
        "-s",
        "--serialization-dir",
        type=Path,
        help="the folder for all runs; the same command resumes there (default: under runs/)",
    )
    parser.add_argument(
        "-o", "--overrides", default="", help="changes to the config, as for `allennlp train`"
    )
    if seeds is not None:
        parser.add_argument("--seeds", type=at_least(1), default=seeds, help="how many seeds")
    parser.add_argument(
        "--jobs", type=at_least(1), help="runs at a time (default: 1; on Ray, as many as fit)"
    )
    add_ray_argument(parser, "spread the runs over Ray workers")


def add_split_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--split", choices=("dev", "test"), default="test", help="what to score")


def start(arguments: argparse.Namespace, default_name: str) -> Path:
    """The command's folder. The console gets no echo of parameters or of requests to the hub."""
    for name in ("allennlp.common.params", "bridging_plugin.dataset_readers", "httpx"):
        logging.getLogger(name).setLevel(logging.WARNING)
    return arguments.serialization_dir or Path("runs") / default_name
