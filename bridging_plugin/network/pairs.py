"""The hidden layer that reads a mention beside each of its candidates."""

from torch import Tensor, nn

from bridging_plugin.network.layers import RowDropout


class PairLayer(nn.Module):
    """One layer over [mention; candidate; their product; features], computed in parts.

    That way the first two parts cost a product for each mention, and not for each pair.
    """

    def __init__(self, input_size: int, size: int, features: int, dropout: float) -> None:
        super().__init__()
        self.anaphor = nn.Linear(input_size, size)
        self.antecedent = nn.Linear(input_size, size, bias=False)
        self.product = nn.Linear(input_size, size, bias=False)
        self.features = nn.Linear(features, size, bias=False) if features else None
        self.dropout = RowDropout(dropout)

    def forward(
        self, own: Tensor, others: Tensor, terms: Tensor, features: Tensor | None
    ) -> Tensor:
        """`own` is (rows, input size), and all else (rows, candidates, a size).

        `terms` is `self.antecedent` of the candidates, with whatever else the caller adds.
        """
        hidden = self.product(own[:, None] * others)
        if self.features is not None:
            hidden += self.features(features)
        hidden += terms
        hidden += self.anaphor(own)[:, None]
        return self.dropout(hidden.relu_())
