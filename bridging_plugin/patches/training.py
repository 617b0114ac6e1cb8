"""Gaps in AllenNLP's training, on one device and distributed."""

import logging
import re
from typing import Any

from allennlp.commands import train
from allennlp.common import params
from allennlp.common.checks import ConfigurationError
from allennlp.common.util import is_distributed, is_global_primary
from allennlp.nn.parallel import TorchDdpAccelerator
from allennlp.nn.util import dist_reduce_sum
from allennlp.training import GradientDescentTrainer, util
from torch.multiprocessing import ProcessRaisedException

from bridging_plugin.core.settings import merged
from bridging_plugin.corpora import VARIABLES

# Jsonnet cannot ask whether a variable is set, so the configs get these as "" when they are not.
OPTIONAL_VARIABLES = (
    *VARIABLES,
    "BRIDGING_CORPUS",
    "BRIDGING_DATA",
    "BRIDGING_IS_SIZE",
    "BRIDGING_PRETRAINED",
)

logger = logging.getLogger(__name__)

_environment_variables = params._environment_variables
_validate = GradientDescentTrainer._validation_loss
_run = train.TrainModel.run
_train_model = train.train_model

_USER_ERROR = re.compile(r"^(?:bridging_plugin\.errors|allennlp\.common\.checks)\.\w+: (.*)", re.M)


def patch() -> None:
    params._environment_variables = _with_optional_variables
    GradientDescentTrainer._validation_loss = _validate_every_batch
    train.TrainModel.run = _show_data_and_run
    train.train_model = _train
    # It warns in every epoch of each long document, which rightly gets a batch of its own.
    logging.getLogger("allennlp.data.samplers.max_tokens_batch_sampler").setLevel(logging.ERROR)
    # A batch that lacks a layer gives that layer's head no gradient, which is otherwise an error.
    TorchDdpAccelerator.__init__.__kwdefaults__["find_unused_parameters"] = True


def _with_optional_variables() -> dict[str, str]:
    return dict.fromkeys(OPTIONAL_VARIABLES, "") | _environment_variables()


def fold_count(config: dict[str, Any]) -> int:
    """A fixed split is one fold."""
    folds = config["dataset_reader"].get("folds")
    return folds.get("count", 10) if folds else 1


def _take_tuned_values(config: dict[str, Any]) -> None:
    """`allennlp tune` leaves each fold's own changes to `model` under `tuned`."""
    if tuned := config.pop("tuned", None):
        if len(tuned) != fold_count(config):
            raise ConfigurationError(f"`tuned` is for {len(tuned)} folds: keep those, or remove it")
        fold = config["dataset_reader"]["folds"].get("index", 0)
        config["model"] = merged(config["model"], dict(enumerate(tuned)).get(fold, {}))
        logger.info("The model takes fold %s's values from `tuned`", fold)


def _train(params: Any, *arguments: Any, **options: Any) -> Any:
    _take_tuned_values(params.params)
    try:
        return _train_model(params, *arguments, **options)
    except ProcessRaisedException as error:  # It has a worker's traceback as its text.
        if messages := _USER_ERROR.findall(str(error)):
            raise ConfigurationError(messages[-1]) from error
        raise


def _validate_every_batch(trainer: Any, epoch: int) -> Any:
    """AllenNLP's workers all stop when one runs out, and the others' last batches go unscored.

    Validation needs no exchange between workers unless the model itself is sharded over them.
    """
    wrapped = trainer._ddp_wrapped_model
    if not trainer._distributed or wrapped.is_sharded:
        return _validate(trainer, epoch)
    trainer._distributed, trainer._ddp_wrapped_model = False, None
    try:
        return _validate(trainer, epoch)
    finally:
        trainer._distributed, trainer._ddp_wrapped_model = True, wrapped


def _show_data_and_run(run: Any) -> dict[str, Any]:
    """AllenNLP shows a model its training data only batch by batch."""
    loader = getattr(run.trainer, "data_loader", None)
    if hasattr(run.model, "before_training") and loader is not None and is_global_primary():
        run.model.before_training(loader.iter_instances())
    return _run_and_test_on_every_worker(run)


def _run_and_test_on_every_worker(run: Any) -> dict[str, Any]:
    """AllenNLP leaves `evaluate_on_test` to one worker, which has only its share of the data."""
    metrics = _run(run)
    loader = run.evaluation_data_loader
    if not is_distributed() or not run.evaluate_on_test or loader is None:
        return metrics
    run.evaluation_data_loader = None  # So that `finish` does not evaluate again.
    figures = util.evaluate(run.model, loader, run.trainer.cuda_device, run.batch_weight_key)
    batches = len(loader) if "loss" in figures else 0
    total_loss = dist_reduce_sum(figures.get("loss", 0.0) * batches)
    if total_batches := dist_reduce_sum(batches):
        figures["loss"] = total_loss / total_batches
    return metrics | {f"test_{name}": value for name, value in figures.items()}
