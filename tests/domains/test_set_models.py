"""The layers of the larger cloud models, against their plain formulas; and the models at work."""

import numpy as np
import pytest
import torch
from samples import build, random_clouds, tied_clouds
from torch import nn

from gdlbench.blueprint import Field, FieldType, Space
from gdlbench.blueprint.scaling import Standardise
from gdlbench.domains.sets import augmentations
from gdlbench.domains.sets.layers import neighbours
from gdlbench.domains.sets.layers.attention import AttentionBlock
from gdlbench.domains.sets.layers.geometry import EdgeConvolution, SetAbstraction
from gdlbench.domains.sets.layers.neighbours import nearest
from gdlbench.domains.sets.layers.vectors import TINY, VectorNeurons
from gdlbench.domains.sets.signal import Clouds
from gdlbench.errors import InputError
from gdlbench.groups.permutation import Permutation
from gdlbench.symmetry.measure import measure

pytestmark = pytest.mark.usefixtures("seeded")

MODELS = ["pointnet", "transformer", "dgcnn", "pointnet2", "vector_neurons", "frames"]


def assert_same_with_gradients(fast, plain, inputs):
    weights = torch.randn_like(plain)
    found = [(y, *torch.autograd.grad((y * weights).sum(), inputs)) for y in (fast, plain)]
    torch.testing.assert_close(*found)


def plain_neighbours(values, queries, points, count):
    index = torch.cdist(queries, points).topk(count, largest=False).indices
    return values[torch.arange(len(values))[:, None, None], index]


def test_nearest_agrees_with_sorting_also_in_parts(monkeypatch):
    monkeypatch.setattr(neighbours, "CPU_PAIRS", 2 * 40 * 40)
    points = torch.randn(5, 40, 3, dtype=torch.float64)
    expected = torch.cdist(points, points).argsort()[..., :7]
    assert torch.equal(nearest(points, 7).sort().values, expected.sort().values)


def test_points_tied_for_the_last_place_are_left_out_together():
    line = torch.arange(7.0)[None, :, None]
    assert sorted(nearest(line, 4)[0, 3].tolist()) == [2, 3, 3, 4]
    assert sorted(nearest(line, 5)[0, 3].tolist()) == [1, 2, 3, 4, 5]


@pytest.mark.parametrize("by", ["coordinates", "channels"])
def test_edge_convolution_is_the_maximum_over_edges(by):
    x = torch.randn(2, 20, 5, dtype=torch.float64, requires_grad=True)
    layer = EdgeConvolution(Clouds(x).space, 6, neighbours=4, by=by).double()
    places = x[..., :3] if by == "coordinates" else x
    edges = layer.edge(plain_neighbours(x, places, places, 4) - x[:, :, None])
    plain = edges.amax(2) + layer.own(x)
    assert_same_with_gradients(layer(Clouds(x)).values, plain, [x, *layer.parameters()])


@pytest.mark.parametrize("training", [True, False])
def test_set_abstraction_pools_the_neighbourhood_of_each_centre(training):
    x = torch.randn(2, 20, 5, dtype=torch.float64, requires_grad=True)
    points = torch.randn(2, 20, 3, dtype=torch.float64)
    layer = SetAbstraction(Clouds(x).space, 6, [8, 7], neighbours=4).double().train(training)
    coarse = layer(Clouds(x, positions=points))
    centres = coarse.positions
    offsets = plain_neighbours(points, centres, points, 4) - centres[:, :, None]
    edges = torch.cat([plain_neighbours(x, centres, points, 4), layer.zoom * offsets], 3)
    plain = layer.perceptron(edges.flatten(0, 2)).view(2, 6, 4, 7).amax(2)
    assert_same_with_gradients(coarse.values, plain, [x, *layer.parameters()])


def test_the_attention_block_agrees_with_torch():
    block, stock = AttentionBlock(8, 2), nn.MultiheadAttention(8, 2, batch_first=True)
    maps = block.query, block.key, block.value
    stock.in_proj_weight.data = torch.cat([each.weight for each in maps])
    stock.in_proj_bias.data = torch.cat([each.bias for each in maps])
    stock.out_proj = block.merge
    x, y = torch.randn(1, 3, 8, requires_grad=True), torch.randn(2, 5, 8, requires_grad=True)
    present = torch.arange(5) < torch.tensor([[5], [2]])
    hidden = block.first_norm(x + stock(x.expand(2, 3, 8), y, y, key_padding_mask=~present)[0])
    plain = block.second_norm(hidden + block.feed(hidden).relu())
    assert_same_with_gradients(block(x, y, present), plain, [x, y])


def test_vector_neurons_cut_off_what_lies_behind_their_direction():
    neurons = VectorNeurons(4, 5).double()
    vectors = torch.randn(3, 30, 4, dtype=torch.float64, requires_grad=True)
    q, d = neurons.feature(vectors), neurons.direction(vectors)
    length = (q.square().sum(0) + TINY).sqrt()
    q = q / length * neurons.norm(length)
    along = (q * d).sum(0)
    plain = torch.where(along >= 0, q, q - along * d / (d.square().sum(0) + TINY))
    assert_same_with_gradients(neurons(vectors), plain, [vectors, *neurons.parameters()])


@pytest.mark.parametrize("layer", ["relu", "norm", "gelu", "norm_relu"])
@pytest.mark.parametrize("model", ["vector_neurons", "vector_field"])
def test_a_relu_on_vectors_fails_when_it_is_built(model, layer):
    words = [f"model={model}", "model.depth=1", f"+model.blocks.1.nonlinearity={layer}"]
    with pytest.raises(InputError, match=f"Layer {layer} treats each channel by itself"):
        build(words, random_clouds())


def test_vector_neurons_hold_even_on_a_lattice_where_frames_cannot():
    signal = tied_clouds().cast(torch.float64)
    for words, exact in (("model=vector_neurons", True), ("model=frames model.centres=9", False)):
        network, _, domain = build(words.split(), signal)
        found = measure(network, domain.groups["rotation"], signal, claimed=True, draws=2)
        assert found.holds == exact


@pytest.mark.parametrize("model", MODELS)
def test_padding_changes_no_output(model):
    short = Clouds(torch.randn(2, 7, 4, dtype=torch.float64))
    padded = Clouds(short.values.repeat(1, 6, 1)[:, :40], present=torch.arange(40).repeat(2, 1) < 7)
    network, _, _ = build(["domain=sets", f"model={model}"], padded)
    torch.testing.assert_close(network(padded).values, network(short).values)


def test_permuting_a_stored_cloud_keeps_the_shown_points_in_front():
    stored = Clouds(torch.arange(20.0).view(1, 20, 1).expand(3, 20, 3), shown=8)
    shown = Permutation()(stored).presented().values[..., 0]
    assert (shown.sort().values == torch.arange(8)).all()
    assert not (shown == torch.arange(8)).all(1).any()


def test_augmentations_move_each_cloud_as_a_whole_and_leave_its_other_channels():
    clouds = Clouds(torch.ones(500, 2, 4))
    for change, low, high, axes in (
        (augmentations.mirror, -1, 1, 1),
        (augmentations.scale, 0.8, 1.25, 3),
        (augmentations.shift, 0.9, 1.1, 3),
        (augmentations.stretch, 0.9, 1.1, 3),
    ):
        moved = change(clouds).values
        assert torch.equal(moved[:, 0], moved[:, 1])
        assert (moved[..., axes:] == 1).all()
        assert [*moved[..., :axes].aminmax()] == pytest.approx([low, high], abs=0.01)


def test_a_stretch_keeps_normals_perpendicular_to_their_surface():
    triangles = torch.randn(50, 3, 3, dtype=torch.float64)
    normals = torch.linalg.cross(*triangles.diff(dim=1).unbind(1))[:, None].repeat(1, 3, 1)
    normals[0] = 0
    target = Field(normals, "point", FieldType(vectors=1), is_target=True)
    stretched = augmentations.stretch(Clouds(triangles).with_fields(normal=target))
    tilted = stretched.fields["normal"].values
    assert (stretched.values.diff(dim=1) @ tilted.mT).abs().max() < 1e-9
    torch.testing.assert_close(tilted.norm(dim=2), normals.norm(dim=2))


def test_too_many_points_are_refused_before_any_work():
    with pytest.raises(InputError, match=r"5,000 × 5,000\. Lower data\.points"):
        EdgeConvolution(Space(3, (5000,)), 8)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("model=vector_neurons model.blocks.0=none", "put vector_edges before it"),
        ("model=pointnet model.head.0={_target_:edge_convolution,width:8}", "before the aggregate"),
        ("model=frames model.invariant.layer=relu", "give it an aggregate"),
        ("model=dgcnn +model.blocks.0.equivariant.by=colour", "coordinates"),
    ],
)
def test_a_design_that_cannot_work_is_explained(cli, words, message):
    done = cli("train", "data=shapes", "data.samples=60", "logger=none", *words.split())
    assert done.status == 2
    assert message in done.err


@pytest.mark.parametrize("model", MODELS)
def test_each_model_trains_and_predicts_on_uneven_clouds_with_extra_columns(cli, tmp_path, model):
    random = np.random.default_rng(0)
    for number in range(24):
        folder = tmp_path / "clouds" / "ab"[number % 2]
        folder.mkdir(parents=True, exist_ok=True)
        np.save(folder / f"{number}.npy", random.normal(size=(1 + number, 5)))
    words = f"model={model} trainer.max_epochs=1 protocol=holdout logger=none out=run"
    trained = cli("train", "domain=sets", "data=files", "data.path=clouds", *words.split())
    assert trained.status == 0, trained.err
    predicted = cli("predict", "run", "clouds/a/0.npy", "clouds/b/23.npy")
    assert predicted.status == 0, predicted.err
    assert "23.npy" in predicted.out
    assert "nan" not in predicted.out


def test_training_on_flat_clouds_does_not_flatten_tilted_ones():
    flat = Clouds(torch.randn(4, 8, 4) * torch.tensor([1, 1, 0, 0]))
    standardise = Standardise(flat.space)
    standardise.fit([flat], [])
    assert standardise.gain.tolist() == [1, 1, 1, 0]
