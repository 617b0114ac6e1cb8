"""`bridging predict`: annotate text or documents with a model."""

import argparse
import sys
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, islice
from os.path import realpath
from pathlib import Path
from typing import Any, TextIO

from tqdm import tqdm

from bridging_plugin.cli.bursts import bursts
from bridging_plugin.cli.explicit_options import add_explicit_arguments, writer_options
from bridging_plugin.cli.files import (
    Inputs,
    add_input_arguments,
    add_output_arguments,
    output_format,
)
from bridging_plugin.cli.overwriting import refuse_to_replace
from bridging_plugin.cli.review_options import add_review_arguments, make_reviewer, report_review
from bridging_plugin.core.arguments import at_least
from bridging_plugin.core.document import Context, Document
from bridging_plugin.core.files import user_path
from bridging_plugin.errors import BridgingError, InputError, each_warning_once
from bridging_plugin.formats import write_documents
from bridging_plugin.formats.csv import cell
from bridging_plugin.integrations.cluster.connection import add_ray_argument, require_ray
from bridging_plugin.text.tokenizer import tokenize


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
        help="leave out links with a lower score, from 0 to 1 (default: the model's own)",
    )
    parser.add_argument(
        "--alternatives",
        type=at_least(0),
        default=0,
        metavar="N",
        help="keep up to N of each link's next likeliest entities, with their scores",
    )
    context = parser.add_mutually_exclusive_group()
    context.add_argument(
        "--context", metavar="TEXT", help='what every text is about, such as "a kettle"'
    )
    context.add_argument(
        "--context-column",
        metavar="NAME",
        help="the table's column, or the JSON key, that says what each text is about",
    )
    parser.add_argument("--device", help="cpu, cuda or cuda:N (default: CUDA if there is one)")
    parser.add_argument(
        "--precision",
        choices=("float32", "bfloat16"),
        help="of the encoder's arithmetic; bfloat16 is faster on hardware that has it",
    )
    parser.add_argument(
        "--threads", type=at_least(1), metavar="N", help="CPU threads (default: one for each core)"
    )
    add_ray_argument(parser, "spread the work over workers, and make -o a folder of shards")
    parser.add_argument(
        "--jobs", type=at_least(1), metavar="N", help="Ray workers (default: as many as fit)"
    )
    add_output_arguments(parser, default_format=True)
    add_explicit_arguments(parser)
    add_review_arguments(parser)


def run(arguments: argparse.Namespace) -> int:
    if not arguments.inputs and arguments.text is None and (not sys.stdin or sys.stdin.isatty()):
        raise BridgingError('name a file, or give a text: bridging predict --text "..."')
    if arguments.jobs is not None and arguments.ray is None:
        raise BridgingError("--jobs counts Ray workers: add --ray, or use --threads")
    format = output_format(arguments)
    if arguments.context_column is not None and arguments.text is not None:
        raise BridgingError("--text has no columns: give its context with --context")
    options = writer_options(arguments, format)
    arguments.reviewer = make_reviewer(arguments)
    inputs = Inputs(arguments)
    documents: Iterable[Document] = inputs
    if arguments.text is not None:
        documents = chain([tokenize(arguments.text)], inputs)
    documents = _usable(documents, inputs, arguments)
    if arguments.ray is None:
        refuse_to_replace(
            arguments.output, filter(None, [arguments.model, arguments.review_guidelines])
        )
        with inputs.open_output(format) as stream:
            _predict_here(documents, inputs.may_pause, stream, format, options, arguments)
    else:
        _predict_on_ray(documents, format, options, arguments)
    inputs.report()
    return report_review(arguments.reviewer.outcomes) if arguments.reviewer else 0


def _usable(
    documents: Iterable[Document], inputs: Inputs, arguments: argparse.Namespace
) -> Iterator[Document]:
    for document in documents:
        # PyTorch takes seconds to import, which a bad first record should not wait for.
        from bridging_plugin.resolver import check

        try:
            document = _in_context(document, arguments)
            check(document, arguments.gold_mentions)
        except InputError as error:
            inputs.skip(error)
        else:
            yield document


def _in_context(document: Document, arguments: argparse.Namespace) -> Document:
    column = arguments.context_column
    context = arguments.context if column is None else cell(document, column)
    if context is None:
        return document
    return replace(document, context=Context(context) if context.strip() else None)


def _predict_here(
    documents: Iterator[Document],
    may_pause: bool,
    stream: TextIO | Path,
    format: str,
    options: dict[str, Any],
    arguments: argparse.Namespace,
) -> None:
    # No bar where the results themselves appear, or where nobody watches.
    hidden = (not isinstance(stream, Path) and stream.isatty()) or not sys.stderr.isatty()
    annotated = _annotate(documents, may_pause, stream, arguments)
    with each_warning_once():
        shown = tqdm(annotated, unit=" documents", disable=hidden)
        write_documents(shown, stream, format, **options)


def _annotate(
    documents: Iterator[Document],
    may_pause: bool,
    stream: TextIO | Path,
    arguments: argparse.Namespace,
) -> Iterator[Document]:
    first = list(islice(documents, 1))  # If it is bad, it need not wait for the model either.
    import torch

    from bridging_plugin.resolver import Resolver

    if arguments.threads is not None:
        torch.set_num_threads(arguments.threads)
    resolver = Resolver.load(
        arguments.model,
        encoder=arguments.encoder,
        device=arguments.device,
        threshold=arguments.threshold,
        precision=arguments.precision,
        alternatives=arguments.alternatives,
        reviewer=arguments.reviewer,
    )
    documents = chain(first, documents)
    for group in bursts(documents) if may_pause else [documents]:
        yield from resolver.pipe(group, gold_mentions=arguments.gold_mentions)
        if not isinstance(stream, Path):
            stream.flush()


def _predict_on_ray(
    documents: Iterator[Document],
    format: str,
    options: dict[str, Any],
    arguments: argparse.Namespace,
) -> None:
    if format == "brat":
        raise BridgingError("brat is not written in shards: write jsonl, and convert that")
    require_ray()
    if arguments.output in (None, "-"):
        raise BridgingError("--ray writes its results in shards: name a folder for them with -o")
    folder = user_path(arguments.output)
    for source in arguments.inputs:
        if Path(realpath(folder)).is_relative_to(realpath(user_path(source))):
            raise BridgingError(f"{folder} would be read as part of {source}: give -o another")
    from bridging_plugin.integrations.cluster.prediction import predict_shards
    from bridging_plugin.integrations.cluster.worker import Request

    request = Request(
        model=arguments.model,
        encoder=arguments.encoder,
        device=arguments.device,
        threshold=arguments.threshold,
        gold_mentions=arguments.gold_mentions,
        precision=arguments.precision,
        packages=tuple(arguments.include_package),
        alternatives=arguments.alternatives,
        reviewer=arguments.reviewer,
    )
    predict_shards(
        documents,
        folder,
        format,
        request,
        address=arguments.ray,
        jobs=arguments.jobs,
        threads=arguments.threads,
        options=options,
    )
