"""Small pieces that several parts of the network use."""

import torch
from torch import Tensor, nn
from torch.nn import functional

FEATURE_SIZE = 20

# The first distance of each bucket after bucket 0: 0, 1, 2, 3, 4, 5-7, 8-15, 16-31, 32-63, 64+.
_BUCKET_STARTS = (1, 2, 3, 4, 5, 8, 16, 32, 64)
BUCKETS = len(_BUCKET_STARTS) + 1


def bucket(distances: Tensor) -> Tensor:
    starts = torch.tensor(_BUCKET_STARTS, device=distances.device)
    return torch.bucketize(distances, starts, right=True)


def with_dummy(scores: Tensor) -> Tensor:
    """(mentions, candidates) -> (mentions, options): the dummy scores 0."""
    return functional.pad(scores, (1, 0))


def select(rows: Tensor, indices: Tensor) -> Tensor:
    """`rows[indices]` for a matrix, with a backward pass that is much quicker on a CPU."""
    return rows.index_select(0, indices.flatten()).view(*indices.shape, rows.size(1))


class RowDropout(nn.Dropout):
    """Dropout on (mentions, candidates, size) with one mask for all of a mention's candidates.

    The candidates compete, so they should be judged on the same features; it is cheaper too.
    """

    def forward(self, input: Tensor) -> Tensor:
        if not self.training:
            return input
        return input * super().forward(input.new_ones(input.size(0), 1, input.size(2)))
