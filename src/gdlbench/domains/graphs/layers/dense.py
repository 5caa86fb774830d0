"""Dense views of a batch, for the layers that multiply each graph's own matrices."""

import torch
from torch import Tensor

from gdlbench.domains.graphs.signal import Graphs, offsets
from gdlbench.errors import InputError

MAX_NODES = 6000
SMALL = 32  # below this many nodes, another kernel costs more than the padding that it saves


def require_small(layer: str, largest: int) -> None:
    if largest > MAX_NODES:
        raise InputError(
            f"{layer} looks at each pair of nodes, so it takes graphs of up to {MAX_NODES} nodes; "
            f"the largest here has {largest}. Use message passing alone, such as model=gin."
        )


class Buckets:
    """A batch's graphs in buckets of like size, so that a large graph pads few others."""

    def __init__(self, signal: Graphs) -> None:
        sizes, order = signal.sizes.sort(stable=True)
        groups: dict[int, list[int]] = {}
        for size in sizes.tolist():
            groups.setdefault(((size - 1) // SMALL).bit_length(), []).append(size)
        #: The number of graphs in each bucket, and the size of its largest.
        self.shapes = [(len(group), group[-1]) for group in groups.values()]
        #: Each graph's place, counted along all the buckets.
        self.ranks = order.argsort()
        room = sizes.new_tensor([size for count, size in self.shapes for _ in range(count)])
        self.slots = offsets(room)[self.ranks][signal.owner] + signal.places

    def padded(self, rows: Tensor) -> list[Tensor]:
        """Node rows as [graphs, size, channels] for each bucket, zero after a graph's last node."""
        lengths = [count * size for count, size in self.shapes]
        dense = rows.new_zeros(sum(lengths), rows.shape[1]).index_copy_(0, self.slots, rows)
        parts = dense.split(lengths) if len(lengths) > 1 else [dense]
        return [part.view(*shape, -1) for part, shape in zip(parts, self.shapes, strict=True)]

    def packed(self, buckets: list[Tensor]) -> Tensor:
        """The inverse of `padded`."""
        return torch.cat([bucket.flatten(0, 1) for bucket in buckets]).index_select(0, self.slots)
