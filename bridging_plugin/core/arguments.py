"""What the subcommands of `bridging` and of `allennlp` share."""

import argparse
import json
import sys
from collections.abc import Callable, Iterable
from typing import Any

Report = dict[str, Any]


def at_least(minimum: int) -> Callable[[str], int]:
    def integer(value: str) -> int:
        if int(value) < minimum:
            raise argparse.ArgumentTypeError(f"must be at least {minimum}, not {value}")
        return int(value)

    return integer


def write_report(report: Report, as_json: bool, text: Callable[[Report], Iterable[str]]) -> None:
    lines = [json.dumps(report, ensure_ascii=False)] if as_json else text(report)
    sys.stdout.writelines(f"{line}\n" for line in lines)
