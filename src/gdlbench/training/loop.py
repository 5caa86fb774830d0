"""A fit from its first weights to its record."""

import copy
import logging
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any

import numpy as np
import torch
from pytorch_lightning import Trainer
from torch.nn.parameter import is_lazy

from gdlbench.blueprint import Signal
from gdlbench.blueprint.dry_run import dry_run
from gdlbench.blueprint.estimator import with_estimator
from gdlbench.data.batches import TrainingBatches, in_order
from gdlbench.data.dataset import Dataset
from gdlbench.domains import Domain
from gdlbench.domains.subsets import subset_signals
from gdlbench.errors import RunError
from gdlbench.seeding import seeded
from gdlbench.storage import write_json
from gdlbench.tasks.predictor import Predictor
from gdlbench.training.callbacks import Closing, Diverged, Epochs, History
from gdlbench.training.ddp import Rank
from gdlbench.training.estimating import estimate
from gdlbench.training.finishing import finish
from gdlbench.training.fit import Fit, Report
from gdlbench.training.module import Learner, is_lean
from gdlbench.training.parts import make_callbacks, make_loss
from gdlbench.training.plan import passes
from gdlbench.training.replay import replayable
from gdlbench.training.scoring import held_out_subsets, subset_scores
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
            domain.conclude(
                predictor.cpu().network, in_order(signal, fit.split.train), predictor.task
            )
        finish(fit, domain, dataset, predictor.to(device), history)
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
    predictor.task.fit(dataset.targets(train))
    if any(map(is_lazy, predictor.parameters())):  # they take their shapes from a first batch
        dry_run(predictor.network, next(in_order(signal, train[:2])))


@contextmanager
def quiet_lightning() -> Iterator[None]:
    for name in ("pytorch_lightning", "lightning_fabric"):
        logging.getLogger(name).setLevel(logging.ERROR)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="pytorch_lightning|lightning_fabric")
        warnings.filterwarnings("ignore", "Grad strides do not match")  # under DDP, for forces
        yield


def train(
    fit: Fit,
    domain: Domain,
    dataset: Dataset,
    predictor: Predictor,
    report: Report,
    rank: Rank,
) -> History:
    """Fit the weights by gradient descent, under Lightning."""
    config, device = fit.config, predictor.network.device
    signal, tested = subset_signals(config, domain, dataset, device)
    transforms: dict[str, Any] = {**domain.groups, **domain.augmentations}
    augmentations = [transforms[name] for name in config.data.augment]
    reads_values = config.optim.loss or config.optim.class_weights or config.trainer.detect_anomaly
    recordable = rank.size == 1 and signal.values.is_cuda and is_lean(config) and not reads_values
    recorded = recordable and config.trainer.replay
    batches = TrainingBatches(
        signal,
        fit.split.train,
        int(config.data.batch_size),
        augmentations,
        device,
        padding=domain.padding
        if recorded and replayable(predictor, signal, *augmentations)
        else None,
        passes=passes(config, dataset),
        rank=rank.index,
        processes=rank.size,
    )
    watched = held_out_subsets(fit, signal, tested) if rank.is_zero else {}  # each counts once
    score_held_out = partial(subset_scores, predictor, watched)
    loss = make_loss(config.optim, predictor.task, dataset.targets(fit.split.train), device)
    learner, others = Learner(predictor, config, batches, loss), make_callbacks(config)
    epochs = Epochs(fit, learner, score_held_out, report, rank, others)
    with quiet_lightning(), rank.joined(learner, device) as placement, ExitStack() as stack:
        stack.callback(learner.forget_recordings)
        if config.trainer.deterministic and not torch.are_deterministic_algorithms_enabled():
            stack.callback(torch.use_deterministic_algorithms, False)
        Trainer(
            accelerator=config.trainer.accelerator,
            devices=[device.index] if device.type == "cuda" else 1,
            max_epochs=fit.pause or learner.epochs,
            min_epochs=config.trainer.min_epochs,
            callbacks=[epochs, *others, Closing(epochs)],
            logger=epochs.logged if others else False,
            log_every_n_steps=1,
            default_root_dir=fit.folder,
            deterministic=config.trainer.deterministic or None,
            detect_anomaly=config.trainer.detect_anomaly,
            enable_progress_bar=False,
            enable_model_summary=False,
            **placement,
        ).fit(learner, learner.loader)
    if not epochs.done:
        raise RunError(f"A callback stopped {fit.name} before its first epoch.")
    return epochs.history
