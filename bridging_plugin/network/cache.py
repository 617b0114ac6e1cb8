"""A half-precision disk cache of frozen encoder states, for training only."""

import hashlib
import json
from collections.abc import Sequence

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save
from torch import Tensor

from bridging_plugin.locations import cache_folder, write_whole
from bridging_plugin.network.encoder import FrozenEncoder

# Raise this when the same encoder and tokens come to give other states.
_VERSION = 2


def cached_states(encoder: FrozenEncoder, tokens: Sequence[str], device: torch.device) -> Tensor:
    """The states that `encoder.encode` gives, rounded to half precision."""
    settings = encoder.settings.model_dump(exclude={"name"})
    key = json.dumps([_VERSION, encoder.fingerprint.hex(), settings, list(tokens)])
    path = cache_folder("states") / f"{hashlib.sha256(key.encode()).hexdigest()}.safetensors"
    try:
        states = load_file(path)["states"]
    except (FileNotFoundError, SafetensorError):
        states = encoder.encode([tokens], device)[0].half().cpu()
        write_whole(path, save({"states": states}))
    return states.to(device).float()
