"""A fit, one fold with one seed, is a function of plain values that writes only its own folder."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from gdlbench.config.schema import Config
from gdlbench.data.splits import Split


@dataclass(frozen=True, eq=False)
class Fit:
    """One whose split has no test part is a trial: it records its validation scores alone."""

    config: Config
    #: The prepared dataset's file in the cache.
    data: Path
    split: Split
    fold: int
    seed: int
    folder: Path
    #: Names the command that runs it, so that time between commands is not counted.
    invocation: str
    #: The epoch after which a trial stops, to go on later if it is promising.
    pause: int | None = None

    @property
    def name(self) -> str:
        return self.folder.name

    @property
    def record(self) -> Path:
        """Written last: the fit is finished if this exists."""
        return self.folder / (f"epoch{self.pause}.json" if self.pause else "fit.json")

    def seed_for(self, epoch: int) -> int:
        """Epoch 0 seeds the weights; each other its order, augmentation and dropout."""
        return int(np.random.SeedSequence([self.seed, self.fold, epoch]).generate_state(1)[0])


@dataclass(frozen=True)
class Progress:
    """What a fit reports to its parent process."""

    #: The fit's folder.
    fit: Path
    share: float
    #: The scores of an epoch that has just ended.
    row: dict[str, float] | None = None


Report = Callable[[Progress], None]
