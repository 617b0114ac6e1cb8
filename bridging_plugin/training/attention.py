"""`allennlp attention`: Table 6 of Hou (2020) for a trained classifier."""

import argparse
from collections.abc import Iterator
from itertools import islice
from typing import Any

from allennlp.commands.subcommand import Subcommand
from allennlp.models.archival import load_archive

from bridging_plugin.core.arguments import Report, at_least, write_report
from bridging_plugin.errors import BridgingError, InputError
from bridging_plugin.models.pseudo_sentence_is import PseudoSentenceModel
from bridging_plugin.systems.pseudo_sentence.annotator import attention_by_class


@Subcommand.register("attention")
class Attention(Subcommand):
    def add_subparser(self, parser: Any) -> argparse.ArgumentParser:
        summary = "List the tokens that a pseudo_sentence_is model attends to most, per class."
        subparser = parser.add_parser(self.name, description=summary, help=summary)
        subparser.add_argument("archive_file", metavar="ARCHIVE")
        subparser.add_argument(
            "input_file", metavar="DATA", help="read as by `allennlp evaluate`, held-out part only"
        )
        subparser.add_argument(
            "--top", type=at_least(1), default=10, help="tokens per class (default: %(default)s)"
        )
        subparser.add_argument("--json", action="store_true", help="print JSON, with the scores")
        subparser.add_argument("--cuda-device", type=int, default=-1, help="the GPU to use, if any")
        subparser.add_argument(
            "-o", "--overrides", default="", help="changes to the archive's config"
        )
        subparser.set_defaults(func=attention)
        return subparser


def attention(arguments: argparse.Namespace) -> None:
    archive = load_archive(arguments.archive_file, arguments.cuda_device, arguments.overrides)
    if not isinstance(archive.model, PseudoSentenceModel):
        raise BridgingError(
            f"{arguments.archive_file} holds a {archive.config['model']['type']} model, and "
            "`allennlp attention` needs a pseudo_sentence_is model"
        )
    annotator = archive.model.eval().annotator
    documents = archive.validation_dataset_reader.documents(arguments.input_file)
    scores = attention_by_class(annotator.network, annotator.settings.input, documents)
    if not scores:
        raise InputError("no mention here has an information status", arguments.input_file)
    top = {status: dict(islice(own.items(), arguments.top)) for status, own in scores.items()}
    write_report(top, arguments.json, _text)


def _text(top: Report) -> Iterator[str]:
    width = max(map(len, top))
    for status, tokens in top.items():
        yield f"{status.ljust(width)}  {', '.join(tokens)}"
