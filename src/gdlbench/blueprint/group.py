"""A group acts on signals. The audit, augmentation and the tests share this one definition."""

from abc import ABC, abstractmethod
from typing import ClassVar, Generic, TypeVar

from torch import Tensor

from gdlbench.blueprint.signal import Signal

S = TypeVar("S", bound=Signal)


class Group(ABC, Generic[S]):
    """f is invariant if f(g·x) = f(x), and equivariant if f(g·x) = g·f(x), for each g."""

    about: ClassVar[str]
    #: Its elements only relabel the domain, as the symmetries of a coarse domain do.
    relabels: ClassVar[bool] = False
    #: False for a probe that is no group, so that no model can claim it.
    claimable: ClassVar[bool] = True

    @abstractmethod
    def draw(self, signal: S) -> Tensor:
        """A random element for each sample, from torch's global generator."""

    @abstractmethod
    def act(self, elements: Tensor, signal: S) -> S:
        """g·x, with one element for each sample."""

    def elements(self, signal: S) -> Tensor | None:
        """Every element, a row each, or None where there are too many to list."""
        return None

    def __call__(self, signal: S) -> S:
        """Move each sample by a random element: the group as an augmentation."""
        return self.act(self.draw(signal), signal)

    def distance(self, elements: Tensor, plain: S, moved: S, *, coarse: bool) -> Tensor:
        """How far `moved` = f(g·x) lies from g·`plain` = g·f(x).

        After a coarsening g has no one action on the new domain, so the distance is taken up to
        that domain's own symmetry.
        """
        if not plain.space.extent:
            return plain.gap(moved)
        if not coarse:
            return self.act(elements, plain).gap(moved)
        return (plain if self.relabels else self.act(elements, plain)).aligned_gap(moved)
