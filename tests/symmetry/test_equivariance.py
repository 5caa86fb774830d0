"""Outputs that move, passes that would prove nothing, and groups of the user's."""

from dataclasses import replace

import pytest
import torch
from torch import nn
from torch.utils.data import DataLoader, TensorDataset
from torch_geometric import loader, transforms
from torch_geometric.data import Data
from torch_geometric.nn import global_add_pool
from torchvision.models import VisionTransformer

import gdlbench
from gdlbench.adapters import adapter_for, groups_for
from gdlbench.auditing import assert_equivariant, assert_invariant, audit
from gdlbench.blueprint import Group
from gdlbench.errors import InputError

pytestmark = pytest.mark.usefixtures("seeded")


def findings(function, inputs, groups, **options):
    return audit(nn.Identity(), inputs, groups, call=lambda _, x: function(x), **options).groups


def holding(function, inputs, groups=None, **options):
    return [n for n, found in findings(function, inputs, groups, **options).items() if found.holds]


def particles():
    edges = torch.tensor([[0, 1, 2, 3, 0], [1, 2, 3, 0, 2]])
    return [
        Data(torch.randn(4, 2), edges, pos=torch.randn(4, 3), vel=torch.randn(4, 3))
        for _ in range(2)
    ]


def centred(clouds):
    return clouds - clouds.mean(1, keepdim=True)


def test_a_convolution_is_equivariant_and_not_invariant():
    layer, images = nn.Conv2d(1, 2, 3, padding=1, padding_mode="circular"), torch.randn(2, 1, 6, 6)
    assert_equivariant(layer, images, "shift")
    assert_equivariant(layer, images, "shift", call=lambda m, x: m(x).argmax(1))
    with pytest.raises(AssertionError, match="not invariant to shift"):
        assert_invariant(layer, images, "shift")
    with pytest.raises(AssertionError, match="not equivariant to mirror"):
        assert_equivariant(layer, images, "mirror")
    assert holding(nn.AvgPool2d(2), images) == ["even_shift", "quarter_turn", "mirror"]


@pytest.mark.parametrize(
    ("function", "output", "expected"),
    [
        (lambda x: x, "auto", ["rotation", "translation", "reflection"]),
        (lambda x: x, "vectors", ["rotation", "reflection"]),
        (centred, "positions", ["rotation", "reflection"]),
        (centred, "scalars", ["translation"]),
        (lambda x: centred(x).norm(dim=2, keepdim=True).expand_as(x), "auto", ["translation"]),
        (lambda x: x.mean(1), "auto", ["rotation", "translation", "reflection"]),
        (lambda x: torch.stack([x, 2 * x], 2), "vectors", ["rotation", "reflection"]),
        (lambda x: x.cross(x.mean(1, keepdim=True), dim=2), "auto", ["rotation"]),
        (
            lambda x: torch.cat([x, x.norm(dim=2, keepdim=True)], 2),
            "any",
            ["rotation", "reflection"],
        ),
        (lambda x: centred(x).relu(), "any", ["translation"]),
        (lambda x: {"a": x, "b": [x.abs()]}, {"b": ["scalars"]}, ["reflection"]),
        (lambda x: (x.norm(dim=2), x), "vectors", ["rotation", "reflection"]),
    ],
)
def test_an_output_moves_by_its_type(function, output, expected):
    groups = ["permutation", "rotation", "translation", "reflection"]
    found = holding(function, torch.randn(2, 7, 3), groups, output=output, elements=4)
    assert found == ["permutation", *expected]


def test_a_product_holds_if_each_factor_does():
    def volume(x):
        return (offsets := x[:, 1:] - x[:, :1]).det() * offsets.norm(dim=(1, 2))

    groups = ["SE(3)", "E(3)", "rotation * permutation"]
    assert holding(volume, torch.randn(2, 4, 3), groups) == ["SE(3)"]


def test_a_product_acts_on_inputs_and_outputs_alike():
    adapter = adapter_for(torch.randn(2, 5, 3).double())
    (group,), signal = groups_for(adapter, "E(3)*permutation").values(), adapter.signal
    moved = group.act(elements := group.draw(signal), signal)
    assert not torch.allclose(moved.values, signal.values)
    torch.testing.assert_close(group.expected(elements, signal).values, moved.values)


def test_an_output_that_ignores_the_inputs_proves_nothing():
    model = VisionTransformer(8, 4, 1, 2, 8, 8)  # its head starts at zero
    with pytest.raises(AssertionError, match="output does not depend on the inputs"):
        assert_invariant(model, torch.randn(2, 3, 8, 8), "mirror")
    (found,) = findings(lambda x: (x, 0 * x), torch.randn(2, 5, 3), "rotation").values()
    assert (found.holds, found.inconclusive) == (False, "output[1] does not depend on the inputs")


def test_a_group_must_move_what_the_model_reads():
    def lengths(data):
        return global_add_pool(data.edge_attr.norm(dim=1), data.batch[data.edge_index[0]])

    def heights(data):
        return global_add_pool(data.edge_attr[:, 2] ** 2, data.batch[data.edge_index[0]])

    graphs = [*map(transforms.Cartesian(norm=False), particles())]
    found = findings(heights, graphs, "rotation")["rotation"]
    assert (found.holds, found.transformed) == (False, ["pos"])
    assert "moves nothing" in found.inconclusive and "edge_attr" in found.untouched
    assert holding(heights, graphs, "E(3)", vectors="edge_attr") == []
    assert holding(lengths, graphs, "E(3)", vectors="edge_attr") == ["E(3)"]
    assert holding(lambda x: x[..., 3:].sum(1), torch.randn(2, 6, 5)) == ["permutation"]


def test_declared_vectors_rotate_and_do_not_translate():
    def step(data):
        return data.pos + data.vel

    assert holding(step, particles(), "E(3)") == []
    assert holding(step, particles(), "E(3)", vectors=["vel"], output="positions") == ["E(3)"]


class Constant(nn.Module):
    def __init__(self, matrix):
        super().__init__()
        self.register_buffer("matrix", matrix)

    def forward(self, x):
        return (x @ self.matrix).norm(dim=2)


def test_only_constants_built_in_float32_loosen_the_limit():
    clouds, rounded = torch.randn(2, 5, 3), torch.linalg.qr(torch.randn(3, 3))[0]
    assert_invariant(Constant(rounded), clouds, "rotation")
    assert_invariant(Constant(rounded).double(), clouds, "rotation")
    for wrong in (rounded + 1e-3, torch.eye(3).double() + 1e-7):
        assert audit(Constant(wrong), clouds, [], claims="rotation").refuted


class Block(nn.Module):
    def __init__(self):
        super().__init__()
        self.before, self.after = nn.Identity(), nn.Identity()

    def forward(self, x):
        return self.after(self.before(x).relu())


def test_a_fault_between_layers_is_laid_to_their_parent():
    found = audit(nn.Sequential(Block()), torch.randn(2, 5, 3), "rotation").groups["rotation"]
    assert found.first_break == "0 (Block), before 0.after (Identity)"


def test_circular_padding_is_not_blamed_for_the_stride_after_it():
    model = nn.Sequential(nn.CircularPad2d(1), nn.LazyConv2d(2, 3, stride=2))
    with torch.inference_mode():
        found = audit(model, torch.randn(2, 1, 8, 8), "shift").groups["shift"]
    assert found.first_break == "1 (Conv2d)"


@pytest.mark.filterwarnings("ignore:The .grad attribute")
def test_torchscript_is_judged_by_its_output():
    layer = torch.jit.script(nn.Conv1d(3, 2, 3, padding=1))
    for model in (layer, nn.Sequential(layer)):
        found = audit(model, torch.randn(2, 3, 5), "permutation")
        assert found.groups["permutation"].first_break == "the output"


def test_one_row_cannot_tell_a_translation_from_a_fault():
    model = nn.Sequential(nn.AdaptiveAvgPool1d(1), nn.Flatten(), nn.Tanh())
    found = audit(model, torch.randn(1, 3, 5), ["rotation", "translation"])
    assert found.groups["rotation"].first_break == "2 (Tanh)"
    assert "2" in found.groups["translation"].unchecked and "not checked" in str(found)


class Brightness(Group):
    about = "changes of brightness"

    def draw(self, signal):
        return 0.5 + torch.rand(len(signal), 1)

    def act(self, elements, signal):
        return replace(signal, values=signal.values * signal.spread(elements))


def test_a_group_or_a_function_of_the_users():
    def swap_colours(x):
        return x[:, torch.randperm(3)]

    images, groups = torch.randn(2, 3, 4, 4), [Brightness(), swap_colours, lambda x: x.flip(3)]
    assert holding(torch.relu, images, groups) == ["Brightness", "swap_colours", "<lambda>"]
    assert holding(lambda x: x.sum(1, True).tanh(), images, groups) == ["swap_colours", "<lambda>"]
    assert holding(lambda x: x[:, :1].sign().cumsum(3), images, groups) == ["Brightness"]
    scalings = {"scale": transforms.RandomScale((0.5, 2))}
    assert holding(lambda d: d.pos / d.pos.norm(), particles(), scalings, output="scalars")
    assert not holding(lambda d: d.pos.tanh(), particles(), scalings, output="scalars")


def test_inputs_may_be_loaders_or_channels_first():
    images = DataLoader(TensorDataset(torch.randn(120, 1, 2, 2), torch.zeros(120)), batch_size=32)
    assert audit(nn.ReLU(), images, "mirror").samples == 100
    assert holding(lambda d: d.x, loader.DataLoader(particles()), "permutation")
    assert_equivariant(nn.Conv1d(3, 4, 1), torch.randn(2, 3, 9), "permutation")
    assert_equivariant(nn.Conv1d(6, 4, 1), torch.randn(2, 6, 9), "permutation", channels_first=True)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"vectors": ["velocity"]}, "Unknown attribute in vectors"),
        ({"vectors": ["x"]}, "rows of three"),
        ({"output": "vector"}, "Did you mean vectors"),
        ({"output": "vectors"}, "three numbers"),
        ({"output": {"forces": "vectors"}}, "Unknown part"),
        ({"groups": "rotation*shift"}, "Unknown group"),
        ({"groups": Brightness}, "an instance"),
        ({"groups": lambda data: None}, "must return"),
    ],
)
def test_a_wrong_option_is_named(options, message):
    with pytest.raises(InputError, match=message):
        findings(lambda data: data.x, particles(), **{"groups": "rotation"} | options)


def test_an_image_of_another_size_must_move_with_its_input():
    layers = torch.nn.AdaptiveAvgPool2d(1), torch.nn.ConvTranspose2d(1, 1, 4)
    with pytest.raises(AssertionError):
        gdlbench.assert_equivariant(torch.nn.Sequential(*layers), torch.randn(2, 1, 8, 8), "shift")


def test_cdist_s_shortcut_for_many_points_raises_no_alarm():
    class Distances(torch.nn.Module):
        def forward(self, x):
            return torch.cdist(x, x).tanh().sum(2, keepdim=True)

    assert not gdlbench.audit(Distances(), torch.randn(3, 40, 3), "E(3)", claims="E(3)").refuted


def test_sound_layers_and_a_broken_output_are_explained():
    def leaky(model, x):
        return model[2](model[1](model[0](centred(x)) + x[..., 2:])).amax(1)

    model = nn.ModuleList([nn.Linear(3, 4), nn.Linear(4, 4), nn.Linear(4, 5)])
    found = audit(model, torch.randn(2, 6, 3), "translation", call=leaky, elements=2)
    assert "broken" not in str(found) and "output=" not in str(found)
    assert "from 1 (Linear) on, the values move with the inputs" in str(found)
    assert "output=" in str(
        audit(nn.Identity(), torch.randn(2, 6, 3), "rotation", output="scalars")
    )


@pytest.mark.parametrize(
    ("elements", "passes", "tried"),
    [(None, 1, "stopped after 1 of all 16"), (5, 5, "5 random"), (20, 16, "all 16")],
)
def test_the_elements_that_are_asked_for_are_tried(monkeypatch, elements, passes, tried):
    monkeypatch.setattr("gdlbench.symmetry.trial.PATIENCE", 0)
    model, calls = nn.Sequential(nn.Flatten(), nn.Linear(16, 2)), []
    call = lambda model, x: calls.append(x) or model(x)  # noqa: E731
    found = audit(model, torch.randn(1, 1, 4, 4), "shift", elements=elements, call=call)
    assert found.groups["shift"].elements == f"{tried} elements"
    assert passes <= len(calls) <= passes + 4
