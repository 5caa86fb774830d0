"""Groups that are small enough to list."""

from abc import abstractmethod

import torch
from torch import Tensor

from gdlbench.blueprint import Group, Signal


class Listed(Group[Signal]):
    @abstractmethod
    def elements(self, signal: Signal) -> Tensor: ...

    def draw(self, signal: Signal) -> Tensor:
        elements = self.elements(signal)
        return elements[torch.randint(len(elements), (len(signal),))]
