"""Frames: a few elements for each sample, to average over in place of a group (Puny et al. 2022).

They bring x and g·x to the same few poses, so the average is as symmetric as one over the group.
"""

import warnings

import torch
from torch import Tensor

from gdlbench.blueprint import Signal
from gdlbench.errors import InputError

#: The rotations that keep each axis in its place. The first two keep z upright.
HALF_TURNS = [[1, 1, 1], [-1, -1, 1], [1, -1, -1], [-1, 1, -1]]


def orderless_mean(signal: Signal, values: Tensor) -> Tensor:
    """Each sample's mean, to the same last bit in any order: its sums are of whole numbers.

    Where two axes are equally long, rounding picks them, and it must not depend on the order.
    """
    unit = signal.reduce(values.detach().abs(), "max").clamp(min=1e-200) / 2**26
    scaled = values.detach() / signal.spread(unit)
    high, low = scaled.round(), ((scaled - scaled.round()) * 2**26).round()
    mean = (signal.reduce(high, "mean") + signal.reduce(low, "mean") / 2**26) * unit
    return mean + signal.reduce(values - values.detach(), "mean")  # zero, but for its gradient


def coordinates(signal: Signal) -> Tensor:
    positions = getattr(signal, "positions", None)
    if positions is None and not signal.type.positions:
        raise InputError("Frames are read off the points' positions, and these inputs have none.")
    return (signal.values[..., :3] if positions is None else positions).double()


def centroids(signal: Signal) -> Tensor:
    return orderless_mean(signal, coordinates(signal))


def centred(signal: Signal) -> Tensor:
    return coordinates(signal) - signal.spread(centroids(signal))


def principal_frames(signal: Signal, axes: int = 3, *, warn: bool = False) -> Tensor:
    """[frames, samples, 3, 3]: the rotations onto each sample's principal axes, the shortest first.

    There are four, or two that keep z upright if only 2 `axes` rotate. They are a frame for samples
    in general position, whose axes differ in length.
    """
    points = centred(signal)[..., :axes]
    products = (points[..., None] * points[..., None, :]).flatten(-2)
    covariance = orderless_mean(signal, products).unflatten(1, (axes, axes))
    # NaN is left for the loss to report: eigh would raise.
    variances, columns = torch.linalg.eigh(covariance.nan_to_num())
    if warn and (variances.diff() <= 1e-6 * variances[:, -1:]).any():
        warnings.warn(
            "A sample has two principal axes of one length, as a cube or benzene does. It has no "
            "frame, so the average is not exactly symmetric under rotations of it.",
            stacklevel=1,
        )
    rows = columns.mT
    rotations = torch.eye(3).to(rows).repeat(len(rows), 1, 1)
    rotations[:, :axes, :axes] = rows
    rotations[:, 0, :axes] = rows[:, 0] * rows.detach().det().sign()[:, None]
    return rows.new_tensor(HALF_TURNS[: 2 ** (axes - 1)])[:, None, :, None] * rotations
