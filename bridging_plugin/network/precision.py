"""bfloat16, which a device either computes in itself or emulates, many times slower."""

from contextlib import AbstractContextManager, nullcontext
from typing import Any

import torch


def has_bfloat16(device: torch.device) -> bool:
    if device.type == "cuda":
        with torch.cuda.device(device):  # The question is about the current device.
            return torch.cuda.is_bf16_supported(including_emulation=False)
    # PyTorch has no public name for this; processors with AMX have these instructions too.
    return device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()


def autocast(device: torch.device, bfloat16: bool) -> AbstractContextManager[Any]:
    return torch.autocast(device.type, torch.bfloat16) if bfloat16 else nullcontext()
