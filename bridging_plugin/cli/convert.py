"""`bridging convert`: write documents in another format."""

import argparse
from collections.abc import Iterable

from bridging_plugin.cli.explicit_options import add_explicit_arguments, writer_options
from bridging_plugin.cli.files import (
    Inputs,
    add_input_arguments,
    add_output_arguments,
    output_format,
)
from bridging_plugin.cli.values import score
from bridging_plugin.core.document import Document
from bridging_plugin.errors import each_warning_once
from bridging_plugin.formats import write_documents


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_input_arguments(parser, required=True)
    parser.add_argument(
        "--threshold", type=score, metavar="SCORE", help="leave out links with a lower score"
    )
    add_output_arguments(parser, default_format=False)
    add_explicit_arguments(parser)


def run(arguments: argparse.Namespace) -> int:
    inputs = Inputs(arguments)
    documents: Iterable[Document] = inputs
    if arguments.threshold is not None:
        documents = (document.above(arguments.threshold) for document in inputs)
    format = output_format(arguments)
    options = writer_options(arguments, format)
    with inputs.open_output(format) as stream, each_warning_once():
        write_documents(documents, stream, format, **options)
    inputs.report()
    return 0
