"""`allennlp tune`: search the grids of Kobayashi, Hou & Ng (2022, section 4.1.4) with Optuna."""

import argparse
import json
import sys
from collections.abc import Iterator
from copy import deepcopy
from functools import reduce
from pathlib import Path
from typing import Any

from allennlp.commands.subcommand import Subcommand

from bridging_plugin.core.arguments import at_least
from bridging_plugin.errors import BridgingError
from bridging_plugin.systems.constrained_mtl.settings import MultiTaskSettings
from bridging_plugin.training import tables
from bridging_plugin.training.experiments import (
    Config,
    Experiment,
    System,
    add_command,
    load_config,
)

WEIGHTS = (0.1, 0.5, 1.0, 5.0, 10.0, 20.0, 30.0)
COSTS = (0.1, 0.5, 1.0, 5.0, 10.0, 15.0, 20.0)
HARDNESS = (0.05, 0.1, 0.5, 1.0, 5.0, 10.0, 20.0, 30.0)


@Subcommand.register("tune")
class Tune(Subcommand):
    def add_subparser(self, parser: Any) -> argparse.ArgumentParser:
        subparser = add_command(parser, self.name, tune, seeds=1, split="dev")
        subparser.add_argument("param_path", metavar="CONFIG")
        subparser.add_argument(
            "--trials", type=at_least(1), default=50, help="in all, with earlier ones"
        )
        subparser.add_argument(
            "--folds", type=at_least(1), help="use only the first so many folds (default: all)"
        )
        return subparser


def search_space(settings: MultiTaskSettings) -> dict[str, tuple[float, ...]]:
    """The grid of each value that has an effect in this model. One that is 0 stays switched off."""
    status, coreference = settings.status is not None, settings.coreference
    max_margin = settings.loss.kind == "max_margin"
    soft = settings.constraints is not None and not settings.constraints.hard
    errors = ("false_link", "false_new", "wrong_link")
    groups = [
        (True, "loss.weights", ["bridging"], WEIGHTS),
        (
            coreference and settings.loss.kind != "joint_likelihood",
            "loss.weights",
            ["coreference"],
            WEIGHTS,
        ),
        (status, "loss.weights", ["status"], WEIGHTS),
        (settings.rules and settings.rules.use == "feature", "loss.weights", ["rule"], WEIGHTS),
        (max_margin, "loss.bridging_costs", errors, COSTS),
        (max_margin and coreference, "loss.coreference_costs", errors, COSTS),
        (status, "loss.status_costs", ["bridging", "other"], COSTS),
        (soft and status, "constraints", ["p1", "p3"], HARDNESS),
        (soft and status and coreference, "constraints", ["p2", "p4"], HARDNESS),
        (soft and coreference, "constraints", ["p5"], HARDNESS),
    ]
    space = {f"{b}.{key}": grid for used, b, keys, grid in groups if used for key in keys}
    return {path: grid for path, grid in space.items() if _value(settings, path) != 0}


def tune(arguments: argparse.Namespace) -> None:
    """Search loss weights, costs and hardness coefficients on dev resolution F."""
    config = load_config(arguments.param_path, arguments.overrides)
    if config["model"].get("type") != "constrained_mtl":
        raise BridgingError("tune needs a config whose model is constrained_mtl")
    settings = MultiTaskSettings.parse(config["model"])
    space = search_space(settings)
    experiment = Experiment(arguments, f"{Path(arguments.param_path).stem}-tuning", config)
    experiment.plan({"": System(config)}, folds=1)  # No study is stored for data that is missing.
    folder = experiment.folder
    study = _open_study(
        folder, {"config": config, "folds": arguments.folds, "seeds": arguments.seeds}
    )
    if not study.trials:  # Start from the config's own values, so that the search has a yardstick.
        own = {path: _value(settings, path) for path in space}
        study.enqueue_trial({path: value for path, value in own.items() if value in space[path]})

    for trial in _trials(study, arguments.trials):
        values = {path: trial.suggest_categorical(path, grid) for path, grid in space.items()}
        name = f"trial-{trial.number}"
        system = System(_with(config, values), name, arguments.seeds)
        experiment.plan({name: system}, arguments.folds)
        experiment.execute()
        report = tables.report(experiment.outcomes()[name])
        if report["failures"]:
            error = report["failures"][0]["error"]
            raise BridgingError(f"trial {trial.number} failed, and a rerun tries it again: {error}")
        study.tell(trial, report["mean"]["resolution.f1"])

    best = study.best_trial
    (folder / "best.json").write_text(json.dumps(_with(config, best.params), indent=2), "utf-8")
    result = {"trial": best.number, "dev_resolution_f1": best.value, "model": best.params}
    sys.stdout.write(json.dumps(result | {"notices": experiment.notices}, indent=2) + "\n")


def _trials(study: Any, count: int) -> Iterator[Any]:
    """One at a time, because each trial's values depend on the scores before it."""
    import optuna

    state = optuna.trial.TrialState
    while len(study.get_trials(states=[state.COMPLETE])) < count:
        # A trial that was cut short keeps its number and values, so its runs resume too.
        if unfinished := study.get_trials(states=[state.RUNNING]):
            yield optuna.Trial(study, unfinished[0]._trial_id)
        else:
            # A fixed seed would repeat its draws after each restart.
            study.sampler = optuna.samplers.TPESampler(seed=len(study.trials))
            yield study.ask()


def _open_study(folder: Path, setup: dict[str, Any]) -> Any:
    import optuna
    from optuna.storages.journal import JournalFileBackend, JournalFileOpenLock

    folder.mkdir(parents=True, exist_ok=True)
    file = str(folder / "study.log")
    # The default lock is a symbolic link, which on Windows takes a special right to make.
    journal = JournalFileBackend(file, lock_obj=JournalFileOpenLock(file))
    study = optuna.create_study(
        storage=optuna.storages.JournalStorage(journal),
        study_name="tuning",
        direction="maximize",
        load_if_exists=True,
    )
    if study.user_attrs.get("setup", setup) != setup:
        raise BridgingError(
            f"{folder} holds a study with other settings: delete it, or use another"
        )
    study.set_user_attr("setup", setup)
    return study


def _value(settings: MultiTaskSettings, path: str) -> Any:
    return reduce(getattr, path.split("."), settings)


def _with(config: Config, values: dict[str, float]) -> Config:
    config = deepcopy(config)
    for path, value in values.items():
        *blocks, key = path.split(".")
        reduce(lambda block, name: block.setdefault(name, {}), blocks, config["model"])[key] = value
    return config
