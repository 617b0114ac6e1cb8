"""The information status head (equations 2 and 3)."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from bridging_plugin.errors import BridgingError
from bridging_plugin.network.layers import select, with_dummy
from bridging_plugin.systems.constrained_mtl.pairs import Pairs
from bridging_plugin.systems.constrained_mtl.settings import StatusSettings

_MATCH_FEATURES = 3


class StatusHead(nn.Module):
    is_bridging: Tensor
    is_old: Tensor
    """Masks over the labels."""

    def __init__(self, settings: StatusSettings, span_size: int, labels: Sequence[str]) -> None:
        super().__init__()
        self.labels = list(labels)
        self._sees_antecedents = settings.sees_antecedents
        is_bridging = [label in settings.bridging_labels for label in labels]
        if not any(is_bridging) or all(is_bridging):
            raise BridgingError(
                f"the data has the statuses {self.labels}, and model.status.bridging_labels is "
                f"{list(settings.bridging_labels)}: name some of them there, or set model.status "
                "to null for data without information status"
            )
        is_old = [label == settings.old_label for label in labels]
        self.register_buffer("is_bridging", torch.tensor(is_bridging), persistent=False)
        self.register_buffer("is_old", torch.tensor(is_old), persistent=False)
        input_size = 3 * span_size + _MATCH_FEATURES if settings.sees_antecedents else span_size
        self.layers = nn.Sequential(
            nn.Linear(input_size, settings.hidden_size),
            nn.ReLU(),
            nn.Dropout(settings.dropout),
            nn.Linear(settings.hidden_size, settings.hidden_size),
            nn.ReLU(),
            nn.Dropout(settings.dropout),
            nn.Linear(settings.hidden_size, len(labels)),
        )

    def forward(self, spans: Tensor, pairs: Pairs, coreference: Tensor | None) -> Tensor:
        """Logits of shape (rows, labels). `coreference` holds raw scores."""
        own = select(spans, pairs.rows)
        if not self._sees_antecedents or coreference is None:
            return self.layers(own)
        # Shape: (rows, candidates)
        chances = with_dummy(coreference).softmax(1)[:, 1:]
        likely = torch.bmm(chances[:, None], select(spans, pairs.antecedents))[:, 0]
        matches = [pairs.same_string.any(1).float(), pairs.same_head.any(1).float(), chances.sum(1)]
        return self.layers(torch.cat([own, likely, own * likely, torch.stack(matches, 1)], dim=1))

    def bridging_log_odds(self, logits: Tensor) -> Tensor:
        return logits[:, self.is_bridging].logsumexp(1) - logits[:, ~self.is_bridging].logsumexp(1)
