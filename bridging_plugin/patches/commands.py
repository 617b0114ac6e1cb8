"""AllenNLP's commands, made to treat users as `bridging` does."""

import argparse
import json
import logging
import os
import re
import shutil
import sys
import warnings
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from allennlp import commands
from allennlp.commands import evaluate, predict, train
from allennlp.common.checks import ConfigurationError
from allennlp.common.params import Params
from allennlp.common.util import SigTermReceived

from bridging_plugin.patches import console

RUNS = Path("runs")
_JSON_LINES = (".jsonl", ".jsonlines", ".ndjson", ".json")

logger = logging.getLogger(__name__)

_main = commands.main
_read_config = Params.from_file.__func__
_add_train_parser = train.Train.add_subparser
_train = train.train_model_from_args
_evaluate = evaluate.evaluate_from_args
_predict = predict._predict
_load_predictor = predict._get_predictor
_read_json = predict._PredictManager._get_json_data


def patch() -> None:
    console.patch()
    commands.main = _main_without_tracebacks
    Params.from_file = classmethod(_read_own_or_shipped_config)
    train.Train.add_subparser = _add_train_parser_with_default
    train.train_model_from_args = _train_in_default_folder
    evaluate.evaluate_from_args = _evaluate_and_print
    predict._predict = _predict_to_whole_file
    predict._get_predictor = _load_predictor_and_ask_it
    predict._PredictManager._get_json_data = _read_json_through_predictor


def _main_without_tracebacks(prog: str | None = None) -> None:
    with warnings.catch_warnings():
        # AllenNLP's calls to `torch.cuda.amp` still work, and users cannot change them.
        warnings.filterwarnings("ignore", category=FutureWarning, module="allennlp")
        try:
            _main(prog)
        except (KeyboardInterrupt, SigTermReceived):
            sys.exit("allennlp: interrupted")
        except Exception as error:
            message = _message_for_user(error)
            if message is None or os.environ.get("ALLENNLP_DEBUG"):
                raise
            sys.exit(f"allennlp: error: {message}")


def _message_for_user(error: Exception) -> str | None:
    if isinstance(error, ConfigurationError | FileNotFoundError) or hasattr(error, "is_user_error"):
        return str(error)
    from_jsonnet = re.match(r"(?:RUNTIME|STATIC) ERROR: (.*)", str(error))
    return from_jsonnet[1] if from_jsonnet else None


def _read_own_or_shipped_config(
    cls: type, params_file: str | Path, *arguments: Any, **options: Any
) -> Params:
    """Let `training_config/NAME` work in any folder. A file of the user's own comes first."""
    path = Path(params_file)
    if path.parts[:1] == ("training_config",) and not path.exists():
        package = Path(__file__).parents[1]
        # A wheel has the configs inside the package, and a checkout has them beside it.
        home = package / "bundled" if (package / "bundled").is_dir() else package.parent
        if not (home / path).is_file():
            raise FileNotFoundError(f"{path}: no such config here, or in {home / path.parts[0]}")
        logger.info("There is no %s here, so the one in %s is used.", path, home)
        params_file = home / path
    return _read_config(cls, params_file, *arguments, **options)


def _add_train_parser_with_default(command: Any, parsers: Any) -> argparse.ArgumentParser:
    parser = _add_train_parser(command, parsers)
    folder = next(action for action in parser._actions if action.dest == "serialization_dir")
    folder.required = False
    folder.help += " (default: a new folder under runs/; with --recover, the config's latest)"
    return parser


def _train_in_default_folder(arguments: argparse.Namespace) -> None:
    console.quieten()
    if arguments.serialization_dir is None:
        name = Path(arguments.param_path).stem
        folder = RUNS / f"{name}-{datetime.now():%Y%m%d-%H%M%S}-{os.getpid()}"
        if arguments.recover:
            earlier = sorted(RUNS.glob(f"{name}-{'[0-9]' * 8}-*"))
            if not earlier:
                raise ConfigurationError(f"no run of {name} under {RUNS}/: name its folder with -s")
            folder = earlier[-1]
        arguments.serialization_dir = str(folder)
    _train(arguments)


def _evaluate_and_print(arguments: argparse.Namespace) -> dict[str, Any]:
    """AllenNLP shows the figures only when it also writes them to a file."""
    sources = [arguments.archive_file, arguments.weights_file, *arguments.input_file.split(",")]
    for outputs in filter(None, [arguments.output_file, arguments.predictions_output_file]):
        for output in outputs.split(","):
            _protect(sources, output)
    metrics = _evaluate(arguments)
    sys.stdout.write(json.dumps(metrics, indent=2) + "\n")
    return metrics


def _predict_to_whole_file(arguments: argparse.Namespace) -> None:
    """Replace an existing `--output-file` only once the new one is complete."""
    if arguments.output_file is None:
        _predict(arguments)
        return
    target = Path(os.path.realpath(arguments.output_file))
    sources = [arguments.archive_file, arguments.weights_file]
    # Only JSON Lines may be annotated in place, since the output then holds the input.
    if arguments.use_dataset_reader or target.suffix.lower() not in _JSON_LINES:
        sources.append(arguments.input_file)
    _protect(sources, arguments.output_file)

    def predict_to(file: Path) -> None:
        _predict(argparse.Namespace(**{**vars(arguments), "output_file": str(file)}))

    if not target.is_file():
        _predict(arguments)
    elif _is_behind(sys.stdout, target):  # As with `/dev/stdout >> log`, whose lines must stay.
        with TemporaryDirectory() as folder:
            predict_to(Path(folder, "draft"))
            with Path(folder, "draft").open() as results:
                shutil.copyfileobj(results, sys.stdout)
    else:
        draft = target.with_name(f".{target.name}.{os.getpid()}.partial")
        try:
            draft.touch()
            shutil.copymode(target, draft)
            arguments.replaced = target
            predict_to(draft)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)


def _load_predictor_and_ask_it(arguments: argparse.Namespace) -> Any:
    """Only the predictor can tell whether a file that is about to be replaced holds annotation."""
    predictor, source = _load_predictor(arguments), arguments.input_file
    if "replaced" in arguments and hasattr(predictor, "check_replaceable"):
        file = arguments.replaced
        is_input = _is_behind(sys.stdin, file) if source == "-" else Path(source).resolve() == file
        predictor.check_replaceable(file, is_input)
    return predictor


def _protect(sources: list[str | None], output: str) -> None:
    target = Path(os.path.realpath(output))
    for source in filter(None, sources):
        if target.is_relative_to(os.path.realpath(source)) or (
            source == "-" and _is_behind(sys.stdin, target)
        ):
            cause = f"would replace or become part of the input {source}"
            raise ConfigurationError(f"{output} {cause}: write to another file")


def _is_behind(stream: Any, file: Path) -> bool:
    with suppress(OSError, ValueError):
        return os.path.samestat(os.fstat(stream.fileno()), file.stat())
    return False


def _read_json_through_predictor(manager: Any) -> Iterator[dict[str, Any]]:
    read_records = getattr(manager._predictor, "read_records", None)
    return read_records(manager._input_file) if read_records else _read_json(manager)
