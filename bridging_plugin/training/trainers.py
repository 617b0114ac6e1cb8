"""The `fit` trainer for models that learn from all documents at once, and a quicker AdamW."""

from pathlib import Path
from typing import Any, Optional

import torch
from allennlp.common import Tqdm
from allennlp.data import DataLoader
from allennlp.models import Model
from allennlp.training import Trainer, util
from allennlp.training.optimizers import Optimizer, make_parameter_groups

from bridging_plugin.errors import BridgingError
from bridging_plugin.models.baselines import FittedModel


@Trainer.register("fit")
class FitTrainer(Trainer):
    """Fits the model on the CPU, and scores it on any validation data. It takes no settings."""

    def __init__(
        self,
        serialization_dir: str,
        model: Model,
        data_loader: DataLoader,
        validation_data_loader: Optional[DataLoader] = None,
    ) -> None:
        super().__init__(serialization_dir, cuda_device=-1)
        if not isinstance(model, FittedModel):
            raise BridgingError(
                "the fit trainer is only for collective, cascade_collective and rules_svm models"
            )
        self.model = model
        self.data_loader, self._validation = data_loader, validation_data_loader
        self._weights = Path(serialization_dir) / "best.th"

    def train(self) -> dict[str, Any]:
        documents = [own["documents"].metadata for own in self.data_loader.iter_instances()]
        with self.model.annotator.step(cached=True):
            self.model.annotator.fit(Tqdm.tqdm(documents, desc="Parsing", unit=" documents"))
        torch.save(self.model.state_dict(), self._weights)
        if self._validation is None:
            return {}
        scores = util.evaluate(self.model, self._validation)
        return {f"best_validation_{name}": value for name, value in scores.items()}

    def get_best_weights_path(self) -> Optional[str]:
        return str(self._weights) if self._weights.exists() else None


@Optimizer.register("fused_adamw")
class FusedAdamW(Optimizer, torch.optim.AdamW):
    """The updates of `adamw` in one kernel, which is several times faster on a CPU."""

    def __init__(
        self,
        model_parameters: list[tuple[str, torch.nn.Parameter]],
        lr: float,
        weight_decay: float = 0.01,
        parameter_groups: Optional[list[tuple[list[str], dict[str, Any]]]] = None,
    ) -> None:
        groups = make_parameter_groups(model_parameters, parameter_groups)
        super().__init__(params=groups, lr=lr, weight_decay=weight_decay, fused=True)
