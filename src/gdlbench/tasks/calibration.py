"""Calibrated uncertainty: temperature scaling (Guo et al. 2017) and conformal intervals."""

import math

import torch
from torch import Tensor
from torch.nn import functional as F

#: With fewer validation rows, a calibration would mostly fit their noise.
MIN_ROWS = 100
#: And a quantile would be no more than the largest of them.
MIN_CONFORMAL_ROWS = 20
COVERAGE = 0.9
BINS = 10


def conformal_quantile(scores: Tensor, share: float) -> float:
    """What a further score stays within, with a chance of at least `share` (Lei et al. 2018)."""
    if len(scores) < MIN_CONFORMAL_ROWS:
        return math.nan
    return scores.kthvalue(min(math.ceil((len(scores) + 1) * share), len(scores))).values.item()


def calibration_bins(chances: Tensor, classes: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """For each tenth of the probabilities: its rows, their sum, and how many came true.

    They are those of the second of two classes, and else of the predicted class.
    """
    named = chances.argmax(1) if chances.shape[1] > 2 else torch.ones_like(classes)
    own = chances.gather(1, named[:, None])[:, 0]
    place = (own * BINS).long().clamp(max=BINS - 1)
    counts, sums, true = (
        place.bincount(w.to(own), BINS) for w in (own >= 0, own, named == classes)
    )
    return counts, sums, true


@torch.enable_grad()
def fit_calibration(
    logits: Tensor, classes: Tensor, shares: Tensor, with_bias: bool
) -> tuple[Tensor, Tensor]:
    """The gain and the biases under which gain · logits + biases is likeliest.

    A gain alone changes no decision. A rare class needs its bias too (Platt 1999). A weak normal
    prior keeps both finite where the rows are all classified rightly, or lack a class. The rows
    are weighted to the classes' `shares` in training: a few hundred rows tell how well a rare class
    is told apart, but hardly how rare it is.
    """
    logits, values = logits.double(), torch.zeros(1 + logits.shape[1], dtype=torch.float64)
    weights = shares / classes.bincount(minlength=len(shares)).clamp(min=1)
    search = torch.optim.LBFGS(
        [values.requires_grad_()], max_iter=50, line_search_fn="strong_wolfe"
    )

    def loss() -> Tensor:
        search.zero_grad()
        calibrated = logits * values[0].exp() + values[1:] * with_bias
        prior = values.square().sum() / 4 / len(classes)
        (mean := F.cross_entropy(calibrated, classes, weights) + prior).backward()
        return mean.detach()

    search.step(loss)
    return values[0].exp().detach(), values[1:].detach()
