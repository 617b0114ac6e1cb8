"""A disk cache of the frozen layers' states, for training only."""

import hashlib
import json
from collections.abc import Callable
from typing import Any

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save
from torch import Tensor

from bridging_plugin.core.files import cache_folder, write_whole
from bridging_plugin.network.settings import CachePrecision

# Raise this when the same key comes to give other states.
_VERSION = 3


def cached(
    key: Any,
    compute: Callable[[], dict[str, Tensor]],
    precision: CachePrecision | None,
    device: torch.device,
) -> dict[str, Tensor]:
    """What `compute` gives, rounded to `precision` the first time too. `key` must be JSON."""
    if precision is None:
        return compute()
    digest = hashlib.sha256(json.dumps([_VERSION, precision, key]).encode()).hexdigest()
    path = cache_folder("states") / f"{digest}.safetensors"
    try:
        states = load_file(path)
    except (FileNotFoundError, SafetensorError):
        dtype = getattr(torch, precision)
        # A few of ModernBERT's states lie near the end of half precision's range.
        limit = torch.finfo(dtype).max
        states = {
            name: own.clamp(-limit, limit).to("cpu", dtype) for name, own in compute().items()
        }
        write_whole(path, save(states))
    return {name: own.to(device, torch.float32) for name, own in states.items()}
