"""Group convolutions and their coarsening against plain formulae, and on images full of ties."""

import itertools
import json

import numpy as np
import pytest
import torch
from PIL import Image
from samples import build, random_images, tied_images
from torch.nn import functional as F

from gdlbench.blueprint import FieldType, Space
from gdlbench.domains.grids.layers.coarsening import Polyphase
from gdlbench.domains.grids.layers.group_convolution import GroupConvolution
from gdlbench.domains.grids.layers.phases import strongest_phase
from gdlbench.domains.grids.signal import Images
from gdlbench.errors import InputError
from gdlbench.groups.lattice import Shift, posed
from gdlbench.symmetry.measure import measure

pytestmark = pytest.mark.usefixtures("seeded")

# On (row, column): an anticlockwise quarter turn, and a mirror from left to right.
TURN, MIRROR = np.array([[0, -1], [1, 0]]), np.diag([1, -1])
MATRICES = [
    np.linalg.matrix_power(TURN, pose % 4) @ np.linalg.matrix_power(MIRROR, pose // 4)
    for pose in range(8)
]
POOLED = (
    "p4m model.blocks.2.equivariant.stride=1 model.blocks.2.equivariant.kernel=3 "
    "+model.blocks.1.coarsening=polyphase"
)


def pose_of(matrix):
    return next(pose for pose, other in enumerate(MATRICES) if (matrix == other).all())


def plain_group_convolution(values, weight, poses):
    """Σ_h f(h) ψ(g⁻¹h), term by term, for a kernel of 3."""
    before = values.shape[3]
    psi, outputs = weight.unflatten(0, (3, 3, before)), []
    for inverse in (matrix.T for matrix in MATRICES[:poses]):
        total = 0
        for row, column, pose in itertools.product((-1, 0, 1), (-1, 0, 1), range(before)):
            tap = (*(inverse @ (row, column) + 1), pose_of(inverse @ MATRICES[pose]) % before)
            total = total + values[:, :, :, pose].roll((-row, -column), (1, 2)) @ psi[tap].T
        outputs.append(total)
    return torch.stack(outputs, 3)


@pytest.mark.parametrize(
    ("group", "poses", "before"), [("p4", 4, 1), ("p4", 4, 4), ("p4m", 8, 1), ("p4m", 8, 8)]
)
def test_a_group_convolution_is_the_sum_over_the_group(group, poses, before):
    x = torch.randn(2, 4, 6, before, 3, dtype=torch.float64, requires_grad=True)
    signal = Images(x, type=FieldType(poses=before)) if before > 1 else Images(x[:, :, :, 0])
    layer = GroupConvolution(signal.space, 5, group).double()
    ours, plain = layer(signal), plain_group_convolution(x, layer.weight, poses)
    assert ours.space == layer.space
    torch.testing.assert_close(ours.values, plain)
    weights = torch.randn_like(plain)
    torch.testing.assert_close(
        *(torch.autograd.grad((y * weights).sum(), (x, layer.weight)) for y in (ours.values, plain))
    )


def test_poses_compose_as_their_matrices_do():
    x = torch.randn(1, 4, 4, 8, 2)
    for first, second in itertools.product(range(8), repeat=2):
        both = pose_of(MATRICES[second] @ MATRICES[first])
        assert torch.equal(posed(posed(x, first, 8), second, 8), posed(x, both, 8))


@pytest.mark.parametrize("block", [1, 2])
@pytest.mark.parametrize("poses", [1, 4])
def test_the_strongest_phase_is_that_of_the_plain_energies(block, poses):
    pixels = torch.randn(20, 8, 12, 2, dtype=torch.float64)
    energies = []
    for row, column in itertools.product((0, block), repeat=2):
        planes = pixels.roll((-row, -column), (1, 2)).permute(0, 3, 1, 2)
        first, whole = F.avg_pool2d(planes**2, block, 2 * block), F.avg_pool2d(planes, 2 * block)
        energies.append((first if poses == 1 else whole**2).sum((1, 2, 3)))
    phase = strongest_phase(Images(pixels[:, ::block, ::block], pixels), poses, exact=True)
    assert torch.equal(2 * phase[:, 0] + phase[:, 1], torch.stack(energies).argmax(0))


def awkward_images(height, width):
    """Lone dots, pairs, few grey levels, and images that a turn or a mirror only shifts."""
    dots = (torch.rand(12, height, width, 1) < 2.5 / (height * width)).double()
    signs = torch.randn(4, height, width, 1).sign().double()
    poses = range(1, 8) if height == width else (2, 4, 6)
    noise = torch.randint(3, (1, height, width, 1)).double()
    symmetric = [
        noise + posed(noise, pose).roll((offset, offset), (1, 2))
        for pose in poses
        for offset in (0, 1, 2)
    ]
    return Images(torch.cat([dots, signs, *symmetric]))


def largest_change(network, images, poses):
    plain, changes = network(images).values, []
    for pose in [pose for pose in range(poses) for _ in range(16 // poses)]:
        if (moved := posed(images.values, pose)).shape == images.values.shape:
            changes.append((network(Shift()(Images(moved))).values - plain).abs().max())
    return max(changes)


@pytest.mark.parametrize("size", [(8, 8), (12, 12), (8, 12)], ids=str)
@pytest.mark.parametrize(("model", "poses"), [("resnet", 1), ("p4", 4), ("p4m", 8), (POOLED, 8)])
@torch.no_grad()
def test_ties_are_settled_alike_under_shifts_and_poses_together(model, poses, size):
    images = awkward_images(*size)
    words = f"domain=grids model={model} model.width=4 model.stem=4".split()
    network = build(words, images)[0]
    assert largest_change(network, images, poses) < 1e-12
    for layer in network.modules():  # by position, as in training
        layer.training = isinstance(layer, Polyphase | GroupConvolution)
    assert largest_change(network, images, poses) > 1e-6


@pytest.mark.parametrize("make", [random_images, tied_images])
def test_without_coarsening_each_stage_is_equivariant_pose_for_pose(make):
    words = ["domain=grids", "model=p4m", "model.width=3", "model.stem=3", "model.features=3"]
    for layer in ("model.blocks.0.equivariant", "model.blocks.2.equivariant"):
        words += [f"{layer}.stride=1", f"{layer}.kernel=3"]
    signal = make().cast(torch.float64)
    network, config, domain = build(words, signal)
    for claim in config.model.claims:
        found = measure(network, domain.groups[claim], signal, claimed=True, draws=4)
        assert found.holds
        assert all(layer.holds for layer in found.layers)


def test_the_audit_finds_where_p4_breaks():
    signal = random_images().cast(torch.float64)
    network, _, domain = build(["domain=grids", "model=p4", "model.width=4"], signal)

    def first_break(group):
        return measure(network, domain.groups[group], signal, claimed=False, draws=4).first_break

    for group in ("mirror", "zero_shift", "rotation"):
        assert first_break(group).startswith("block 1 E")
    second = [layer for layer in network.modules() if isinstance(layer, GroupConvolution)][1]
    second.taps = second.taps[:1].repeat(4, 1, 1, 1)  # filters that do not turn
    assert first_break("quarter_turn").startswith("block 2 E")
    assert first_break("shift") is None


@torch.no_grad()
def test_only_the_centred_model_sees_where_an_image_lies():
    images = Images(F.pad(torch.rand(4, 4, 4, 1, dtype=torch.float64), (0, 0, 6, 6, 6, 6)))
    for model, sees in (("p4", False), ("p4_centred", True)):
        network = build(["domain=grids", f"model={model}", "model.width=4"], images)[0]
        assert (largest_change(network, images, poses=1) > 1e-6) == sees


@pytest.mark.parametrize("model", ["cnn", "resnet", "p4", "p4m"])
def test_a_training_step_reads_no_value(model):
    signal = tied_images()
    network = build(["domain=grids", f"model={model}"], signal)[0].float().train().to("meta")
    network(signal.to("meta")).values.sum().backward()
    assert all(weight.grad.shape == weight.shape for weight in network.parameters())


@pytest.mark.parametrize(
    ("extent", "options", "message"),
    [
        ((8, 8), {"group": "p6"}, "p4m"),
        ((8, 8), {"padding": "mirror"}, "zeros"),
        ((8, 8), {"stride": 3}, "stride"),
        ((8, 8), {"kernel": 4}, "must be odd"),
        ((8, 8), {"stride": 2}, "must be even"),
        ((2, 8), {"kernel": 7}, "from 1 to 5"),
        ((7, 8), {"stride": 2, "kernel": 4}, "must divide"),
        ((8, 8, 8), {}, "other than p4"),
    ],
)
def test_a_group_convolution_that_cannot_work_is_refused(extent, options, message):
    with pytest.raises(InputError, match=message):
        GroupConvolution(Space(1, extent, type=FieldType(poses=(*extent, 1)[2])), 4, **options)


def test_only_the_maximum_merges_a_cell_that_may_turn():
    with pytest.raises(InputError, match="merge by max"):
        Polyphase(Space(1, (8, 8, 4), type=FieldType(poses=4)), "stack")


@pytest.mark.parametrize(("model", "size"), [("resnet", (9, 14)), ("p4", (3, 3)), ("p4m", (9, 14))])
def test_a_model_trains_on_a_users_colour_images_of_odd_size(cli, tmp_path, model, size):
    random = np.random.default_rng(0)
    for number in range(24):
        (folder := tmp_path / "images" / "ab"[number % 2]).mkdir(parents=True, exist_ok=True)
        Image.fromarray(random.integers(0, 256, (*size, 3), np.uint8)).save(
            folder / f"{number}.png"
        )
    words = "protocol=holdout logger=none trainer.max_epochs=1 model.width=4 model.stem=4 out=run"
    data = "domain=grids data=files data.path=images data.augment=[rotation,affine]"
    done = cli("train", f"model={model}", *words.split(), *data.split())
    assert done.status == 0, done.err
    checks = json.loads((tmp_path / "run/results.json").read_text())["symmetry"]
    assert all(check["holds"] for check in checks.values() if check["claimed"])
    assert not checks["rotation"]["holds"]
    assert cli("predict", "run", "images/a/0.png").status == 0
