"""A training run that checks its corpora first, and says which data it used."""

import logging
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from allennlp.commands.train import TrainModel
from allennlp.common import Params

from bridging_plugin.core.files import user_path
from bridging_plugin.corpora import VARIABLES
from bridging_plugin.errors import BridgingError
from bridging_plugin.training.estimates import estimating
from bridging_plugin.training.runs import as_json, device_of, first_stages_on

logger = logging.getLogger(__name__)


@TrainModel.register("checked", constructor="from_partial_objects")
class CheckedTraining(TrainModel):
    """AllenNLP's training, with two more keys at the top of the config.

    `corpora` maps environment variables to the folders that they name, so that an error can say
    which variable to mend. `notices` are shown at the start and at the end.
    """

    notices: list[str]

    @classmethod
    def from_params(cls, params: Params, **extras: Any) -> "CheckedTraining":
        own = {key: params.pop(key, None, keep_as_dict=True) for key in ("corpora", "notices")}
        if extras.get("local_rank"):  # Of distributed workers, the first speaks for all.
            own["notices"] = None
        with announce(own) as notices, first_stages_on(device_of(as_json(params))):
            run = super().from_params(params, **extras)
        run.notices = notices
        return run

    @staticmethod
    def dry_run(params: Params, folder: Path, recover: bool) -> str:
        """What `allennlp train --dry-run` prints, for any config with one of our models."""
        config = as_json(params)
        with announce(config), estimating() as estimate:
            estimate.add([(config, folder if recover else None)])
        return estimate.text(folder)

    def finish(self, metrics: dict[str, Any]) -> None:
        super().finish(metrics)
        _show(self.notices)


@contextmanager
def announce(config: Mapping[str, Any]) -> Iterator[list[str]]:
    """Show and yield the notices. An error about a corpus's folder gets its variable's name."""
    corpora: dict[str, str] = config.get("corpora") or {}
    notices: list[str] = config.get("notices") or []
    _show(notices)
    for variable, folder in corpora.items():
        if not user_path(folder).exists():
            raise BridgingError(f"there is nothing at {folder}. {_remedy(variable)}")
    try:
        yield notices
    except BridgingError as error:
        named = [name for name, folder in corpora.items() if str(Path(folder)) in str(error)]
        if not named:
            raise
        raise BridgingError(f"{error}. {' '.join(map(_remedy, named))}") from error


def _remedy(variable: str) -> str:
    remedy = f"Set {variable} to the corpus's folder (see docs/corpora.md)"
    if variable in VARIABLES and VARIABLES[variable].repository:
        remedy += (
            ", or run `make data`; outside a clone, `bridging copy-configs .` and then "
            "`python scripts/fetch_data.py`"
        )
    return f"{remedy}."


def _show(notices: list[str]) -> None:
    for notice in notices:
        logger.warning("\n%s\n%s\n%s", "=" * 79, notice, "=" * 79)
