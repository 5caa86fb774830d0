"""Pairing the points of two samples whose order means nothing."""

import scipy
import torch
from torch import Tensor


def best_match(ours: Tensor, theirs: Tensor) -> Tensor:
    """The order of their rows that lies closest to ours. Both are [points, channels]."""
    costs = torch.cdist(ours, theirs, p=1).nan_to_num().cpu()
    return torch.from_numpy(scipy.optimize.linear_sum_assignment(costs)[1]).to(ours.device)
