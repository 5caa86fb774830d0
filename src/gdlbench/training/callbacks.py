"""What happens around each epoch of a fit: seeding, scoring, choosing weights, checkpoints."""

import copy
import math
import re
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import asdict, dataclass, field
from typing import Any

import torch
from pytorch_lightning import Callback, Trainer
from pytorch_lightning.callbacks import Checkpoint
from pytorch_lightning.loggers import Logger

from gdlbench.errors import RunError
from gdlbench.storage import read_tensors, write_tensors
from gdlbench.training.batch_norm import fresh_statistics, lagging
from gdlbench.training.ddp import Rank
from gdlbench.training.fit import Fit, Progress, Report
from gdlbench.training.module import Learner

REPORT_SECONDS = 0.25
VALIDATION_ENDS = "on_validation_epoch_end", "on_validation_end"


class Diverged(RunError):
    """The loss is no longer a number."""


@dataclass
class History:
    """With the weights and the optimiser, all that a fit needs to go on after an epoch."""

    curve: list[dict[str, float]] = field(default_factory=list)
    best_epoch: int = 0
    best_weights: dict[str, Any] | None = None
    #: When each command that worked on this fit began and ended its steps.
    spans: dict[str, list[float]] = field(default_factory=dict)
    #: Whether a callback has asked for the fit to end.
    should_stop: bool = False


class Logged(Logger):
    """Holds what callbacks log until the epoch's row takes it to the real loggers."""

    name = version = ""

    def __init__(self) -> None:
        self.latest: dict[str, float] = {}

    def log_metrics(self, metrics: dict[str, float], step: int | None = None) -> None:
        self.latest |= metrics

    def log_hyperparams(self, *_: Any, **__: Any) -> None:
        pass


class Closing(Checkpoint):
    """Lightning runs these last, so an epoch is saved with all that other callbacks did in it."""

    def __init__(self, epochs: "Epochs") -> None:
        self.epochs = epochs

    def on_train_epoch_end(self, trainer: Trainer, _: Any) -> None:
        self.epochs.close(trainer)


class Epochs(Callback):
    """It comes before the user's callbacks, which so see each epoch's scores."""

    def __init__(
        self,
        fit: Fit,
        learner: Learner,
        score_held_out: Callable[[], dict[str, float]],
        report: Report,
        rank: Rank,
        others: list[Callback],
    ) -> None:
        self.fit, self.learner, self.rank = fit, learner, rank
        self.score_held_out, self.report = score_held_out, report
        self.checkpoint = fit.folder / "checkpoint.pt"
        self.history, self.others, self.logged = History(), others, Logged()
        learner.after_step = self.after_step

    def stateful(self) -> list[Any]:
        learner = self.learner
        schedulers = [learner.scheduler.own] if learner.scheduler else []
        return [learner.predictor, learner.optimiser, learner.scaler, *schedulers, *self.others]

    def on_fit_start(self, trainer: Trainer, _: Any) -> None:
        """Resume, which Lightning too does after the callbacks' `setup`."""
        if self.checkpoint.exists():
            state = read_tensors(self.checkpoint, "Delete it, and this fit starts again.")
            for part, own in zip(self.stateful(), state["parts"], strict=True):
                if own:
                    part.load_state_dict(own)
            self.history = History(**state["history"])
            self.learner.steps_done = self.done * self.learner.steps_per_epoch
            loop, trainer.should_stop = trainer.fit_loop, self.history.should_stop
            loop.epoch_progress.increment_by(self.done)
            loop.epoch_loop.batch_progress.total.increment_by(self.learner.steps_done)
            updates = loop.epoch_loop.manual_optimization.optim_step_progress
            updates.total.increment_by(state["global_step"])
            publish(trainer, self.history.curve[-1])
        self.learner.set_learning_rate()

    @property
    def done(self) -> int:
        return len(self.history.curve)

    def on_train_start(self, *_: Any) -> None:
        self.started = self.saved = self.reported = time.time()

    def on_train_epoch_start(self, *_: Any) -> None:
        # torch.manual_seed would take a millisecond, over devices that are not there.
        seed = self.fit.seed_for(self.done + 1)
        torch.default_generator.manual_seed(seed)
        if self.learner.lr.is_cuda:
            torch.cuda.manual_seed(seed)

    def after_step(self) -> None:
        if time.time() - self.reported > REPORT_SECONDS:
            # Only now and then, because reading a value makes a GPU wait.
            if self.rank.size == 1:  # the ranks of DDP may fail only together
                self.require_finite(self.learner.seen[-1][0].sum().item())
            self.report_progress()

    def on_train_epoch_end(self, trainer: Trainer, _: Any) -> None:
        outputs, targets = (
            self.rank.gathered(torch.cat(part)) for part in zip(*self.learner.seen, strict=True)
        )
        self.learner.seen.clear()
        trained = self.learner.predictor.task.scores(outputs, targets)
        row = {"epoch": self.done + 1} | {f"train_{name}": v for name, v in trained.items()}
        validates = bool(self.others) and len(self.fit.split.validation) > 0
        for hook in ("on_validation_start", "on_validation_epoch_start") if validates else ():
            self.learner.call_callbacks(hook)
        with self.statistics_for_scoring():
            row = trainer.strategy.broadcast(row | self.score_held_out())  # from rank zero
            self.require_finite(row["train_loss"] + row.get("validation_loss", 0))
            self.history.curve.append(row)
            self.choose(row)
        if not self.learner.lean:
            publish(trainer, row)
        for hook in VALIDATION_ENDS if validates else ():
            self.learner.call_callbacks(hook)

    def close(self, trainer: Trainer) -> None:
        learner, history, row = self.learner, self.history, self.history.curve[-1]
        if learner.scheduler:
            learner.scheduler.step("epoch", trainer.callback_metrics)
        if self.others:
            logged, known = self.logged.latest | trainer.callback_metrics, {*row, *aliases(row)}
            row |= {name: float(value) for name, value in logged.items() if name not in known}
            self.logged.latest.clear()
            stop = trainer.strategy.reduce_boolean_decision(trainer.should_stop, all=False)
            trainer.should_stop = history.should_stop = stop
        stops = history.should_stop and self.done >= (trainer.min_epochs or 0)
        if stops and lagging(learner) and self.rank.is_zero:
            with fresh_statistics(learner, keep=True):
                pass
        history.spans[self.fit.invocation] = [self.started, time.time()]
        overdue = time.time() - self.saved >= self.fit.config.trainer.checkpoint_seconds
        # A trial that has stopped must stay so when it is asked to go on.
        wanted = bool(self.fit.pause) if stops else overdue or self.done == self.fit.pause
        if wanted and self.done < learner.epochs and self.rank.is_zero:
            self.save()
        self.report_progress(row, ended=stops)

    def statistics_for_scoring(self) -> AbstractContextManager[None]:
        """Fresh ones, wherever this epoch's weights may be kept or its scores may choose."""
        config, epoch = self.fit.config, self.done + 1
        last = epoch == self.learner.epochs
        chooses = (
            epoch == self.fit.pause
            or config.trainer.keep == "best"
            or config.protocol.optimistic
            or any(getattr(own, "monitor", None) for own in (*self.others, self.learner.scheduler))
        )
        if (last or chooses) and lagging(self.learner) and self.rank.is_zero:
            return fresh_statistics(self.learner, keep=last)
        return nullcontext()

    def require_finite(self, value: float) -> None:
        if not math.isfinite(value):
            raise Diverged(
                f"The loss became NaN or infinite in epoch {self.done + 1} of {self.fit.name}. "
                f"Try a lower optim.lr than {self.learner.optim.lr:g}."
            )

    def choose(self, row: dict[str, float]) -> None:
        history = self.history
        if self.fit.config.trainer.keep == "last" or "validation_loss" not in row:
            history.best_epoch = self.done
        elif row["validation_loss"] <= min(past["validation_loss"] for past in history.curve):
            history.best_epoch = self.done
            history.best_weights = copy.deepcopy(self.learner.predictor.state_dict())

    def save(self) -> None:
        state = {
            "parts": [part.state_dict() for part in self.stateful()],
            "global_step": self.learner.global_step,
            "history": asdict(self.history),
        }
        write_tensors(self.checkpoint, state)
        self.saved = time.time()

    def report_progress(self, row: dict[str, float] | None = None, *, ended: bool = False) -> None:
        share = self.learner.steps_done / (self.learner.steps_per_epoch * self.learner.epochs)
        if self.rank.is_zero:
            self.report(Progress(self.fit.folder, 1.0 if ended else share, row))
        self.reported = time.time()


def aliases(row: dict[str, float]) -> dict[str, float]:
    """The validation scores under the names that Lightning's users give them."""
    return {re.sub("^validation_", "val_", name): value for name, value in row.items()}


def publish(trainer: Trainer, row: dict[str, float]) -> None:
    """Show callbacks the scores, but for those on test data, which must decide nothing."""
    for name, value in (row | aliases(row)).items():
        if name != "epoch" and not name.startswith("test_"):
            trainer.callback_metrics[name] = torch.tensor(value, dtype=torch.float64)
