"""Types for the values of options."""

import argparse
import io


def score(value: str) -> float:
    if not 0 <= float(value) <= 1:
        raise argparse.ArgumentTypeError(f"scores run from 0 to 1, so {value} is not one")
    return float(value)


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
