"""Fitting a model whose head is an `Estimator`. Its history has one epoch."""

import time
from typing import Any

import torch

from gdlbench.blueprint.estimator import with_estimator
from gdlbench.data.batches import in_order
from gdlbench.data.dataset import Dataset
from gdlbench.domains import Domain
from gdlbench.domains.subsets import subset_signals
from gdlbench.tasks.predictor import Predictor
from gdlbench.training.callbacks import History
from gdlbench.training.ddp import Rank
from gdlbench.training.fit import Fit, Progress, Report
from gdlbench.training.scoring import Watched, held_out_subsets, subset_scores

#: The training scores are from at most so many samples.
SCORED = 500


def estimate(
    fit: Fit,
    domain: Domain,
    dataset: Dataset,
    predictor: Predictor,
    report: Report,
    rank: Rank,
) -> History:
    if not rank.is_zero:
        return History()
    started, task, samples = time.time(), predictor.task, fit.split.train
    device = predictor.network.device
    signal, tested = subset_signals(fit.config, domain, dataset, device)
    network: Any = with_estimator(predictor.cpu().network)
    with torch.no_grad():
        rows = [
            (network.eval().features(batch.to("cpu")).values, task.targets(batch).cpu())
            for batch in in_order(signal, samples)
        ]
    features, targets = map(torch.cat, zip(*rows, strict=True))
    network.head.fit(features, task.averageable(targets))
    network.output.load_state_dict(  # the estimator gives the outputs itself
        {"weight": torch.eye(task.width), "bias": torch.zeros(task.width)}
    )
    subsets = held_out_subsets(fit, signal, tested)
    subsets["train"] = Watched(signal, samples[:: 1 + len(samples) // SCORED])
    row = {"epoch": 1} | subset_scores(predictor.to(device), subsets)
    report(Progress(fit.folder, 1.0, row))
    return History([row], 1, spans={fit.invocation: [started, time.time()]})
