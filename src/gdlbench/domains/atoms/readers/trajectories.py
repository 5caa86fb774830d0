"""Frames that follow each other are near copies, so a split must keep them together."""

import math
from collections.abc import Sequence

import numpy as np

from gdlbench.domains.atoms.readers.frames import Frame

#: A frame goes on from an earlier one if most atoms have moved less than this, in Å.
STEP = 0.5
#: Trajectories are cut into blocks: about so many, of at least so many frames where ten then fit.
BLOCKS, SHORTEST = 30, 8


def trajectory_blocks(frames: Sequence[Frame]) -> list[int]:
    """A number for each frame, shared by those in one block of a trajectory."""
    room = max(math.ceil(len(frames) / BLOCKS), min(SHORTEST, len(frames) // 10))
    blocks: list[int] = []
    latest: dict[bytes, tuple[np.ndarray, int, int]] = {}
    for number, frame in enumerate(frames):
        kind, positions = frame.numbers.tobytes(), frame.positions
        before, block, count = latest.get(kind, (positions, number, 0))
        steps = positions - before
        steps -= np.median(steps, axis=0)  # a drift of the whole changes nothing
        if count >= room or np.median(np.linalg.norm(steps, axis=1)) > STEP:
            block, count = number, 0
        latest[kind] = positions, block, count + 1
        blocks.append(block)
    return blocks
