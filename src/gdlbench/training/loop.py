"""A fit from its first weights to its record."""

import copy

import numpy as np
import torch
from torch.nn.parameter import is_lazy

from gdlbench.blueprint import Layer, Signal
from gdlbench.blueprint.dry_run import dry_run
from gdlbench.blueprint.estimator import with_estimator
from gdlbench.data.batches import in_order
from gdlbench.data.dataset import Dataset
from gdlbench.domains import Domain
from gdlbench.domains.subsets import subset_signals
from gdlbench.seeding import seeded
from gdlbench.storage import write_json
from gdlbench.tasks.predictor import Predictor
from gdlbench.training.callbacks import Diverged, History
from gdlbench.training.ddp import Rank
from gdlbench.training.descent import train
from gdlbench.training.estimating import estimate
from gdlbench.training.finishing import finish
from gdlbench.training.fit import Fit, Report
from gdlbench.training.transfer import Start

STANDARDISE_SAMPLES = 10_000


def complete(
    fit: Fit,
    domain: Domain,
    dataset: Dataset,
    device: torch.device,
    report: Report,
    rank: Rank,
) -> None:
    config = fit.config
    fit.folder.mkdir(parents=True, exist_ok=True)

    torch.manual_seed(fit.seed_for(0))
    network = domain.build(config.model, dataset.space, dataset.task)
    predictor = Predictor(network, copy.deepcopy(dataset.task))
    signal = subset_signals(config, domain, dataset, device)[0]
    fit_scaling(predictor, dataset, signal, fit.split.train)
    if config.init:
        batch = next(in_order(signal, fit.split.train[:2]))
        Start(config, dataset).load(network, batch, fit.fold, fit.seed)
    domain.adapt(network, in_order(signal, fit.split.train), predictor.task)
    method = estimate if with_estimator(network) else train
    try:
        history = method(fit, domain, dataset, predictor.to(device), report, rank)
    except Diverged:
        if len(fit.split.test):
            raise
        history = History()  # for a trial, that is a result like any other
    if not rank.is_zero:
        return
    if len(fit.split.test):
        if history.best_weights:
            predictor.load_state_dict(history.best_weights)
        with seeded(fit.seed_for(0)):
            notes = domain.conclude(
                predictor.cpu().network, in_order(signal, fit.split.train), predictor.task
            )
        finish(fit, domain, dataset, predictor.to(device), history, notes)
    else:
        write_json(fit.record, history.curve[history.best_epoch - 1] if history.curve else {})
    if not fit.pause:
        (fit.folder / "checkpoint.pt").unlink(missing_ok=True)


def fit_scaling(predictor: Predictor, dataset: Dataset, signal: Signal, train: np.ndarray) -> None:
    # A large dataset's moments are known well enough from a part of it, but not its vocabulary.
    all_measured = len(dataset.measured) == dataset.space.width + dataset.space.edge_width
    part = train[:: 1 + len(train) // STANDARDISE_SAMPLES] if all_measured else train
    if signal.separable or dataset.measured:
        predictor.network.standardise.fit(in_order(signal, part), dataset.measured)
    else:
        predictor.network.standardise.skipped = True
    for layer in predictor.modules():
        if isinstance(layer, Layer):
            layer.set_measured(dataset.measured)
    predictor.task.fit(dataset.targets(train))
    if any(map(is_lazy, predictor.parameters())):  # they take their shapes from a first batch
        dry_run(predictor.network, next(in_order(signal, train[:2])))
