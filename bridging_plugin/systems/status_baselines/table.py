"""Weights by name, as two tensors. An archive thus needs no vocabulary and no pickled object."""

from collections.abc import Iterable, Sequence
from itertools import accumulate, chain
from typing import Any, NamedTuple
from zlib import crc32

import numpy as np
import torch
from scipy.sparse import csr_matrix
from torch import Tensor, nn

Features = list[str]
"""The names of the features that a mention has."""

_LAST_KEY = 2**32
"""Above every hash. Its row is zero, and stands for all unknown names."""


def hashes(names: Iterable[str]) -> np.ndarray:
    return np.fromiter((crc32(name.encode(errors="replace")) for name in names), np.int64)


def offsets(bags: Sequence[Features]) -> list[int]:
    """Where each bag starts among all their names, and where the last one ends."""
    return [0, *accumulate(map(len, bags))]


class Design(NamedTuple):
    """The training mentions' features."""

    keys: np.ndarray
    matrix: csr_matrix
    """Shape: (mentions, keys)"""

    @classmethod
    def of(cls, bags: Sequence[Features]) -> "Design":
        """A feature that occurs only once is left out."""
        found = hashes(chain.from_iterable(bags))
        keys, columns, counts = np.unique(found, return_inverse=True, return_counts=True)
        matrix = csr_matrix((np.ones(len(columns)), columns, offsets(bags)))
        return cls(keys[counts > 1], matrix[:, counts > 1].sorted_indices())


class Table(nn.Module):
    """A row of weights for each known name. It takes its length from what it is filled with."""

    keys: Tensor

    def __init__(self, columns: int) -> None:
        super().__init__()
        self.register_buffer("keys", torch.tensor([_LAST_KEY]))
        self.weights = nn.Parameter(torch.zeros(1, columns))

    def fill(self, keys: np.ndarray, weights: np.ndarray) -> None:
        """`keys` are the names' `hashes`. Of two equal ones, the first counts."""
        keys, first = np.unique(keys, return_index=True)
        self.keys = torch.from_numpy(np.append(keys, _LAST_KEY)).to(self.keys)
        self.weights.data = torch.from_numpy(np.pad(weights[first], ((0, 1), (0, 0)))).to(
            self.weights
        )

    def forward(self, bags: Sequence[Features]) -> Tensor:
        """The sum of each bag's rows. Shape: (bags, columns)"""
        wanted = torch.from_numpy(hashes(chain.from_iterable(bags))).to(self.keys)
        rows = torch.searchsorted(self.keys, wanted)
        rows[self.keys[rows] != wanted] = len(self.keys) - 1
        starts = rows.new_tensor(offsets(bags)[:-1])
        return nn.functional.embedding_bag(rows, self.weights, starts, mode="sum")

    def _load_from_state_dict(self, state: dict[str, Tensor], prefix: str, *rest: Any) -> None:
        length = state.get(f"{prefix}keys", self.keys).numel()
        self.keys = self.keys.new_zeros(length)
        self.weights.data = self.weights.new_zeros(length, self.weights.shape[1])
        super()._load_from_state_dict(state, prefix, *rest)
