"""Where `allennlp cross-validate` keeps its predictions, and finding them there."""

import re
from pathlib import Path

from bridging_plugin.errors import InputError, first_few

SPLITS = ("dev", "test")
# A fold's folder, or the log beside it.
_FOLD = re.compile(r"seed-(\d+)/fold-(\d+)(\.log)?")


def fold_folder(folder: Path, seed: int, fold: int) -> Path:
    return folder / f"seed-{seed}" / f"fold-{fold}"


def predictions_file(fold: Path, split: str) -> Path:
    return fold / f"{split}-predictions.jsonl"


def predictions_by_seed(folder: Path, split: str) -> dict[int, list[Path]]:
    """Each fold's file, from a folder of `cross-validate` or one seed of it. Any other has none.

    `cross-validate` makes every fold's folder at its start, so that unfinished ones show.
    """
    found = [*folder.glob("seed-*/fold-*"), *folder.resolve().glob("fold-*")]
    names = (_FOLD.fullmatch(f"{path.parent.name}/{path.name}") for path in found)
    numbers = [(int(match[1]), int(match[2])) for match in names if match]
    if not numbers:
        if inner := next(folder.glob("*/seed-*/fold-0"), None):
            cause = f"this folder holds several runs; name each, as in {inner.parents[1]}"
            raise InputError(cause, str(folder))
        return {}
    top = folder if any(folder.glob("seed-*")) else folder.resolve().parent
    count = max(fold for _, fold in numbers) + 1
    folds = {seed: [fold_folder(top, seed, k) for k in range(count)] for seed, _ in sorted(numbers)}
    _check_finished([fold for own in folds.values() for fold in own], split, folder)
    return {seed: [predictions_file(fold, split) for fold in own] for seed, own in folds.items()}


def _check_finished(folds: list[Path], split: str, folder: Path) -> None:
    missing = {own: [f for f in folds if not predictions_file(f, own).exists()] for own in SPLITS}
    if not missing[split]:
        return
    if other := next((own for own in SPLITS if not missing[own]), None):
        raise InputError(f"this run is scored on {other}; use --split {other}", str(folder))
    names = [f"{fold.parent.name}/{fold.name}" for fold in missing[split]]
    listed = first_few(names)
    raise InputError(
        f"{len(names)} of {len(folds)} folds are unfinished ({listed}); run the same `allennlp` "
        "command again, or delete the folder of a seed that you do not want",
        str(folder),
    )
