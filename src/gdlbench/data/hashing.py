"""Integer hashes on tensors: exact, so they can settle ties by content."""

import torch
from torch import Tensor


def mix(keys: Tensor) -> Tensor:
    """Scrambles int64 keys, in the manner of SplitMix64. Overflow wraps around."""
    keys = keys + 0x1E3779B97F4A7C15
    keys = (keys ^ (keys >> 30) & 0x3FFFFFFFF) * 0x3F58476D1CE4E5B9
    keys = (keys ^ (keys >> 27) & 0x1FFFFFFFFF) * 0x14D049BB133111EB
    return keys ^ (keys >> 31) & 0x1FFFFFFFF


def hash_rows(values: Tensor) -> Tensor:
    """One key for each vector along the last axis, the same in any floating precision."""
    bits = (values.double() + 0.0).view(torch.long)  # adding zero makes -0.0 into 0.0
    columns = mix(torch.arange(values.shape[-1], device=values.device))
    return mix(bits + columns).sum(-1)
