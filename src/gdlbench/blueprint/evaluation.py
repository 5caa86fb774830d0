"""Running a network to evaluate it."""

from collections import deque
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import torch
from torch import nn
from torch.backends import cuda, cudnn, mkldnn

from gdlbench.blueprint.signal import Signal

#: Each may be set to round float32, as TF32 does, by more than a symmetry is allowed to fail.
KERNELS = (cuda.matmul, cudnn.conv, mkldnn.matmul, mkldnn.conv)  # type: ignore[attr-defined]


@contextmanager
def evaluating(network: nn.Module) -> Iterator[Callable[[Signal], Signal]]:
    """The network in evaluation mode and in its weights' full precision, for a batch anywhere.

    No gradients are kept, but a layer may take one within `torch.enable_grad()`, as forces need.
    """
    weight = next(network.parameters())
    training = network.training
    precisions = [kernel.fp32_precision for kernel in KERNELS]
    try:
        if training:
            network.eval()
        for kernel in KERNELS:
            kernel.fp32_precision = "ieee"
        with torch.no_grad():
            yield lambda batch: network(batch.to(weight.device).cast(weight.dtype))
    finally:
        for kernel, precision in zip(KERNELS, precisions, strict=True):
            kernel.fp32_precision = "none"  # which inherits torch's general setting
            if kernel.fp32_precision != precision:
                kernel.fp32_precision = precision
        if training:
            network.train()


def last_layer(module: nn.Module, run: Callable[[], object]) -> tuple[str, tuple[Any, ...]]:
    """The name and the arguments of the last layer with weights that `run` calls.

    If it calls none, both are empty.
    """
    met: deque[tuple[str, tuple[Any, ...]]] = deque([("", ())], maxlen=1)
    with ExitStack() as hooks:
        for name, layer in module.named_modules():
            if [*layer.parameters(recurse=False)]:
                hook = layer.register_forward_pre_hook(lambda _, x, n=name: met.append((n, x)))
                hooks.enter_context(hook)
        run()
    return met[0]
