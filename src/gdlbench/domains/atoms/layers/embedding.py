"""The first and the last layer of a model of atoms."""

import math
from dataclasses import replace

import torch
from torch import Tensor, nn

from gdlbench.blueprint import FieldType, Layer, Space
from gdlbench.blueprint.pointwise import VectorLinear
from gdlbench.domains.atoms.signal import Atoms, Neighbourhoods
from gdlbench.errors import InputError


def smooth_perceptron(before: int, hidden: int, after: int) -> nn.Sequential:
    """Forces are derivatives, so a ReLU would make them jump, and a batch norm mix structures."""
    return nn.Sequential(nn.Linear(before, hidden), nn.SiLU(), nn.Linear(hidden, after))


class Embedding(Layer):
    """Gives each element `width` channels, and lays out the `Neighbourhoods` for later layers.

    It is the only layer that reads positions, and it reads only their differences. With x the
    distance as a share of the cutoff, the radial functions are cos(nπ exp(−2x)) (1 − x²)². They
    resolve bonds best, and both they and their slopes vanish at the cutoff.
    """

    def __init__(self, space: Space, width: int, cutoff: float, basis: int) -> None:
        super().__init__(replace(space.with_width(width), edge_width=basis))
        self.cutoff, self.elements = cutoff, nn.Linear(space.width, width, bias=False)
        nn.init.normal_(self.elements.weight)
        self.frequencies: Tensor = nn.Buffer(math.pi * torch.arange(basis), persistent=False)
        #: How many neighbours an atom of the training data has, which scales the sums over them.
        self.neighbours: Tensor = nn.Buffer(torch.tensor(16.0))

    def forward(self, atoms: Atoms) -> Atoms:
        (source, target), positions = atoms.edges, atoms.positions
        count, room = len(positions), max(1, int(atoms.degrees.max()))
        slots = (
            target * room + torch.arange(len(target), device=target.device) - atoms.starts[target]
        )
        own = torch.arange(count * room, device=slots.device)
        sources = (own // room).index_copy(0, slots, source)
        shifts = (
            positions.new_tensor([self.cutoff, 0, 0])
            .repeat(len(own), 1)
            .index_copy(0, slots, atoms.shifts.to(positions))
        )
        images = (positions.index_select(0, sources) + shifts).view(count, room, 3)
        vectors = (images - positions[:, None]).to(atoms.values)
        lengths = vectors.square().sum(-1, keepdim=True).sqrt()
        shares = lengths / self.cutoff
        envelope = (1 - shares.square()).relu().square() * (4 * self.neighbours.rsqrt())
        waves = (self.frequencies * (-2 * shares).exp()).cos()
        opposites = own.index_copy(0, slots, slots[atoms.opposites()])
        near = Neighbourhoods(sources, opposites, vectors / lengths, waves, waves * envelope)
        return replace(atoms, values=self.elements(atoms.values), near=near)


def require_embedding(space: Space) -> int:
    """The number of radial functions."""
    if not space.edge_width:
        raise InputError("A layer for atoms needs the layer `embedding` before it.")
    return space.edge_width


def scalar_count(space: Space) -> int:
    return space.width - space.type.spatial_width


class Atomwise(Layer):
    """A smooth perceptron on each atom's scalars. Where a vector is wanted, they gate vectors."""

    def __init__(self, space: Space, width: int, vectors: bool = False) -> None:
        self.count, self.gives_vectors = space.type.vectors, vectors
        if vectors and not self.count:
            raise InputError(
                "The target is a vector, but this model has only scalars. Choose model=moments "
                "or model=painn."
            )
        super().__init__(
            space.with_width(3 * width, FieldType(vectors=width))
            if vectors
            else space.with_width(width)
        )
        self.scalars = nn.Sequential(nn.Linear(scalar_count(space), width), nn.SiLU())
        if vectors:
            self.vectors, self.gate = VectorLinear(self.count, width), nn.Linear(width, width)

    def forward(self, atoms: Atoms) -> Atoms:
        values = self.scalars(atoms.values[:, 3 * self.count :] if self.count else atoms.values)
        if self.gives_vectors:
            values = self.gate(values).repeat(1, 3) * self.vectors(
                atoms.values[:, : 3 * self.count]
            )
        return atoms.with_values(values, self.space.type)
