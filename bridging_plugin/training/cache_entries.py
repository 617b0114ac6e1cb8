"""The files in which training will keep a text's states, found without running the encoder."""

import hashlib
import json
from collections.abc import Sequence
from pathlib import Path

import torch

from bridging_plugin.core.files import cache_folder
from bridging_plugin.network.encoder import _CACHE_VERSION, Encoder, has_bfloat16
from bridging_plugin.network.windows import Batch


def cache_entries(
    encoder: Encoder, tokens: Sequence[str], device: torch.device
) -> dict[Path, tuple[int, int]]:
    """Each file of the frozen layers' states, with the word pieces to encode for it and its bytes.

    The names and shapes are those of `Encoder._run_cached`.
    """
    settings, top, entries = encoder.settings, encoder._frozen_depth, {}
    frozen = sorted({layer for layer in encoder._layers if layer <= top})
    trainable = settings.trainable
    bfloat16 = bool(trainable and trainable.mixed_precision) and has_bfloat16(device)

    def note(batch: Batch) -> torch.Tensor:
        key = [encoder.fingerprint.hex(), top, frozen, batch.ids.tolist(), batch.words.tolist()]
        name = json.dumps([_CACHE_VERSION, settings.cache, [*key, bfloat16]])
        path = cache_folder("states") / f"{hashlib.sha256(name.encode()).hexdigest()}.safetensors"
        rows = len(batch.words) * len(frozen) + batch.ids.numel() * (top < encoder._depth)
        size = rows * encoder.size * getattr(torch, str(settings.cache)).itemsize
        entries[path] = batch.ids.numel(), size
        return torch.empty(len(batch.words), len(encoder._layers), encoder.size)

    encoder._by_window(note, [tokens], torch.device("cpu"), lambda states: states[:0])
    return entries
