"""A batch is an index into the dataset's tensors."""

import math
from collections.abc import Callable, Iterator, Sequence

import numpy as np
import torch
from torch import Tensor

from gdlbench.blueprint import Signal

EVALUATION_NUMBERS = 100_000  # input numbers in a batch: enough to fill the cores, yet in cache


def batch_count(samples: int, batch_size: int, processes: int = 1) -> int:
    """Batches are of nearly equal size. No process gets one sample: it has no batch statistics."""
    return min(math.ceil(samples / batch_size), samples // (2 * processes))


def in_order(signal: Signal, samples: np.ndarray | Tensor) -> Iterator[Signal]:
    """The samples as evaluation sees them."""
    size = max(1, EVALUATION_NUMBERS * len(signal) // signal.values.numel())
    for index in torch.as_tensor(samples, device=signal.values.device).split(max(size, 8)):
        yield signal.take(index).presented()


class TrainingBatches:
    """Shuffled and augmented batches, drawn from torch's global generator as they are asked for.

    Where several `processes` share a fit, each gets its own part of each batch.
    """

    def __init__(
        self,
        signal: Signal,
        targets: Tensor,
        samples: np.ndarray,
        batch_size: int,
        augmentations: Sequence[Callable[[Signal], Signal]],
        device: torch.device,
        passes: int = 1,
        rank: int = 0,
        processes: int = 1,
    ) -> None:
        self.signal, self.targets, self.samples = signal, targets, torch.from_numpy(samples)
        self.count = batch_count(len(samples), batch_size, processes)
        self.passes, self.rank, self.processes = passes, rank, processes
        self.augmentations, self.device = augmentations, device

    def __len__(self) -> int:
        return self.count * self.passes

    def __iter__(self) -> Iterator[tuple[Signal, Tensor]]:
        orders = [self.samples[torch.randperm(len(self.samples))] for _ in range(self.passes)]
        if self.rank:  # the order is shared, but augmentation and dropout are not
            torch.manual_seed(torch.initial_seed() + (self.rank << 16))
        for order in orders:
            for shared in order.to(self.targets.device).tensor_split(self.count):
                index = shared[self.rank :: self.processes]
                batch = self.signal.take(index).to(self.device).presented(fresh=True)
                for augment in self.augmentations:
                    batch = augment(batch)
                yield batch, self.targets[index].to(self.device)
