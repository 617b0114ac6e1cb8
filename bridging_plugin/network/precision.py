"""Whether a device computes in bfloat16 itself. Elsewhere it is emulated, many times slower."""

import torch


def has_bfloat16(device: torch.device) -> bool:
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    # PyTorch has no public name for this; processors with AMX have these instructions too.
    return device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()
