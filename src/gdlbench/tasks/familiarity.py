"""Whether an input is like the training data, by its nearest neighbours there (Sun et al. 2022).

They are sought in two views. A network's features miss what it has learnt to ignore, such as an
element that it never met, so the other view is a summary of the input itself.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple, Self

import torch
from torch import Tensor, nn

from gdlbench.blueprint import Blueprint, Signal
from gdlbench.errors import InputError
from gdlbench.storage import RETRAIN, read_tensors, write_tensors
from gdlbench.tasks.calibration import conformal_quantile

#: So many training samples stand for all.
KNOWN = 1000
NEIGHBOURS = 3
#: The share of the validation samples that each view takes for familiar.
FAMILIAR = 0.97

#: For each view, a tensor [samples, features] for each batch.
Views = Mapping[str, list[Tensor]]


@contextmanager
def tapped(network: Blueprint) -> Iterator[Views]:
    """Collects the views of each batch, unless the network answers for each point."""
    found: Views = defaultdict(list)

    def summarise(_layer: object, _given: object, signal: Signal) -> None:
        moments = [signal.reduce(values, "mean") for values in (signal.values, signal.values**2)]
        size = signal.point_counts()[:, None].log()
        found["input"].append(torch.cat([own.float().cpu() for own in (*moments, size)], 1))

    def keep(_layer: object, _given: object, signal: Signal) -> None:
        found["features"].append(signal.values.float().cpu())

    with ExitStack() as hooks:
        if not network.space.extent:
            hooks.enter_context(network.standardise.register_forward_hook(summarise))
            if not isinstance(network.output, nn.Identity):  # else they are the outputs already
                hooks.enter_context(network.invariant.register_forward_hook(keep))
        yield found


class Neighbourhood(NamedTuple):
    mean: Tensor
    scale: Tensor
    known: Tensor
    limit: float = 1.0

    @classmethod
    def of(cls, trained: Tensor, validation: Tensor) -> Self:
        mean, deviation = trained.mean(0), trained.std(0)
        scale = deviation + deviation.mean() / 10 + 1e-6  # a silent feature must not rule
        own = cls(mean, scale, ((trained - mean) / scale).half())
        return own._replace(limit=conformal_quantile(own.distances(validation), FAMILIAR) + 0.01)

    def distances(self, features: Tensor) -> Tensor:
        known, count = self.known.float(), min(NEIGHBOURS, len(self.known))
        parts = ((features - self.mean) / self.scale).split(KNOWN)
        nearest = [torch.cdist(part, known).topk(count, largest=False).values for part in parts]
        return torch.cat(nearest).mean(1).nan_to_num(math.inf) / self.limit


class Familiarity(dict[str, Neighbourhood]):
    @classmethod
    def of(cls, trained: Views, validation: Views) -> Self:
        pairs = {name: (torch.cat(trained[name]), torch.cat(validation[name])) for name in trained}
        return cls({name: Neighbourhood.of(*pair) for name, pair in pairs.items()})

    def strangeness(self, views: Views) -> Tensor:
        """Above 1 for an input that is unlike the training data."""
        each = [own.distances(torch.cat(views[name])) for name, own in self.items()]
        return torch.stack(each).amax(0)

    def save(self, path: Path) -> None:
        write_tensors(path, {name: tuple(own) for name, own in self.items()})

    @classmethod
    def load(cls, path: Path, network: Blueprint) -> Self:
        stored = read_tensors(path)
        widths = {
            "input": 2 * network.standardise.space.width + 1,
            "features": network.invariant.space.width,
        }
        try:
            found = cls({name: Neighbourhood(*own) for name, own in stored.items()})
            found.strangeness({name: [torch.zeros(1, n)] for name, n in widths.items()})
        except (RuntimeError, LookupError, TypeError, ValueError, AttributeError):
            raise InputError(f"{path} does not fit the run's model. {RETRAIN}") from None
        return found


def flags(strangeness: Tensor) -> list[bool | None]:
    return [None if math.isnan(value) else value > 1 for value in strangeness.tolist()]
