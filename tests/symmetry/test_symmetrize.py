"""`symmetrize`, judged by plain torch transformations and not by our own groups."""

import pickle

import pytest
import torch
from torch import nn
from torch_geometric.data import Batch, Data
from torch_geometric.nn import GCNConv, global_add_pool

from gdlbench.errors import InputError
from gdlbench.symmetry.symmetrize import symmetrize

pytestmark = pytest.mark.usefixtures("seeded")


def close(first, second):
    assert second.std() > 1e-4
    torch.testing.assert_close(first, second, atol=1e-10, rtol=0)


def randn(*shape):
    return torch.randn(*shape, dtype=torch.float64)


def orthogonal(determinant=1):
    matrix = torch.linalg.qr(randn(3, 3)).Q
    return matrix * matrix.det().sign() * determinant


def perceptron(inputs, outputs):
    return nn.Sequential(nn.Linear(inputs, 16), nn.Tanh(), nn.Linear(16, outputs)).double()


def convolutions(*more):
    layers = nn.Conv2d(2, 4, 3, padding=1), nn.BatchNorm2d(4), nn.Tanh(), *more
    return nn.Sequential(*layers).double()


class Molecular(nn.Module):
    def __init__(self):
        super().__init__()
        self.convolution, self.head = GCNConv(8, 8).double(), perceptron(8, 4)

    def forward(self, batch):
        inputs = torch.cat([batch.x, batch.pos, batch.velocity], 1)
        rows = self.head(self.convolution(inputs, batch.edge_index))
        return {"energy": global_add_pool(rows[:, 0], batch.batch), "forces": rows[:, 1:]}


def molecules():
    return [
        Data(randn(n, 2), torch.randint(n, (2, 3 * n)), pos=randn(n, 3), velocity=randn(n, 3))
        for n in (5, 8)
    ]


MOVES = {
    "quarter_turn": lambda x: x.rot90(1, (2, 3)),
    "mirror": lambda x: x.flip(3),
    "shift": lambda x: x.roll((1, 3), (2, 3)),
}


@pytest.mark.parametrize("training", [False, True])
@pytest.mark.parametrize("names", [*([name] for name in MOVES), list(MOVES)])
def test_images_give_invariant_rows_and_equivariant_pixels(names, training):
    images = randn(2, 2, 4, 4)
    rows = symmetrize(convolutions(nn.Flatten(), nn.Linear(64, 3)), names).train(training)
    pixels = symmetrize(convolutions(), names).train(training)
    assert (rows(images).shape, pixels(images).shape) == ((2, 3), (2, 4, 4, 4))
    for move in map(MOVES.get, names):
        close(rows(move(images)), rows(images))
        close(pixels(move(images)), move(pixels(images)))


def test_a_model_that_has_the_symmetry_is_unchanged():
    model, images = (
        nn.Conv2d(2, 3, 3, padding=1, padding_mode="circular").double(),
        randn(2, 2, 4, 6),
    )
    close(symmetrize(model, "shift")(images), model(images))


def test_a_coarser_output_turns_but_cannot_shift():
    model, images = convolutions(nn.MaxPool2d(2)), randn(2, 2, 4, 4)
    turning, turn = symmetrize(model, "quarter_turn"), MOVES["quarter_turn"]
    close(turning(turn(images)), turn(turning(images)))
    with pytest.raises(InputError, match="coarser"):
        symmetrize(model, "shift")(images)


@pytest.mark.parametrize(("groups", "sign", "step"), [("rotation", 1, 0), ("E(3)", -1, 2.5)])
def test_clouds_give_scalars_vectors_and_positions(groups, sign, step):
    clouds, matrix, model = randn(2, 7, 3), orthogonal(sign), perceptron(3, 3)
    moved = clouds @ matrix + step
    for output, move in (
        ("scalars", lambda y: y),
        ("auto", lambda y: y @ matrix),
        ("positions", lambda y: y @ matrix + step),
    ):
        averaged = symmetrize(model, groups, output=output)
        close(averaged(moved), move(averaged(clouds)))


def test_channels_may_come_first():
    clouds, matrix = randn(2, 3, 7), orthogonal()
    averaged = symmetrize(nn.Sequential(nn.Conv1d(3, 3, 3, padding=1), nn.Tanh()).double(), "SO(3)")
    close(averaged(matrix @ clouds), matrix @ averaged(clouds))


def test_a_pyg_model_gives_invariant_energies_and_equivariant_forces():
    graphs, matrix = molecules(), orthogonal(-1)
    averaged = symmetrize(Molecular(), "E(3)", vectors="velocity")
    batch, moved = Batch.from_data_list(graphs), Batch.from_data_list(graphs)
    moved.pos, moved.velocity = batch.pos @ matrix + 1, batch.velocity @ matrix
    before, after = averaged(batch), averaged(moved)
    assert before["energy"].shape == (2,)
    close(after["energy"], before["energy"])
    close(after["forces"], before["forces"] @ matrix)
    close(averaged(graphs[0])["forces"], before["forces"][:5])


def test_gradients_reach_the_inputs_through_the_frames():
    averaged = symmetrize(perceptron(3, 3), "SE(3)")
    assert torch.autograd.gradcheck(averaged, randn(1, 5, 3).requires_grad_())
    model, batch = symmetrize(Molecular(), "rotation"), Batch.from_data_list(molecules()[:1])

    def energy(positions):
        batch.pos = positions
        return model(batch)["energy"]

    assert torch.autograd.gradcheck(energy, batch.pos.requires_grad_(), fast_mode=True)


def test_it_trains_the_models_own_weights_and_can_be_pickled():
    model, images = nn.Sequential(nn.Flatten(), perceptron(16, 1)), randn(8, 1, 4, 4)
    averaged, targets = symmetrize(model, "quarter_turn"), images.mean((2, 3))
    optimiser, losses = torch.optim.Adam(model.parameters(), 0.02), []
    for _ in range(60):
        optimiser.zero_grad()
        losses.append((averaged(images) - targets).square().mean())
        losses[-1].backward()
        optimiser.step()
    assert losses[-1] < losses[0] / 10
    with torch.inference_mode():
        close(pickle.loads(pickle.dumps(averaged))(images), averaged(images))


def test_a_cloud_without_a_frame_is_warned_of():
    cube = torch.cartesian_prod(*[torch.tensor([-1.0, 1])] * 3).double()
    with pytest.warns(UserWarning, match="no frame"):
        symmetrize(perceptron(3, 2), "rotation")(cube[None])


@pytest.mark.parametrize(
    ("groups", "options", "shape", "message"),
    [
        ("permutation", {}, (2, 5, 3), "no list of them"),
        ("rotation", {}, (2, 1, 3, 3), "lose detail"),
        ("quarter_turn", {}, (2, 5, 3), "Unknown group"),
        ([], {}, (2, 5, 3), "at least one"),
        ("rotation", {"output": "vectors"}, (2, 5, 3), "in threes"),
        ("rotation", {"call": lambda model, x: model(x).sum()}, (2, 5, 3), "row for each"),
    ],
)
def test_what_cannot_be_averaged_is_refused(groups, options, shape, message):
    with pytest.raises(InputError, match=message):
        symmetrize(perceptron(3, 2), groups, **options)(randn(*shape))
