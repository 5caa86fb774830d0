"""A dataset is one large signal, its task, and what is known about each sample."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor

from gdlbench.blueprint import Signal, Space
from gdlbench.tasks.build import build_task
from gdlbench.tasks.task import Task

SUBSETS = ("train", "validation", "test")
#: Why a sound input is skipped.
NO_TARGET = "no target"


def numbered(keys: Sequence[Any]) -> Tensor:
    """0, 1, … for each distinct key, in order of first appearance."""
    numbers: dict[Any, int] = {}
    return torch.tensor([numbers.setdefault(key, len(numbers)) for key in keys])


@dataclass(frozen=True, eq=False)
class Dataset:
    #: All the samples, with their targets among its fields.
    signal: Signal
    task: Task
    #: The official subset of each sample, if the source has any: one of `SUBSETS`.
    subsets: list[str] | None = None
    #: Or several official splits, [splits, samples]: a place in `SUBSETS`, or −1 for none.
    folds: Tensor | None = None
    #: Where each sample came from, if not from its place in one file.
    names: list[str] | None = None
    #: The columns of the user's table that tell the samples apart.
    ids: dict[str, list[str]] = field(default_factory=dict)
    #: The channels that hold measurements, which each fit standardises. Those of edges are
    #: numbered from their end, as −1, −2, …
    measured: list[int] = field(default_factory=list)
    #: Numbers that keep samples together in a split, by `protocol.split`. The cache adds
    #: "random", which joins identical samples only.
    split_keys: dict[str, Tensor] = field(default_factory=dict)
    #: Plain values that a reader needs to prepare new inputs in the same way.
    preparation: dict[str, Any] = field(default_factory=dict)
    #: The inputs that could not be used, and why.
    skipped: dict[str, str] = field(default_factory=dict)
    #: What else `gdlbench data` should say, by heading.
    notes: dict[str, str] = field(default_factory=dict)
    #: What was dropped or may be wrong, by heading.
    warnings: dict[str, str] = field(default_factory=dict)
    fingerprint: str = ""
    #: What each sample is, whatever channels it was given, as a molecule's canonical SMILES says.
    identities: list[str] | None = None
    #: The cache adds them: see `sample_hashes`.
    hashes: Tensor | None = None

    @classmethod
    def of(cls, signal: Signal, task: Task, targets: Tensor, **known: Any) -> Self:
        """`targets` has the task's columns last, for each sample or each point of `signal`."""
        return cls(task.attached(signal, targets), task, **known)

    def with_task(self, task: Task, targets: Tensor) -> Self:
        """The same samples with other targets."""
        return replace(self, signal=task.attached(self.signal, targets), task=task)

    def __len__(self) -> int:
        return len(self.signal)

    @property
    def one_row_each(self) -> bool:
        """Whether each sample is one row of the task, as an image with a class or a node is."""
        return self.task.place == "sample" or not self.signal.separable

    @cached_property
    def labelled(self) -> np.ndarray:
        """The samples that splits divide. A node without a target is only an input."""
        if self.signal.separable:
            return np.arange(len(self))
        return np.flatnonzero(~self.targets().isnan().all(1))

    @cached_property
    def space(self) -> Space:
        """What a model is built for. The samples of a given test set have no say in it."""
        counts = self.signal.point_counts()
        if self.subsets:
            counts = counts * torch.from_numpy(np.array(self.subsets) != "test")
        return self.signal.take(counts.argmax()[None]).space

    def targets(self, samples: np.ndarray | Tensor | None = None) -> Tensor:
        """The rows of these samples, or of all."""
        if samples is None:
            return self.task.targets(self.signal)
        if self.one_row_each:
            return self.targets()[samples]
        return self.task.targets(self.signal.take(torch.as_tensor(samples)))

    def strata(self, samples: np.ndarray) -> np.ndarray:
        """A number for each sample, whose shares a split keeps. Points do not stratify samples."""
        if not self.one_row_each:
            return np.zeros(len(samples), int)
        return self.task.strata(self.targets(samples)).numpy()

    def name(self, sample: int) -> str:
        return self.names[sample] if self.names else f"sample {sample}"

    def target(self, sample: int) -> str:
        """As the user would write it, if the sample as a whole has one."""
        return self.task.text(self.targets()[sample]) if self.one_row_each else ""

    def contents(self) -> dict[str, Any]:
        """Tensors and plain values, from which `restored` makes the dataset again."""
        own = {field.name: getattr(self, field.name) for field in fields(self)}
        stored = {"signal": self.signal.contents(), "task": self.task.spec()}
        return own | stored | {"fingerprint": self.digest()}

    @classmethod
    def restored(cls, contents: dict[str, Any], kind: type[Signal]) -> Self:
        signal, task = kind.restored(contents.pop("signal")), build_task(contents.pop("task"))
        return cls(signal, task, **contents)

    def digest(self) -> str:
        """Changes with anything that a fit can see."""
        plain = self.task.spec(), self.signal.space, self.subsets, self.measured
        total = hashlib.sha256(repr(plain).encode())
        folds = [] if self.folds is None else [self.folds]
        for tensor in (*self.signal.tensors().values(), *self.split_keys.values(), *folds):
            total.update(np.ascontiguousarray(tensor).data)
        return total.hexdigest()[:16]


@dataclass(frozen=True)
class Source:
    """How to read a dataset, and the files or folders whose content decides the result."""

    read: Callable[[], Dataset]
    paths: Sequence[Path] = ()
    #: The user's own files, whose faults each command points out.
    own: bool = False
