"""Each field moves by its place and its type, and no layer can reach a target."""

from dataclasses import replace

import pytest
import torch
from samples import SIGNALS, build, classes, random_clouds, random_graphs, random_images
from torch_geometric.nn import GINConv

from gdlbench.blueprint import Field, FieldType, Layer, Signal
from gdlbench.blueprint.evaluation import evaluating
from gdlbench.domains import graphs, grids, sets
from gdlbench.domains.graphs.layers.message_passing import GIN
from gdlbench.domains.graphs.padding import GraphPadding
from gdlbench.domains.graphs.signal import Graphs
from gdlbench.domains.grids import warping
from gdlbench.domains.sets.augmentations import mirror
from gdlbench.errors import InputError
from gdlbench.groups.euclidean import Rotation
from gdlbench.groups.lattice import ZeroShift
from gdlbench.symmetry.measure import measure

pytestmark = pytest.mark.usefixtures("seeded")

DOMAINS = {"sets": sets.DOMAIN, "graphs": graphs.DOMAIN, "grids": grids.DOMAIN}
VECTOR = FieldType(vectors=1)


def with_copies(signal):
    """A target at each point that repeats its last channel, and one that numbers the samples."""
    return signal.with_fields(
        copy=Field(signal.values[..., -1:].clone(), "point", is_target=True),
        number=Field(torch.arange(len(signal))[:, None].double(), "sample", is_target=True),
    )


@pytest.mark.parametrize("name", DOMAINS)
def test_a_field_follows_its_points_through_batches_groups_and_the_cache(name):
    domain, index = DOMAINS[name], torch.tensor([2, 0, 2])
    stored = domain.signal.restored(with_copies(SIGNALS[name][0]()).contents())
    for group in domain.groups.values():
        if isinstance(group, warping.Rotation):
            continue  # which blends the pixels, but not their targets
        batch = group(stored.take(index).presented(fresh=True))
        for part, numbers in zip(batch.split([1, 2]), index.split([1, 2]), strict=True):
            torch.testing.assert_close(
                part.fields["copy"].values.nan_to_num(), part.values[..., -1:]
            )
            assert part.fields["number"].values[:, 0].tolist() == numbers.tolist()


def test_resampled_points_keep_their_targets():
    batch = with_copies(replace(random_clouds(), shown=5)).presented(fresh=True)
    assert torch.equal(batch.fields["copy"].values, batch.values[:, :5, -1:])


def test_what_padding_or_a_shift_adds_has_a_blank_target():
    signal = with_copies(random_graphs())
    (padded,) = GraphPadding().split(signal, [len(signal)])
    targets, nodes = padded.fields["copy"].values, len(signal.values)
    assert torch.equal(targets[:nodes], signal.values[:, -1:]) and targets[nodes:].isnan().all()
    shifted = ZeroShift().act(torch.tensor([[1, 0]] * 3), with_copies(random_images()))
    blank = shifted.fields["copy"].values.isnan()
    assert blank[:, 0].all() and not blank[:, 1:].any()


@pytest.mark.parametrize("transform", [Rotation(), mirror])
def test_vectors_follow_the_positions_at_any_place(transform):
    clouds = random_clouds()
    points, scalars = clouds.coordinates, clouds.values[..., 3:]
    two = torch.stack([points, 2 * points], -1).flatten(-2)
    found = transform(
        clouds.with_fields(
            first=Field(points[:, 0], "sample", VECTOR),
            mixed=Field(torch.cat([two, scalars], -1), "point", FieldType(vectors=2)),
        )
    )
    mixed = found.fields["mixed"].values
    assert not torch.equal(found.coordinates, points)
    torch.testing.assert_close(found.fields["first"].values, found.coordinates[:, 0])
    torch.testing.assert_close(mixed[..., 1:6:2], 2 * found.coordinates)
    assert torch.equal(mixed[..., 6:], scalars)


def test_a_graph_in_space_rotates_with_the_vectors_on_its_edges():
    signal = random_graphs()
    positions = torch.randn(len(signal.values), 3)
    offsets = Field(positions[signal.edges].diff(dim=0)[0], "edge", VECTOR)
    signal = replace(signal, positions=positions).with_fields(offsets=offsets)
    found = graphs.DOMAIN.groups["permutation"](Rotation()(signal)).take(torch.tensor([2, 1]))
    torch.testing.assert_close(
        found.fields["offsets"].values, found.positions[found.edges].diff(dim=0)[0]
    )


def test_frames_of_one_graph_are_different_samples():
    frames = random_graphs().take(torch.tensor([0, 0]))
    assert len(set(frames.digests())) == 1
    assert len(set(replace(frames, positions=torch.randn(10, 3)).digests())) == 2


def test_directed_edges_keep_their_direction_their_features_and_their_gradient():
    edges, weights = torch.tensor([[2, 0, 1, 0], [0, 1, 0, 3]]), torch.arange(4.0)[:, None]
    values = torch.randn(4, 3, requires_grad=True)
    signal = Graphs.pack(values, edges, torch.tensor([4]), weights, directed=True)
    kept = dict(
        zip(map(tuple, signal.edges.T.tolist()), signal.edge_values[:, 0].tolist(), strict=True)
    )
    assert kept == {(2, 0): 0, (0, 1): 1, (1, 0): 2, (0, 3): 3}
    ours = GIN(signal.space, 5)
    theirs = GINConv(torch.nn.Identity())
    outputs = ours(signal).values, ours.update(theirs(values, edges))
    torch.testing.assert_close(*outputs)
    torch.testing.assert_close(*(torch.autograd.grad(x[1].square().sum(), values) for x in outputs))


def reachable(value):
    """Each tensor that a layer could get at from its input."""
    if isinstance(value, torch.Tensor):
        yield value
    elif isinstance(value, Signal | Field):
        yield from reachable(vars(value))
    elif isinstance(value, dict):
        for part in value.values():
            yield from reachable(part)


@pytest.mark.parametrize("name", DOMAINS)
def test_a_network_cannot_see_its_targets(name):
    secret, signal, seen = 7654321.0, SIGNALS[name][0]().cast(torch.float64), []
    stored = classes(3).attached(signal, torch.full((len(signal), 1), secret))
    network = build([f"domain={name}"], signal)[0]
    for layer in network.modules():
        if isinstance(layer, Layer):
            layer.register_forward_pre_hook(lambda _, inputs: seen.extend(reachable(inputs[0])))
    batch = stored.take(torch.tensor([1, 0])).presented()
    assert any((tensor == secret).any() for tensor in reachable(batch))
    seen.extend(reachable(network(batch)))
    assert seen and not any((tensor == secret).any() for tensor in seen)


def test_a_layer_can_take_a_gradient_while_it_is_evaluated():
    class Force(torch.nn.Linear):
        def forward(self, signal):
            with torch.enable_grad():
                points = signal.coordinates.detach().requires_grad_()
                (gradient,) = torch.autograd.grad(points.square().sum(), points)
            return signal.with_values(-gradient, VECTOR)

    with evaluating(Force(1, 1)) as evaluate:
        torch.testing.assert_close(
            evaluate(clouds := random_clouds()).values, -2 * clouds.coordinates
        )


@pytest.fixture
def tf32():
    general, convolutions = torch.backends.fp32_precision, torch.backends.cudnn.conv.fp32_precision
    torch.backends.fp32_precision = "tf32"
    yield
    torch.backends.fp32_precision = general
    torch.backends.cudnn.conv.fp32_precision = convolutions


def test_evaluation_turns_tf32_off_and_leaves_the_callers_setting(tf32):
    with evaluating(torch.nn.Linear(1, 1)):
        assert torch.backends.cuda.matmul.fp32_precision == "ieee"
        assert torch.backends.cudnn.conv.fp32_precision == "ieee"
    assert torch.backends.cuda.matmul.fp32_precision == "tf32"
    torch.backends.fp32_precision = "ieee"
    assert torch.backends.cuda.matmul.fp32_precision == "ieee"


@pytest.mark.parametrize(
    ("name", "coarsening", "layer"),
    [
        ("sets", "farthest_points", "mix"),
        ("graphs", "contract", "gin"),
        ("graphs", "{_target_:diffpool,clusters:3}", "sage"),
        ("grids", "polyphase", "convolution"),
    ],
)
def test_one_unet_is_equivariant_in_each_domain(name, coarsening, layer):
    signal = SIGNALS[name][0]().cast(torch.float64)
    inner = f"{{_target_:unet,coarsening:{coarsening},layer:{{_target_:{layer},width:4}}}}"
    blocks = f"model.blocks=[{{_target_:unet,coarsening:{coarsening},layer:{inner}}}]"
    words = [f"domain={name}", blocks]
    network, config, domain = build(words, signal, task=classes(3, place="point"))
    assert network(signal).values.shape == (*signal.values.shape[:-1], 3)
    found = measure(network, domain.groups[config.domain.groups[0]], signal, claimed=True, draws=4)
    assert found.holds


@pytest.mark.parametrize("coarsening", ["stride", "blur"])
def test_a_unet_on_a_fixed_grid_keeps_even_shifts_only(coarsening):
    signal = random_images().cast(torch.float64)
    words = ["domain=grids", f"model.blocks=[{{_target_:unet,coarsening:{coarsening}}}]"]
    network, _, domain = build(words, signal, task=classes(3, place="point"))
    found = [
        measure(network, domain.groups[n], signal, claimed=True, draws=4)
        for n in ("even_shift", "shift")
    ]
    assert [finding.holds for finding in found] == [True, False]


def test_a_unet_needs_a_coarsening():
    with pytest.raises(InputError, match="keeps its assignment"):
        build(["domain=grids", "model.blocks=[{_target_:unet,coarsening:relu}]"], random_images())
