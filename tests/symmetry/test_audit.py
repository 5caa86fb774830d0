import json
import shutil
from pathlib import Path

import pytest
import torch
from samples import build, random_clouds, random_images, tied_graphs
from torch import nn
from torch_geometric.data import Batch, Data
from torch_geometric.nn import GCNConv, TopKPooling, global_add_pool

import gdlbench
from gdlbench.blueprint import Group
from gdlbench.errors import InputError
from gdlbench.symmetry.check import check_symmetry
from gdlbench.symmetry.measure import measure
from gdlbench.tasks.predictor import Predictor
from gdlbench.tasks.regression import Regression

pytestmark = pytest.mark.usefixtures("seeded")

PLANTED = Path(__file__).parent / "planted"


@pytest.mark.parametrize(
    ("words", "make", "group", "culprit"),
    [
        (
            "model=blur_cnn model.padding=zeros",
            random_images,
            "even_shift",
            "block 1 E (convolution with zero padding)",
        ),
        ("model=cnn model.coarsening=stride", random_images, "shift", "block 2 P (stride)"),
        ("model=blur_cnn", random_images, "shift", "block 2 P (blur with stride 2)"),
        ("model=pooled_gin", tied_graphs, "permutation", "block 2 P (faults.TopK)"),
        ("model=placed_sets", random_clouds, "permutation", "block 2 E (faults.Positions)"),
        ("model=cnn model.invariant=flatten", random_images, "shift", "I (flatten)"),
        ("model=deepsets", random_clouds, "rotation_z", "block 1 E (linear)"),
    ],
)
def test_a_planted_fault_is_traced_to_its_layer(words, make, group, culprit):
    network, _, domain = build(words.split(), signal := make(), PLANTED)
    found = measure(network, domain.groups[group], signal, claimed=True, draws=16)
    assert (found.holds, found.first_break) == (False, culprit)


def test_a_rare_element_that_the_first_pass_met_refutes_a_claim():
    class Rarely(Group):
        about = "rare"

        def draw(self, signal):
            return torch.zeros(len(signal))

        def act(self, elements, signal):
            # Only the first pass, and its repetition, see more than four samples.
            return signal.map(lambda x: x.flip(1) + (len(signal) > 4))

    signal = random_clouds().take(torch.arange(8) % 4)
    network, _, _ = build(["domain=sets"], signal)
    assert not measure(network, Rarely(), signal, claimed=True, draws=1).holds


def circular(stride=1, padding_mode="circular"):
    return nn.Sequential(
        nn.Conv2d(1, 4, 3, padding=1, padding_mode="circular"),
        nn.ReLU(inplace=True),
        nn.Conv2d(4, 4, 3, stride, padding=1, padding_mode=padding_mode),
        nn.BatchNorm2d(4),
        nn.AdaptiveAvgPool2d(1),
        nn.Flatten(),
        nn.Linear(4, 3),
    )


def test_any_module_on_images():
    images, model = torch.randn(3, 1, 8, 8), circular(stride=2)
    gdlbench.assert_invariant(circular(), images, "shift")
    found = gdlbench.audit(model, images, claims="shift")
    assert found.refuted == ["shift"]
    assert found.groups["shift"].elements == "all 64 elements"
    assert found.groups["shift"].first_break == "2 (Conv2d)"
    assert found.groups["even_shift"].holds
    assert all(layer.holds for layer in found.groups["even_shift"].layers)
    assert model.training and model[0].weight.dtype == torch.float32  # the user's is untouched
    with pytest.raises(AssertionError, match=r"breaks at 2 \(Conv2d\)"):
        gdlbench.assert_invariant(circular(padding_mode="zeros"), images, "shift")


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16, torch.float64])
def test_a_module_in_any_precision(dtype):
    images = torch.randn(3, 1, 8, 8, dtype=dtype)
    found = gdlbench.audit(circular(stride=2).to(dtype), images, claims=["shift", "even_shift"])
    assert found.refuted == ["shift"]


def test_any_module_on_sets():
    clouds, model = (
        torch.randn(3, 10, 3),
        nn.Sequential(nn.Conv1d(3, 5, 1), nn.Conv1d(5, 5, 3, padding=1)),
    )
    pooled = gdlbench.audit(model, clouds, "permutation", call=lambda m, x: m(x.mT).sum(2))
    assert pooled.groups["permutation"].first_break == "1 (Conv1d)"
    radii = gdlbench.audit(nn.Identity(), clouds, call=lambda _, x: x.norm(dim=2).sum(1))
    assert [found.holds for found in radii.groups.values()] == [True, True, True, False, True]


class GraphNetwork(nn.Module):
    def __init__(self, pool=False):
        super().__init__()
        self.conv, self.after = GCNConv(2, 4), GCNConv(4, 4)
        self.pool = TopKPooling(4) if pool else None

    def forward(self, data):
        x, edges, batch = self.conv(data.x, data.edge_index), data.edge_index, data.batch
        if self.pool:
            x, edges, _, batch, *_ = self.pool(x, edges, batch=batch)
        return global_add_pool(self.after(x, edges) ** 2, batch)


def test_any_module_on_a_pyg_batch():
    nodes = torch.arange(6)
    directed_ring = Data(torch.ones(6, 2), torch.stack([nodes, nodes.roll(1)]))
    batch = Batch.from_data_list([directed_ring, Data(torch.randn(4, 2), torch.randint(4, (2, 5)))])
    gdlbench.assert_invariant(GraphNetwork(), batch, "permutation")
    found = gdlbench.audit(GraphNetwork(pool=True), batch).groups["permutation"]
    assert not found.holds
    assert found.first_break == "pool (TopKPooling)"


def test_rotations_act_on_a_pyg_batchs_positions():
    data = Data(pos=torch.randn(5, 3))
    heights = gdlbench.audit(
        nn.Identity(), data, call=lambda _, d: global_add_pool(d.pos[:, 2:], d.batch)
    )
    assert {name: found.holds for name, found in heights.groups.items()} == {
        "permutation": True,
        "rotation_z": True,
        "rotation": False,
        "translation": False,
        "reflection": False,
    }


def test_a_model_that_depends_on_the_order_of_edges_is_not_invariant():
    data = Data(
        edge_index=torch.tensor([[0, 1, 2, 3, 0], [1, 2, 3, 0, 2]]),
        num_nodes=4,
        edge_attr=torch.arange(5.0),
    )

    def first_edge(_, batch):
        return batch.edge_attr.view(-1, 5)[:, :1]

    assert not gdlbench.audit(nn.Identity(), data, call=first_edge).groups["permutation"].holds


def test_faces_normals_and_whole_numbers_move_with_their_nodes():
    def flux(_, mesh):
        corners = (mesh.pos * mesh.normal).sum(1)[mesh.face].prod(0)[:, None]
        return global_add_pool(corners, mesh.batch[mesh.face[0]])

    mesh = Data(pos=torch.randn(4, 3), normal=torch.randn(4, 3), face=torch.tensor([[0], [1], [3]]))
    gdlbench.assert_invariant(nn.Identity(), mesh, ["permutation", "rotation"], call=flux)
    atoms = Data(torch.tensor([0, 2, 1]), torch.tensor([[0, 1], [1, 2]]))
    gdlbench.assert_invariant(
        nn.Embedding(3, 2), atoms, "permutation", call=lambda m, d: global_add_pool(m(d.x), d.batch)
    )


def test_an_attribute_that_could_be_the_nodes_or_the_edges_is_refused():
    data = Data(torch.randn(2, 1), torch.tensor([[0, 1], [1, 0]]), weight=torch.rand(2))
    with pytest.raises(InputError, match="edge_weight"):
        gdlbench.audit(nn.Identity(), data, call=lambda _, d: global_add_pool(d.x, d.batch))


def test_a_harmless_layer_is_not_blamed():
    padded = nn.Sequential(
        nn.CircularPad2d(1), nn.Conv2d(1, 2, 3), nn.MaxPool2d(2), nn.AdaptiveAvgPool2d(1)
    )
    assert (
        gdlbench.audit(padded, torch.randn(2, 1, 8, 8), "shift").groups["shift"].first_break
        == "2 (MaxPool2d)"
    )
    points = nn.Sequential(nn.Dropout(), nn.Linear(3, 4))
    found = gdlbench.audit(points, torch.randn(2, 9, 3), "rotation", call=lambda m, x: m(x).sum(1))
    assert found.groups["rotation"].first_break == "1 (Linear)"


def test_a_layer_that_makes_an_image_oblong_breaks_quarter_turns():
    model = nn.Sequential(nn.MaxPool2d((1, 2)), nn.AdaptiveAvgPool2d(1))
    found = gdlbench.audit(model, torch.randn(2, 1, 4, 4), ["quarter_turn", "mirror"])
    assert [group.first_break for group in found.groups.values()] == ["0 (MaxPool2d)", None]


def test_one_huge_output_hides_nothing():
    def masked(_, x):
        return torch.stack([x[:, 0, 0], x[:, 1, 0], 0 * x[:, 0, 0] - 1e12], 1)

    assert gdlbench.audit(
        nn.Identity(), torch.randn(2, 5, 3), [], claims="permutation", call=masked
    ).refuted


def test_a_large_mean_target_hides_nothing():
    task, targets = Regression(), torch.randn(4, 1) - 4e5
    task.fit(targets.double())
    network, _, domain = build(["domain=sets", "model=mlp"], signal := random_clouds(), task=task)
    predictor, signal = Predictor(network.float(), task), task.attached(signal, targets)
    found = check_symmetry(predictor, domain.groups, [], signal, torch.arange(4))
    assert not found["permutation"].holds


def test_a_fault_that_starts_at_zero_shows_in_an_untrained_model(cli):
    shutil.copytree(PLANTED / "model", "zeros/model")
    source = (PLANTED / "faults.py").read_text("utf-8").replace("0.1 * torch.randn", "torch.zeros")
    Path("zeros/zero_faults.py").write_text(source, "utf-8")
    words = (
        "data=shapes data.samples=60 model=placed_sets model.extra._target_=zero_faults.Positions"
    )
    assert (
        cli("audit", "--config-dir", "zeros", *words.split(), "--group", "permutation").status == 1
    )


def test_a_fault_inside_a_module_of_the_users_is_named(cli):
    Path("audited_net.py").write_text(
        "from torch import nn\n"
        "def net(inputs, outputs):\n"
        "    layers = nn.Conv2d(inputs, 4, 1), nn.MaxPool2d(2), nn.AdaptiveAvgPool2d(1)\n"
        "    return nn.Sequential(*layers, nn.Flatten(), nn.Linear(4, outputs))\n",
        "utf-8",
    )
    words = "data=digits model=module model._target_=audited_net.net --samples 4 --group shift"
    assert "breaks at module.1 (MaxPool2d)" in cli("audit", *words.split()).out


def test_a_network_with_one_answer_proves_nothing():
    network, _, domain = build(["domain=sets"], signal := random_clouds())
    nn.init.zeros_(network.output.weight)
    found = measure(network, domain.groups["permutation"], signal, claimed=True, draws=2)
    assert not found.holds and "the same for all inputs" in found.inconclusive


def test_nan_never_passes():
    model = circular()
    nn.init.constant_(model[-1].bias, float("nan"))
    found = gdlbench.audit(model, torch.randn(2, 1, 4, 4), "shift", claims="shift")
    assert found.refuted == ["shift"]
    assert (
        json.loads(json.dumps(found.plain(), allow_nan=False))["groups"]["shift"]["max_error"]
        is None
    )


@pytest.mark.parametrize(
    ("inputs", "options", "message"),
    [
        (torch.randn(0, 1, 4, 4), {}, "at least one sample"),
        (torch.zeros(2, 1, 4, 4), {}, "No element"),
        (torch.randn(2, 1, 4, 4), {"call": lambda m, x: m(x)[:, :0]}, "nothing to compare"),
        (torch.randn(2, 1, 4, 4), {"call": lambda m, x: m(x).T}, "a row for each"),
        (torch.randn(2, 4), {}, "must be floating-point images"),
    ],
)
def test_a_comparison_of_nothing_never_passes(inputs, options, message):
    with pytest.raises(InputError, match=message):
        gdlbench.assert_invariant(circular(), inputs, "shift", **options)


def test_no_model_can_claim_a_probe():
    with pytest.raises(InputError, match="probe"):
        gdlbench.assert_invariant(circular(), torch.randn(2, 1, 4, 4), "zero_shift")


def test_the_command_audits_a_run_and_stores_what_it_found(cli):
    cli(
        "train",
        "data=shapes",
        "data.samples=60",
        "protocol=holdout",
        "trainer.max_epochs=2",
        "logger=none",
        "out=run",
    )
    done = cli("audit", "run", "--json", "--elements", "4")
    found = json.loads(done.out)
    assert done.status == 0
    assert found == json.loads(Path("run/audit.json").read_bytes())
    assert [group["holds"] for group in found["groups"].values()] == [True, False, False]
    accuracy = json.loads(Path("run/results.json").read_bytes())["test"]["accuracy"]
    assert found["groups"]["permutation"]["moved"]["accuracy"] == accuracy
    assert [max(sample["counts"]) for sample in found["orbits"]["samples"]] == [500] * 4
    assert len({sample["target"] for sample in found["orbits"]["samples"]}) == 4
    assert gdlbench.audit("run", groups="permutation", elements=2).refuted == []


def test_a_run_that_is_not_one_is_an_input_error(cli):
    done = cli("audit", "nowhere")
    assert (done.status, "not a run folder" in done.err) == (2, True)
