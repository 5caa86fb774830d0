"""The optimiser, scheduler, loss and callbacks that a config names. Only training imports them."""

import inspect
from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from pytorch_lightning import Callback, callbacks
from pytorch_lightning.utilities.exceptions import MisconfigurationException
from torch import Tensor, nn
from torch.optim import Optimizer, lr_scheduler

from gdlbench.config.schema import Config, OptimConfig, Spec
from gdlbench.errors import InputError, unknown
from gdlbench.instantiate import resolve
from gdlbench.tasks.task import Loss, Objective, Task
from gdlbench.training.optimiser import Muon

#: Held-out samples are scored in one go, and a checkpoint holds only a callback's `state_dict`.
UNCALLED_HOOKS = ("on_validation_batch", "on_test", "on_predict", "on_load_checkpoint")
#: These take over the loop or the terminal.
UNFIT_CALLBACKS = (
    callbacks.StochasticWeightAveraging,
    callbacks.GradientAccumulationScheduler,
    callbacks.ProgressBar,
    callbacks.ModelSummary,
)


def named(key: str, target: str, library: Any, base: type) -> Any:
    """A subclass of `base` in `library` by its bare name, or anything by its full one."""
    classes = {n: c for n, c in vars(library).items() if inspect.isclass(c) and issubclass(c, base)}
    target = target.replace("lightning.pytorch.", "pytorch_lightning.")
    return resolve(f"class of {key}", target, classes)


def made(key: str, make: Callable[..., Any], spec: Spec, *first: Any, **added: Any) -> Any:
    options = added | {k: v for k, v in spec.items() if k not in ("_target_", "_partial_")}
    try:
        return make(*first, **options)
    except (TypeError, ValueError, RuntimeError, MisconfigurationException) as error:
        hints = [f"optim.{n}=0" for n in ("weight_decay", "label_smoothing") if n in str(error)]
        hint = f" If it takes none, set {hints[0]}." if hints else ""
        raise InputError(f"{key} cannot be made: {str(error).rstrip('.')}.{hint}") from None


def make_optimiser(config: Config, weights: list[nn.Parameter]) -> Optimizer:
    optim = config.optim
    if optim.muon and not (optim.target or optim.model_extra):
        muon = Muon(weights, optim.weight_decay)
        muon.defaults["lr"] = muon.param_groups[0]["lr"] = optim.lr
        muon._step_supports_amp_scaling = False  # a loss scaler must skip its steps for it
        return muon
    make = named("optim", optim.target or "AdamW", torch.optim, Optimizer)
    options: dict[str, Any] = {"lr": optim.lr}
    if optim.weight_decay or "weight_decay" in inspect.signature(make).parameters:
        options["weight_decay"] = optim.weight_decay
    if not optim.target:  # a loss scaler cannot reach a fused one through Lightning's wrapper
        options["fused"] = config.trainer.precision != "16-mixed"
    optimiser = made("optim", make, optim.model_extra or {}, weights, **options)
    if not isinstance(optimiser, Optimizer) or isinstance(optimiser, torch.optim.LBFGS):
        raise InputError(f"optim needs an Optimizer that sees each batch once, not {optim.target}.")
    return optimiser


class Scheduler:
    """One of torch's, which steps at each `interval`: an epoch, or a step of the optimiser."""

    def __init__(self, spec: Spec, optimiser: Optimizer, epochs: int, steps: int) -> None:
        key, spec = "optim.schedule", dict(spec)
        make = named(key, spec["_target_"], lr_scheduler, lr_scheduler.LRScheduler)
        cyclic = make in (lr_scheduler.OneCycleLR, lr_scheduler.CyclicLR)
        self.interval = spec.pop("interval", "step" if cyclic else "epoch")
        plateau = inspect.isclass(make) and issubclass(make, lr_scheduler.ReduceLROnPlateau)
        self.monitor = spec.pop("monitor", "validation_loss") if plateau else None
        if self.interval not in (intervals := ["epoch"] if plateau else ["epoch", "step"]):
            raise unknown(f"{key}.interval", self.interval, intervals)
        length = epochs * steps if self.interval == "step" else epochs
        offered = {"T_max": length, "total_steps": length, "max_lr": optimiser.defaults["lr"]}
        added = {k: v for k, v in offered.items() if k in inspect.signature(make).parameters}
        self.own = made(key, make, spec, optimiser, **added)

    def step(self, interval: str, metrics: dict[str, Tensor]) -> None:
        if interval == self.interval:
            self.own.step(*([metrics[self.monitor]] if self.monitor else []))


def make_loss(optim: OptimConfig, task: Task, targets: Tensor, device: torch.device) -> Loss:
    def own(spec: Spec, **added: Any) -> Loss:
        make = named("optim.loss", spec["_target_"], nn.modules.loss, nn.Module)
        loss = made("optim.loss", make, spec, **added) if inspect.isclass(make) else None
        if isinstance(loss, nn.Module) and [*loss.parameters()]:
            raise InputError("optim.loss has weights, but only those of the model are trained.")
        if isinstance(loss, nn.Module):
            return loss.to(device)
        return loss or (lambda *rows: made("optim.loss", make, spec, *rows, **added))

    spec = {"_target_": optim.loss} if isinstance(optim.loss, str) else optim.loss
    make = partial(own, spec) if spec else None
    objective = Objective(optim.label_smoothing, make, optim.class_weights, optim.sharpening)
    return task.training_loss(objective, targets)


def make_callbacks(config: Config) -> list[Callback]:
    found = []
    for key, spec in ((f"callbacks.{n}", spec) for n, spec in config.callbacks.items() if spec):
        callback = made(key, named(key, spec["_target_"], callbacks, Callback), spec)
        if not isinstance(callback, Callback):
            raise InputError(f"{key} must be a pytorch_lightning.Callback, not {spec['_target_']}.")
        if isinstance(callback, UNFIT_CALLBACKS):
            raise InputError(f"{key} would take over the loop or the terminal from gdlbench.")
        for hook in (name for name in vars(Callback) if name.startswith(UNCALLED_HOOKS)):
            method = getattr(callback, hook)
            is_theirs = method.__module__.startswith("pytorch_lightning.")
            is_needed = not is_theirs or hook == "on_load_checkpoint"
            if is_needed and method.__func__ is not getattr(Callback, hook):
                raise InputError(
                    f"{key} has {hook}, which would never be called. For scores use "
                    "on_validation_epoch_end, and for state use state_dict and load_state_dict."
                )
        found.append(callback)
    return found


def check_parts(
    config: Config, network: nn.Module, task: Task, targets: Tensor, validated: bool
) -> None:
    """Make each part once, so that a wrong one is named before anything is written."""
    optim, watchers = config.optim, make_callbacks(config)
    monitors = [getattr(callback, "monitor", None) for callback in watchers]
    if optim.target or optim.model_extra or isinstance(optim.schedule, dict):
        optimiser = make_optimiser(config, [*network.parameters()])
        if isinstance(optim.schedule, dict):
            monitors.append(Scheduler(optim.schedule, optimiser, 100, 100).monitor)
    if all(type(callback).__module__.startswith("pytorch_lightning.") for callback in watchers):
        subsets = ("train", "validation", "val") if validated else ("train",)
        logged = [f"{s}_{name}" for s in subsets for name in ("loss", task.metrics[0].key)]
        if strays := [name for name in monitors if name not in (None, "step", "epoch", *logged)]:
            advice = "" if validated else "\nFor validation scores, raise protocol.validation."
            raise InputError(f"{unknown('score to monitor', strays[0], logged)}{advice}")
    if optim.loss or optim.class_weights or optim.sharpening:
        loss, rows = make_loss(optim, task, targets, targets.device), targets[:64]
        try:
            loss(torch.zeros(len(rows), task.width, requires_grad=True), rows).backward()
        except (TypeError, ValueError, RuntimeError, AttributeError, IndexError) as error:
            raise InputError(f"optim.loss does not suit this task: {error}") from None
