"""AllenNLP's commands, made to treat users as `bridging` does."""

import argparse
import json
import logging
import os
import re
import shlex
import shutil
import sys
import warnings
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from allennlp import commands
from allennlp.commands import evaluate, predict, train
from allennlp.common.checks import ConfigurationError
from allennlp.common.params import Params, parse_overrides
from allennlp.evaluation.serializers import SimpleSerializer
from allennlp.models import Model

from bridging_plugin.core.document import Document
from bridging_plugin.network.archive import leaves_folder
from bridging_plugin.patches import console, curves

RUNS = Path("runs")
_JSON_LINES = (".jsonl", ".jsonlines", ".ndjson", ".json")

logger = logging.getLogger(__name__)

included_packages: list[str] = []
"""The command's `--include-package`, which the runs that it starts need too."""

_main = commands.main
_import_package = commands.import_module_and_submodules
_read_config = Params.from_file.__func__
_add_train_parser = train.Train.add_subparser
_train = train.train_model_from_args
_add_evaluate_parser = evaluate.Evaluate.add_subparser
_evaluate = evaluate.evaluate_from_args
_load_archive = evaluate.load_archive
_serialize = SimpleSerializer.__call__
_predict = predict._predict
_load_predictor = predict._get_predictor
_read_json = predict._PredictManager._get_json_data


def patch() -> None:
    console.patch()
    commands.main = _main_without_tracebacks
    commands.import_module_and_submodules = include_package
    Params.from_file = classmethod(_read_own_or_shipped_config)
    train.Train.add_subparser = _add_train_parser_with_default
    train.train_model_from_args = _train_in_default_folder
    evaluate.Evaluate.add_subparser = _add_evaluate_parser_with_split
    evaluate.evaluate_from_args = _evaluate_and_print
    SimpleSerializer.__call__ = _serialize_as_json_lines
    predict._predict = _predict_to_whole_file
    predict._get_predictor = _load_predictor_and_ask_it
    predict._PredictManager._get_json_data = _read_json_through_predictor


def _main_without_tracebacks(prog: str | None = None) -> None:
    included_packages.clear()
    warnings.formatwarning = lambda message, *_, **__: f"allennlp: warning: {message}\n"
    if sys.argv[1:2] in (["train"], ["evaluate"], ["predict"]):
        console.quieten(*["bridging_plugin"] * ("--silent" in sys.argv))
    with warnings.catch_warnings(), console.on_interrupt():
        # AllenNLP's calls to `torch.cuda.amp` still work, and users cannot change them.
        warnings.filterwarnings("ignore", category=FutureWarning, module="allennlp")
        try:
            _main(prog)
        except Exception as error:
            message = _message_for_user(error)
            if message is None or os.environ.get("ALLENNLP_DEBUG"):
                raise
            sys.exit(f"allennlp: error: {message}")


def _message_for_user(error: Exception) -> str | None:
    if isinstance(error, ConfigurationError | FileNotFoundError) or hasattr(error, "is_user_error"):
        return str(error)
    from_config = re.match(r"(?:(?:RUNTIME|STATIC) ERROR: |(?=overrides ))(.*)", str(error))
    return from_config[1] if from_config else None


def include_package(name: str) -> None:
    try:
        _import_package(name)
    except ImportError as error:
        remedy = "Run the command in the folder that holds it, or install it"
        raise ConfigurationError(
            f"cannot include the package {name!r}: {error}. {remedy}"
        ) from error
    included_packages.append(name)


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
    # For a run that another command starts, and goes on from.
    parser.add_argument("--no-advice", action="store_true", help=argparse.SUPPRESS)
    return parser


def _train_in_default_folder(arguments: argparse.Namespace) -> None:
    if arguments.serialization_dir is None:
        name = Path(arguments.param_path).stem
        folder = RUNS / f"{name}-{datetime.now():%Y%m%d-%H%M%S}-{os.getpid()}"
        if arguments.recover:
            earlier = sorted(RUNS.glob(f"{name}-{'[0-9]' * 8}-*"))
            if not earlier:
                raise ConfigurationError(f"no run of {name} under {RUNS}/: name its folder with -s")
            folder = earlier[-1]
        arguments.serialization_dir = str(folder)
    folder = Path(arguments.serialization_dir)
    if arguments.dry_run and (plan := _plan(arguments, folder)):
        sys.stdout.write(plan)
        return
    advises = not getattr(arguments, "no_advice", False)

    def how_to_resume() -> str:
        if not advises or not (folder / "config.json").exists():
            return ""
        overrides = ["-o", arguments.overrides] if arguments.overrides else []
        again = _command("train", arguments.param_path, "-s", folder, *overrides, "--recover")
        return f"to go on:\n  {again}"

    with console.on_interrupt(how_to_resume):
        _train(arguments)
    if advises and (folder / "model.tar.gz").exists():
        sys.stdout.write(_next_steps(folder))


def _plan(arguments: argparse.Namespace, folder: Path) -> str | None:
    """For our models. AllenNLP's dry run would train their first stages, and fill the folder."""
    params = Params.from_file(arguments.param_path, arguments.overrides)
    block = params.params.get("model")
    name = block.get("type") if isinstance(block, dict) else block
    if not name or not hasattr(Model.resolve_class_name(name)[0], "archived_block"):
        return None
    training = train.TrainModel.resolve_class_name("checked")[0]
    return training.dry_run(params, folder, arguments.recover)


def _command(*words: object) -> str:
    packages = [word for name in included_packages for word in ("--include-package", name)]
    return shlex.join(["allennlp", *map(str, words), *packages])


def _next_steps(folder: Path) -> str:
    config, archive = json.loads((folder / "config.json").read_bytes()), folder / "model.tar.gz"
    reader = config.get("validation_dataset_reader") or config["dataset_reader"]
    reader = reader if isinstance(reader, dict) else {}
    held_out = config.get("test_data_path") or config.get("validation_data_path")
    data = [config["train_data_path"] if reader.get("folds") else held_out]
    # An archive holds no path that leaves its folder.
    if leaves_folder(reader.get("ontonotes") or "") and not os.environ.get("ONTONOTES_DIR"):
        data += ["-o", json.dumps({"validation_dataset_reader.ontonotes": reader["ontonotes"]})]
    steps = [_command("evaluate", archive, *data)] if data[0] else []
    steps += [_command("predict", archive, "TEXT_FILE", "--output-file", "links.jsonl", "--silent")]
    seen = f"The learning curves are in {folder / curves.FILE}. " * (folder / curves.FILE).exists()
    return "\n  ".join([f"{seen}Next:", *steps]) + "\n"


def _add_evaluate_parser_with_split(command: Any, parsers: Any) -> argparse.ArgumentParser:
    parser = _add_evaluate_parser(command, parsers)
    parser.add_argument(
        "--split",
        choices=("test", "dev"),
        default="test",
        help="which held-out fold to score, if the model was trained on folds (default: test)",
    )
    return parser


def _load_for_split(arguments: argparse.Namespace, *given: Any, **options: Any) -> Any:
    """An override that names the folds' part outweighs `--split`."""
    archive = _load_archive(*given, **options)
    if hasattr(archive.model, "describe_scores"):
        reader = archive.validation_dataset_reader
        folds = getattr(reader, "folds", None)
        if folds and not re.search(r'[."]part"', json.dumps(parse_overrides(arguments.overrides))):
            folds = reader.folds = replace(folds, part=getattr(arguments, "split", "test"))
        archive.model.describe_scores(
            folds and f"{folds.part} part of fold {folds.index} of {folds.count}"
        )
    return archive


def _evaluate_and_print(arguments: argparse.Namespace) -> dict[str, Any]:
    """AllenNLP shows the figures only when it also writes them to a file."""
    sources = [arguments.archive_file, arguments.weights_file, *arguments.input_file.split(",")]
    for outputs in filter(None, [arguments.output_file, arguments.predictions_output_file]):
        for output in outputs.split(","):
            _protect(sources, output)
    evaluate.load_archive = partial(_load_for_split, arguments)
    try:
        metrics = _evaluate(arguments)
    finally:
        evaluate.load_archive = _load_archive
    sys.stdout.write(json.dumps(metrics, indent=2) + "\n")
    return metrics


def _serialize_as_json_lines(
    serializer: Any, batch: Any, outputs: dict[str, Any], *arguments: Any, **options: Any
) -> str:
    """`--predictions-output-file` gets a line for each document, and not for each batch."""
    line = _serialize(serializer, batch, outputs, *arguments, **options)
    if not isinstance(next(iter(outputs.get("documents", ())), None), Document):
        return line
    return "\n".join(map(json.dumps, json.loads(line)["documents"]))


def _predict_to_whole_file(arguments: argparse.Namespace) -> None:
    """Replace an existing `--output-file` only once the new one is complete."""
    if arguments.output_file is None:
        _predict(arguments)
        return
    target = Path(os.path.realpath(arguments.output_file))
    sources = [arguments.archive_file, arguments.weights_file]
    # Only JSON Lines may be annotated in place, since the output then holds the input.
    is_json = target.suffix.lower() in _JSON_LINES and not Path(arguments.input_file).is_dir()
    if arguments.use_dataset_reader or not is_json:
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
