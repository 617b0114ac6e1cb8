"""`allennlp tune`: search the grids of Kobayashi, Hou & Ng (2022, section 4.1.4) with Optuna."""

import argparse
import json
import sys
from collections.abc import Iterator
from dataclasses import replace
from functools import reduce
from pathlib import Path
from typing import Any

from allennlp.commands.subcommand import Subcommand

from bridging_plugin.core.arguments import at_least
from bridging_plugin.core.settings import merged
from bridging_plugin.errors import BridgingError
from bridging_plugin.patches.training import fold_count
from bridging_plugin.scoring import tables
from bridging_plugin.systems.constrained_mtl.settings import MultiTaskSettings
from bridging_plugin.training import runs
from bridging_plugin.training.experiments import (
    Config,
    Experiment,
    Run,
    System,
    add_command,
    gold_of,
    load_config,
    outcome,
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
            "--trials", type=at_least(1), default=50, help="for each fold, with earlier ones"
        )
        subparser.add_argument(
            "--folds", type=at_least(1), help="tune only the first so many folds (default: all)"
        )
        return subparser


def search_space(settings: MultiTaskSettings) -> dict[str, tuple[float, ...]]:
    """The grid of each value that has an effect in this model. One that is 0 stays switched off."""
    status, coreference = settings.status is not None, settings.coreference
    has_costs = settings.loss.kind in ("max_margin", "margin_likelihood")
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
        (has_costs, "loss.bridging_costs", errors, COSTS),
        (has_costs and coreference, "loss.coreference_costs", errors, COSTS),
        (status, "loss.status_costs", ["bridging", "other"], COSTS),
        (soft and status, "constraints", ["p1", "p3"], HARDNESS),
        (soft and status and coreference, "constraints", ["p2", "p4"], HARDNESS),
        (soft and coreference, "constraints", ["p5"], HARDNESS),
    ]
    space = {f"{b}.{key}": grid for used, b, keys, grid in groups if used for key in keys}
    return {path: grid for path, grid in space.items() if _value(settings, path) != 0}


def tune(arguments: argparse.Namespace) -> None:
    """Search loss weights, costs and hardness coefficients on dev resolution F.

    Each fold has a search of its own, since its dev documents are another fold's test documents.
    """
    config = load_config(arguments.param_path, arguments.overrides)
    if config["model"].get("type") != "constrained_mtl":
        raise BridgingError("tune needs a config whose model is constrained_mtl")
    if "tuned" in config:
        raise BridgingError("this config has been tuned: start from the one that it came from")
    settings = MultiTaskSettings.parse(config["model"])
    space = search_space(settings)
    own = {path: _value(settings, path) for path in space}
    experiment = Experiment(arguments, f"{Path(arguments.param_path).stem}-tuning", config)
    # No study is stored for data that is missing.
    experiment.plan({"": System(config, seeds=arguments.seeds)})
    searched = [run for run in experiment.runs[""] if run.fold < (arguments.folds or run.fold + 1)]
    experiment.estimate([list(_all_trials(searched, experiment.folder, arguments.trials))])
    folds, setup = range(fold_count(config)), {"config": config, "seeds": arguments.seeds}
    studies = [
        _open_study(experiment.folder, run.fold, setup | {"data": runs.fingerprint(run.config)})
        for run in searched
        if run.seed == 1
    ]
    for study in studies:
        if not study.trials:  # Start from the config's own values, so that there is a yardstick.
            study.enqueue_trial({path: own[path] for path in space if own[path] in space[path]})

    while trials := dict(_next_trials(studies, arguments.trials)):
        systems = {}
        for fold, trial in trials.items():
            values = {path: trial.suggest_categorical(path, grid) for path, grid in space.items()}
            tried, folder = merged(config, {"model": _nested(values)}), f"trial-{trial.number}"
            systems[str(fold)] = System(tried, folder, arguments.seeds, fold=fold)
        experiment.plan(systems)
        experiment.execute(estimate=False)
        for (fold, trial), planned in zip(trials.items(), experiment.runs.values(), strict=True):
            report = tables.report(outcome(gold_of(planned), planned))
            if report["failures"]:
                cause = f"and a rerun tries it again: {report['failures'][0]['error']}"
                raise BridgingError(f"trial {trial.number} failed, {cause}")
            studies[fold].tell(trial, report["mean"]["resolution.f1"])

    found = [
        {"trial": best.number, "dev_resolution_f1": best.value, "model": best.params}
        for best in (study.best_trial for study in studies)
    ]
    tuned = [_nested(found[fold]["model"] if fold < len(found) else own) for fold in folds]
    winner = merged(config, {"model": tuned[0]}) | ({"tuned": tuned} if len(folds) > 1 else {})
    (experiment.folder / "best.json").write_text(json.dumps(winner, indent=2), "utf-8")
    result = found[0] | {"folds": found, "notices": experiment.notices}
    sys.stdout.write(json.dumps(result, indent=2) + "\n")


def _all_trials(searched: list[Run], folder: Path, count: int) -> Iterator[Run]:
    """The runs of all trials, with the config's own values for those that are yet to be drawn."""
    for number in range(count):
        for run in searched:
            yield replace(run, folder=folder / f"trial-{number}" / run.folder.relative_to(folder))


def _next_trials(studies: list[Any], count: int) -> Iterator[tuple[int, Any]]:
    """One for each fold that needs more, because a trial's values depend on the scores so far."""
    import optuna

    state = optuna.trial.TrialState
    for fold, study in enumerate(studies):
        if len(study.get_trials(states=[state.COMPLETE])) >= count:
            continue
        # A trial that was cut short keeps its number and values, so its runs resume too.
        if unfinished := study.get_trials(states=[state.RUNNING]):
            yield fold, optuna.Trial(study, unfinished[0]._trial_id)
        else:
            # A fixed seed would repeat its draws after each restart.
            study.sampler = optuna.samplers.TPESampler(seed=len(study.trials))
            yield fold, study.ask()


def _open_study(folder: Path, fold: int, setup: dict[str, Any]) -> Any:
    import optuna
    from optuna.storages.journal import JournalFileBackend, JournalFileOpenLock

    folder.mkdir(parents=True, exist_ok=True)
    file = str(folder / "study.log")
    # The default lock is a symbolic link, which on Windows takes a special right to make.
    journal = JournalFileBackend(file, lock_obj=JournalFileOpenLock(file))
    study = optuna.create_study(
        storage=optuna.storages.JournalStorage(journal),
        study_name=f"fold-{fold}",
        direction="maximize",
        load_if_exists=True,
    )
    if study.user_attrs.get("setup", setup) != setup:
        raise BridgingError(
            f"{folder} holds a study with other settings or data: delete it, or use another"
        )
    study.set_user_attr("setup", setup)
    return study


def _value(settings: MultiTaskSettings, path: str) -> Any:
    return reduce(getattr, path.split("."), settings)


def _nested(values: dict[str, float]) -> Config:
    nested: Config = {}
    for path, value in values.items():
        *blocks, key = path.split(".")
        reduce(lambda block, name: block.setdefault(name, {}), blocks, nested)[key] = value
    return nested
