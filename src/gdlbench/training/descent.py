"""Fitting the weights by gradient descent, under Lightning."""

import logging
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any

import torch
from pytorch_lightning import Trainer

from gdlbench.data.batches import TrainingBatches
from gdlbench.data.dataset import Dataset
from gdlbench.domains import Domain
from gdlbench.domains.subsets import subset_signals
from gdlbench.errors import RunError
from gdlbench.tasks.predictor import Predictor
from gdlbench.training.callbacks import Closing, Epochs, History
from gdlbench.training.ddp import Rank
from gdlbench.training.fit import Fit, Report
from gdlbench.training.module import Learner, is_lean
from gdlbench.training.parts import make_callbacks, make_loss
from gdlbench.training.plan import passes
from gdlbench.training.replay import replayable
from gdlbench.training.scoring import held_out_subsets, subset_scores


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
