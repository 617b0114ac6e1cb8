"""The entry point of `bridging`.

A subcommand's module has `add_NAME_arguments(parser)` and `run_NAME(arguments)`, which returns any
exit status. Only the module of the subcommand that was asked for is imported.
"""

import argparse
import gc
import io
import os
import re
import sys
import warnings
from collections.abc import Sequence
from contextlib import nullcontext
from importlib import import_module

from bridging_plugin.core.files import text_output
from bridging_plugin.errors import BridgingError, BridgingWarning, each_warning_once
from bridging_plugin.version import VERSION

COMMANDS = {
    "predict": ("predict", "find bridging links, coreference and information status"),
    "pairs": ("documents", "count which nouns bridge to which"),
    "review": ("review", "let a language model check the links"),
    "serve": ("serve", "answer requests over HTTP, with the model loaded once"),
    "convert": ("documents", "write documents in another format"),
    "stats": ("documents", "count documents, tokens, mentions and links"),
    "score": ("scoring", "score predictions against gold annotation"),
    "compare": ("scoring", "test whether systems differ significantly, or make their table"),
    "errors": ("errors", "analyse the errors in predictions"),
    "install-allennlp": ("installing", "add AllenNLP, which training needs, to this environment"),
    "copy-configs": ("installing", "copy the training configs to a folder, to edit them"),
}
_STANDARD_OUTPUT = "standard output"
# What could move a terminal's cursor, recolour it or give it commands.
_CONTROL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]|\r(?!\n)")


def main(argv: Sequence[str] | None = None) -> int:
    # Readers make many small lists and no cycles. At Python's default of a collection every
    # 700 objects, a quarter of their time would go on looking for some.
    gc.set_threshold(100_000)
    _prepare_streams()
    with warnings.catch_warnings():
        warnings.simplefilter("always", BridgingWarning)
        warnings.showwarning = _show_warning
        try:
            arguments = _parse(list(sys.argv[1:] if argv is None else argv))
            if (screen := sys.stdout) is sys.__stdout__ and screen and screen.isatty():
                sys.stdout = _Terminal(screen.buffer, "utf-8", line_buffering=True)
            # A service's warnings are its log, where each request has its own.
            with nullcontext() if arguments.command == "serve" else each_warning_once():
                status: int = arguments.run(arguments) or 0
            sys.stdout.flush()
        except BrokenPipeError:  # The reader has gone, as `head` does.
            _abandon_standard_output()
            return 141
        except BridgingError as error:
            sys.stderr.write(_spelt_out(f"bridging: error: {error}\n"))
            return 1
        except OSError as error:
            if error.filename == _STANDARD_OUTPUT:
                _abandon_standard_output()
            cause = f"{error.filename}: {error.strerror}" if error.filename else error
            sys.stderr.write(_spelt_out(f"bridging: error: {cause}\n"))
            return 1
        except KeyboardInterrupt:
            sys.stderr.write("bridging: interrupted\n")
            return 130
    return status


def _parse(argv: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="bridging", description="Find, convert and score bridging links in English text."
    )
    parser.add_argument("--version", action="version", version=f"%(prog)s {VERSION}")
    subparsers = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name, (home, summary) in COMMANDS.items():
        subparser = subparsers.add_parser(name, help=summary, description=summary)
        if argv[:1] == [name]:
            if home != "installing":
                _include_packages(subparser, argv[1:])
            module, own = import_module(f"bridging_plugin.cli.{home}"), name.replace("-", "_")
            getattr(module, f"add_{own}_arguments")(subparser)
            subparser.set_defaults(run=getattr(module, f"run_{own}"), command=name)
    return parser.parse_args(argv)


def _include_packages(parser: argparse.ArgumentParser, argv: list[str]) -> None:
    """Add the flag, and obey it before the other flags are checked, since it adds to choices."""
    early = argparse.ArgumentParser(parser.prog, add_help=False)
    for each in (parser, early):
        each.add_argument(
            "--include-package",
            action="append",
            default=[],
            metavar="NAME",
            help="import a package that adds formats or parts of models; can be repeated",
        )
    for name in early.parse_known_args(argv)[0].include_package:
        from bridging_plugin.formats.registry import check_names
        from bridging_plugin.registry import include_package

        include_package(name)
        check_names()


def _prepare_streams() -> None:
    """Make standard output UTF-8, and name it in errors. A closed stream is `None` in Python."""
    sys.stderr = sys.stderr or io.StringIO()
    if sys.stdout is None:
        sys.stdout = text_output(os.open(os.devnull, os.O_RDONLY), _STANDARD_OUTPUT)
    elif sys.stdout is sys.__stdout__ and not os.isatty(1):
        sys.stdout = text_output(1, _STANDARD_OUTPUT)
    elif isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")


def _abandon_standard_output() -> None:
    """Keep the flush at exit from failing too."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _show_warning(message: Warning | str, *_: object, **__: object) -> None:
    sys.stderr.write(_spelt_out(f"bridging: warning: {message}\n"))


def _spelt_out(text: str) -> str:
    """With control characters as JSON spells them, so that JSON keeps its meaning."""
    return _CONTROL.sub(lambda match: f"\\u{ord(match[0]):04x}", text)


class _Terminal(io.TextIOWrapper):
    """Shows any format as text. A file or a pipe gets the characters themselves."""

    def write(self, text: str) -> int:
        super().write(_spelt_out(text))
        return len(text)
