"""CUDA graphs, imitated on the CPU: operators are noted once, and run again on the same memory."""

from contextlib import contextmanager, nullcontext
from types import SimpleNamespace

import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves, tree_map_only

WAITING = {torch.Tag.data_dependent_output, torch.Tag.dynamic_output_shape}


def waits_for_values(operator, arguments):
    if operator is torch.ops.aten.index.Tensor:  # tagged for its masks alone
        return any(index is not None and index.dtype == torch.bool for index in arguments[1])
    return bool(WAITING.intersection(operator.tags))


def tensors(tree):
    return [leaf for leaf in tree_leaves(tree) if isinstance(leaf, torch.Tensor)]


class Tape(TorchDispatchMode):
    """Like a capture, it leaves no trace of the step that it notes, and a replay runs no Python."""

    def __init__(self):
        super().__init__()
        self.calls, self.before = [], {}

    def __torch_dispatch__(self, operator, _, arguments=(), options=None):
        if waits_for_values(operator, arguments):
            raise RuntimeError(f"{operator} waits for the device")
        for tensor in tensors((arguments, options)):
            memory = tensor.untyped_storage()
            if memory.data_ptr() not in self.before:
                self.before[memory.data_ptr()] = memory, memory.clone()
        results = operator(*arguments, **(options or {}))
        if not operator.is_view and torch.Tag.inplace_view not in operator.tags:
            # Aliases, because a tensor may later be reshaped in place.
            noted = tree_map_only(
                torch.Tensor, torch.ops.aten.alias.default, (arguments, options or {}, results)
            )
            self.calls.append((operator, *noted))
        return results

    @contextmanager
    def capture(self, *_):
        with torch.random.fork_rng(devices=[]), self:
            yield
        for memory, contents in self.before.values():
            memory.copy_(contents)

    @torch.no_grad()
    def replay(self):
        for operator, arguments, options, results in self.calls:
            fresh = operator(*arguments, **options)
            for slot, value in zip(tensors(results), tensors(fresh), strict=True):
                slot.copy_(value)


def imitate_cuda_graphs(monkeypatch):
    """Gives the list that will hold each tape."""
    tapes, stream = [], SimpleNamespace(wait_stream=lambda _: None)
    imitations = {
        "torch.cuda.CUDAGraph": lambda: tapes.append(Tape()) or tapes[-1],
        "torch.cuda.graph": Tape.capture,
        "torch.cuda.graph_pool_handle": lambda: None,
        "torch.cuda.stream": nullcontext,
        "torch.cuda.current_stream": lambda: stream,
        "gdlbench.training.replay.side_stream": lambda: stream,
    }
    for name, imitation in imitations.items():
        monkeypatch.setattr(name, imitation)
    return tapes
