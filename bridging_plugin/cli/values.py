"""Types for the values of options."""

import argparse
import io
from collections.abc import Callable


def at_least(minimum: int) -> Callable[[str], int]:
    def integer(value: str) -> int:
        if int(value) < minimum:
            raise argparse.ArgumentTypeError(f"must be at least {minimum}, not {value}")
        return int(value)

    return integer


def delimiter(value: str) -> str:
    character = "\t" if value.lower() in ("tab", r"\t") else value
    if len(character) != 1 or character in '"\r\n':
        raise argparse.ArgumentTypeError(f"give one character, such as ';', or tab, not {value!r}")
    return character


def encoding(name: str) -> str:
    try:
        io.TextIOWrapper(io.BytesIO(), name)
    except LookupError:
        message = f"{name!r} is not an encoding; try cp1252, utf-16 or mac-roman"
        raise argparse.ArgumentTypeError(message) from None
    return name
