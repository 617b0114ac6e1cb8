"""`bridging predict`: annotate text or documents with a model."""

import argparse
import sys
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import chain, islice
from pathlib import Path
from queue import Empty, Queue
from threading import Thread
from typing import Any, TextIO

from bridging_plugin.answers.context import joined, own_context
from bridging_plugin.cli.files import (
    Inputs,
    add_explicit_arguments,
    add_input_arguments,
    add_output_arguments,
    output_format,
    with_progress,
    writer_options,
)
from bridging_plugin.cli.models import (
    add_model_arguments,
    load,
    load_options,
    make_reviewer,
    report_review,
)
from bridging_plugin.core.arguments import add_number
from bridging_plugin.core.document import Context, Document
from bridging_plugin.core.files import user_path
from bridging_plugin.errors import BridgingError, warn
from bridging_plugin.formats import write_documents
from bridging_plugin.formats.csv import Column, other_cells
from bridging_plugin.formats.source import errors_at
from bridging_plugin.formats.stored import is_spoilt_by_predicting
from bridging_plugin.integrations.cluster.connection import add_ray_argument, require_ray
from bridging_plugin.review.reviewer import Reviewer
from bridging_plugin.systems.rules.lexicon import singular
from bridging_plugin.text.tokenizer import tokenize

PAUSE = 0.02
"""Seconds without a document, after which those that have come are answered."""

_Item = Document | BaseException | None
"""A document, what ended the reading, or `None` after the last."""


def add_predict_arguments(parser: argparse.ArgumentParser) -> None:
    add_input_arguments(parser, required=False)
    parser.add_argument("--text", help="annotate this text")
    parser.add_argument(
        "--gold-mentions",
        action="store_true",
        help="keep the input's mention spans; its entities, statuses and links are dropped",
    )
    context = parser.add_mutually_exclusive_group()
    context.add_argument(
        "--context",
        metavar="TEXT",
        help="what every text is about, such as 'a kettle', or '' for no context (default: a JSON "
        "record's own 'context')",
    )
    context.add_argument(
        "--context-column",
        action="append",
        metavar="NAME",
        help="the table's column, or the JSON key, that says what each text is about; can be "
        "repeated, as for a product's name and its kind",
    )
    add_ray_argument(parser, "spread the work over workers, and make -o a folder of shards")
    add_number(parser, "--jobs", 1, None, "Ray workers (default: as many as fit)")
    add_output_arguments(parser, default_format=True)
    add_explicit_arguments(parser)
    add_model_arguments(parser)


def run_predict(arguments: argparse.Namespace) -> int:
    if not arguments.inputs and arguments.text is None and (not sys.stdin or sys.stdin.isatty()):
        raise BridgingError('name a file, or give a text: bridging predict --text "..."')
    if arguments.jobs is not None and arguments.ray is None:
        raise BridgingError("--jobs counts Ray workers: add --ray, or use --threads")
    format = output_format(arguments)
    if arguments.context_column is not None and arguments.text is not None:
        raise BridgingError("--text has no columns: give its context with --context")
    options = writer_options(arguments, format)
    reviewer = make_reviewer(arguments)
    inputs = Inputs(arguments)
    documents: Iterable[Document] = inputs
    if arguments.text is not None:
        documents = chain([tokenize(arguments.text)], inputs)
    documents = _usable(documents, inputs, arguments)
    if arguments.ray is None:
        inputs.destination.protect([arguments.model, arguments.review_guidelines])
        spoils = partial(is_spoilt_by_predicting, gold_mentions=arguments.gold_mentions)
        with inputs.open_output(format, spoils, predicts=True) as stream:
            annotated = _annotate(documents, inputs.may_pause, stream, arguments, reviewer)
            write_documents(with_progress(annotated, stream), stream, format, **options)
    else:
        inputs.destination.protect(arguments.inputs, makes_files=True)
        _predict_on_ray(documents, format, options, arguments, reviewer)
    inputs.report()
    return report_review(reviewer.outcomes) if reviewer else 0


def _usable(
    documents: Iterable[Document], inputs: Inputs, arguments: argparse.Namespace
) -> Iterator[Document]:
    columns = [Column(name) for name in arguments.context_column or ()]
    for document in documents:
        with errors_at(document.place, inputs.skip):
            context = _in_columns(document, columns) if columns else arguments.context
            # PyTorch takes seconds to import, which a bad first record should not wait for.
            from bridging_plugin.resolver import MAX_CONTEXT_CHARACTERS, check

            if context is None:
                _point_out_context_column(document)
                context = own_context(document, MAX_CONTEXT_CHARACTERS)
            if context is not None:
                document = replace(document, context=Context(context) if context.strip() else None)
            check(document, arguments.gold_mentions)
            yield document
    for column in columns:
        column.finish()


def _in_columns(document: Document, columns: list[Column]) -> str:
    """A table has a column in every row or in none, but a later JSON record may have the key."""
    cells = {}
    for column in columns:
        cell = column.of(document)
        if cell is None and other_cells(document):
            raise column.absence(document)
        if cell is None:
            warn(f"a record has no key {column.name!r} (first in {document.place})")
        cells[column.name] = cell or ""
    return joined(cells, singular) if len(cells) > 1 else "".join(cells.values())


def _point_out_context_column(document: Document) -> None:
    if not document.context and "context" in map(str.casefold, other_cells(document)):
        warn("the column 'context' only passes through; --context-column context uses it")


def _annotate(
    documents: Iterator[Document],
    may_pause: bool,
    stream: TextIO | Path,
    arguments: argparse.Namespace,
    reviewer: Reviewer | None,
) -> Iterator[Document]:
    first = list(islice(documents, 1))  # If it is bad, it need not wait for the model either.
    resolver = load(arguments, reviewer)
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
    reviewer: Reviewer | None,
) -> None:
    if format == "brat":
        raise BridgingError("brat is not written in shards: write jsonl, and convert that")
    require_ray()
    if arguments.output in (None, "-"):
        raise BridgingError("--ray writes its results in shards: name a folder for them with -o")
    from bridging_plugin.integrations.cluster.prediction import Request, predict_shards

    packages = tuple(arguments.include_package)
    request = Request(load_options(arguments), arguments.gold_mentions, packages, reviewer)
    predict_shards(
        documents,
        user_path(arguments.output),
        format,
        request,
        address=arguments.ray,
        jobs=arguments.jobs,
        threads=arguments.threads,
        options=options,
    )


def bursts(documents: Iterator[Document]) -> Iterator[Iterator[Document]]:
    """Documents from a pipe, in groups that end whenever the program at its other end pauses.

    Exhaust each group before asking for the next. An error comes where its document would.
    A thread reads, since no system call tells whether a whole record is waiting: part of it may
    lie in Python's buffers. That thread stays a few documents ahead at most.
    """
    queue: Queue[_Item] = Queue(maxsize=8)
    Thread(target=_read, args=(documents, queue), daemon=True).start()
    while (first := queue.get()) is not None:
        yield _burst(first, queue)


def _read(documents: Iterator[Document], queue: Queue[_Item]) -> None:
    try:
        for document in documents:
            queue.put(document)
    except BaseException as error:
        queue.put(error)
    else:
        queue.put(None)


def _burst(item: _Item, queue: Queue[_Item]) -> Iterator[Document]:
    while item is not None:
        if isinstance(item, BaseException):
            raise item
        yield item
        try:
            item = queue.get(timeout=PAUSE)
        except Empty:
            return
    queue.put(None)  # For `bursts` to see too.
