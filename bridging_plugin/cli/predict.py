"""`bridging predict`: annotate text or documents with a model."""

import argparse
import sys
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from tqdm import tqdm

from bridging_plugin.cli.files import (
    Inputs,
    add_input_arguments,
    add_output_arguments,
    open_output,
    output_format,
)
from bridging_plugin.cli.scoring_options import at_least
from bridging_plugin.document import Document
from bridging_plugin.errors import BridgingError, InputError
from bridging_plugin.formats import write_documents
from bridging_plugin.formats.text import tokenize


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_input_arguments(parser, required=False)
    parser.add_argument("--text", help="annotate this text")
    parser.add_argument(
        "--model", metavar="MODEL", help="fast (the default), best, or a model.tar.gz"
    )
    parser.add_argument(
        "--encoder", metavar="DIR", help="a copy of the model's encoder (default: from the hub)"
    )
    parser.add_argument(
        "--gold-mentions",
        action="store_true",
        help="keep the input's mention spans; its entities, statuses and links are dropped",
    )
    parser.add_argument(
        "--threshold",
        type=float,
        metavar="SCORE",
        help="leave out links with a lower score, from 0 to 1 (default: the model's best for F)",
    )
    parser.add_argument("--device", help="cpu, cuda or cuda:N (default: CUDA if there is one)")
    parser.add_argument(
        "--threads", type=at_least(1), metavar="N", help="CPU threads (default: one for each core)"
    )
    add_output_arguments(parser, default_format=True)


def run(arguments: argparse.Namespace) -> int:
    if not arguments.inputs and arguments.text is None and sys.stdin.isatty():
        raise BridgingError('name a file, or give a text: bridging predict --text "..."')
    format = output_format(arguments)
    inputs = Inputs(arguments)
    documents: Iterable[Document] = inputs
    if arguments.text is not None:
        documents = chain([tokenize(arguments.text)], inputs if arguments.inputs else [])
    with open_output(arguments.output) as stream:
        # No bar where the results themselves appear, or where nobody watches.
        hidden = stream.isatty() or not sys.stderr.isatty()
        annotated = _annotate(iter(documents), inputs, arguments)
        write_documents(tqdm(annotated, unit=" documents", disable=hidden), stream, format)
    inputs.report()
    return 0


def _annotate(
    documents: Iterator[Document], inputs: Inputs, arguments: argparse.Namespace
) -> Iterator[Document]:
    # PyTorch takes seconds to import, which `--help` and a bad first record should not wait for.
    first = list(islice(documents, 1))
    import torch

    from bridging_plugin.resolver import Resolver, check

    def usable() -> Iterator[Document]:
        for document in chain(first, documents):
            try:
                check(document, arguments.gold_mentions)
            except InputError as error:
                inputs.skip(error)
            else:
                yield document

    if arguments.threads is not None:
        torch.set_num_threads(arguments.threads)
    resolver = Resolver.load(
        arguments.model,
        encoder=arguments.encoder,
        device=arguments.device,
        threshold=arguments.threshold,
    )
    yield from resolver.pipe(usable(), gold_mentions=arguments.gold_mentions)
