"""A structure's energy, and the forces on its atoms."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import torch
from torch import Tensor

from gdlbench.blueprint import FieldType, Signal
from gdlbench.blueprint.fields import Place
from gdlbench.formatting import spread_of
from gdlbench.tasks import metrics
from gdlbench.tasks.metrics import Metric, Rows
from gdlbench.tasks.regression import Regression
from gdlbench.tasks.task import Task

FORCE, ENERGY, ATOMS = slice(3), 3, 4


def _of_forces(name: str, title: str, metric: Metric) -> Metric:
    def compute(rows: Rows) -> Tensor:
        return metric.compute(Rows(rows.predictions[:, FORCE], rows.targets[:, FORCE], *rows[2:]))

    return Metric(name, title, -1, "units", high=None, compute=compute)


def _of_energies(name: str, title: str, per_atom: bool) -> Metric:
    def compute(rows: Rows) -> Tensor:
        errors, atoms = (rows.predictions - rows.targets)[:, ENERGY].abs(), rows.targets[:, ATOMS]
        structures = rows._replace(weights=rows.weights / atoms)  # so that each counts once
        return structures.mean(errors if per_atom else errors * atoms)

    return Metric(name, title, -1, "units", high=None, compute=compute)


METRICS = (
    _of_forces("force_mae", "force MAE", metrics.MAE),
    _of_forces("force_rmse", "force RMSE", metrics.RMSE),
    _of_energies("energy_mae", "energy MAE", per_atom=False),
    _of_energies("energy_mae_per_atom", "energy MAE per atom", per_atom=True),
)


@dataclass(eq=False)
class Potential(Task):
    """A row for each atom: its force, its structure's energy per atom, and that one's atoms.

    The network gives forces and energies in one unit, the training forces' root mean square, so
    that the one stays the gradient of the other.
    """

    trivial_name: ClassVar[str] = "zero forces"

    place: Place = "point"
    #: Of the error in the energy per atom, beside that in the forces.
    energy_weight: float = 1.0

    def __post_init__(self) -> None:
        super().__post_init__()
        self.mean: Tensor = torch.nn.Buffer(torch.zeros(self.width, dtype=torch.float64))
        self.deviation: Tensor = torch.nn.Buffer(torch.ones(self.width, dtype=torch.float64))

    @staticmethod
    def rows(energy: float, forces: np.ndarray) -> np.ndarray:
        """The targets of one structure."""
        return np.hstack([forces, np.tile([energy / len(forces), len(forces)], (len(forces), 1))])

    @property
    def direct(self) -> Task:
        return Regression()

    @property
    def width(self) -> int:
        return 5

    @property
    def field_type(self) -> FieldType:
        return FieldType(vectors=1)

    @property
    def metrics(self) -> Sequence[Metric]:
        return METRICS

    def trivial(self, targets: Tensor) -> Tensor:
        return torch.cat([targets.new_zeros(3), targets[:, ENERGY:].mean(0)])

    def fit(self, targets: Tensor) -> None:
        self.mean[ENERGY] = targets[:, ENERGY].mean()
        self.deviation[:ATOMS] = targets[:, FORCE].square().mean().sqrt().item() or 1

    def standardised(self, targets: Tensor) -> Tensor:
        return (targets - self.mean) / self.deviation

    def wanted(self, signal: Signal) -> Tensor:
        return signal.reduce(super().wanted(signal)[:, ENERGY, None], "sum")

    @property
    def origin(self) -> Tensor:
        return torch.zeros(1)  # `mean` is for each atom, so it grows with a structure by itself

    def forward(self, outputs: Tensor) -> Tensor:
        return self.mean.addcmul(outputs, self.deviation)

    def loss(self, outputs: Tensor, targets: Tensor, label_smoothing: float = 0.0) -> Tensor:
        """Lengths of errors, not squares: a few violent frames then do not rule the fit."""
        errors = outputs - self.standardised(targets)
        return (errors[:, FORCE].norm(dim=1) + self.energy_weight * errors[:, ENERGY].abs()).mean()

    def describe(self, targets: Tensor) -> dict[str, str]:
        return {
            "energy per atom": spread_of(targets[:, ENERGY].tolist()),
            "force on an atom": spread_of(targets[:, FORCE].norm(dim=1).tolist()),
        }

    def named(self, name: str, values: Tensor) -> list[tuple[str, Tensor]]:
        energy = values[:, ENERGY] * values[:, ATOMS].round()
        return [(f"energy_{name}", energy), *super().named(f"force_{name}", values[:, FORCE])]

    def properties(self, predictions: Tensor) -> dict[str, dict[str, Any]]:
        energy, forces = predictions[:, ENERGY].sum().item(), predictions[:, FORCE].numpy().copy()
        return {"sample": {"energy": energy}, "point": {"forces": forces}}

    def answers(self, predictions: Tensor) -> dict[str, list[Any]]:
        decimals = 8 - math.floor(self.deviation[0].log10())
        columns = self.named("prediction", predictions)
        return {name: column.round(decimals=decimals).tolist() for name, column in columns}
