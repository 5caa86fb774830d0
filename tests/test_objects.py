"""Users' own datasets and modules, from Python: trained, stored, reused and exported."""

import re
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from own_files import QUICK, cloud, lines, tu_folder, write
from own_models import DeepSets, Embeds, TakesBatch, cnn
from PIL import Image
from torch import nn
from torch_geometric.data import Batch, Data
from toy import weights

import gdlbench
from gdlbench.errors import InputError
from gdlbench.exporting import example_inputs


def graphs(count=30, **more):
    torch.manual_seed(0)
    return [
        Data(
            x=torch.randint(5, (size, 1)),
            edge_index=torch.stack([torch.arange(size - 1), torch.arange(1, size)]),
            edge_attr=torch.arange(size - 1) % 3,
            heat=torch.tensor([size / 4]),
            **{"y": torch.tensor([size % 2])} | {name: make(size) for name, make in more.items()},
        )
        for size in range(3, 3 + count)
    ]


def images(count=24):
    torch.manual_seed(0)
    return torch.randn(count, 3, 8, 8), torch.arange(count) % 3


def test_the_readme_s_first_python_example():
    rings = [(n, [(k, (k + 1) % (n + n % 2)) for k in range(n - 1)]) for n in range(3, 43)]
    both_ways = [(n, [*edges, *((b, a) for a, b in edges)]) for n, edges in rings]
    raw = tu_folder("data/MUTAG/raw", both_ways, [0, 1] * 20, [0, 1, 2] * 300)
    for path in raw.iterdir():
        path.with_name(path.name.replace("T_", "MUTAG_")).write_text(path.read_text() + "\n")
    readme = (Path(__file__).parents[1] / "README.md").read_text("utf-8")
    code = re.search(r"```python\n(.*?)```", readme, re.DOTALL)[1]
    assert len(code.strip().splitlines()) <= 5 + code.count("\n\n")
    quick = ", ".join(map(repr, QUICK))
    exec(code.replace("gdlbench.train(", f"gdlbench.train({quick}, "), scope := {})
    assert scope["run"].results["symmetry"]["permutation"]["holds"]


def test_a_module_gets_the_graphs_as_they_were_given():
    run = gdlbench.train(*QUICK, model=Embeds, data=(data := graphs()))
    model, batch = gdlbench.load(run), Batch.from_data_list(data[:4])
    inputs = batch.clone()
    del inputs.y
    expected = model.fits[0].network.blocks.module(inputs).log_softmax(1)
    torch.testing.assert_close(model(batch), expected)
    assert gdlbench.predict(run, data[:4])["p_1"].tolist() == pytest.approx(
        expected[:, 1].exp().tolist(), abs=1e-5
    )
    assert gdlbench.embed(run, batch).shape == (4, 9)
    assert run.results["symmetry"]["permutation"]["holds"]


def test_graphs_that_are_views_of_a_dataset_are_not_written_to_disk(monkeypatch):
    run, data = gdlbench.train(*QUICK, data=graphs()), graphs(70)
    whole = torch.zeros(2_000_000, 1, dtype=torch.long)  # as PyG's datasets store their graphs
    for graph in data:
        graph.x = whole[: graph.num_nodes]
    monkeypatch.delattr("gdlbench.data.disk_backed.scratch_file")
    assert gdlbench.predict(run, data)["error"].isna().all()


def test_a_local_function_is_stored_with_its_run_and_tells_runs_apart(cli_process):
    def make(hidden):
        return lambda inputs, outputs: TakesBatch(inputs, outputs, hidden)

    words = ["data=motifs", "data.samples=40", *QUICK, "out=run"]
    first = gdlbench.train(*words, model=make(4)).results
    assert gdlbench.train(*words, model=make(4)).results == first
    with pytest.raises(InputError, match="holds another run"):
        gdlbench.train(*words, model=make(8))
    tu_folder("new", [(3, [(0, 1), (1, 2)])])
    with pytest.raises(InputError, match="--trust"):
        gdlbench.predict("run", "new")
    elsewhere = {"GDLBENCH_CACHE": "other", "PYTHONPATH": ":".join(sys.path)}
    assert "p_house" in cli_process("predict", "run", "new", "--trust", **elsewhere).out


def test_arrays_and_a_torch_dataset_are_the_same_data():
    x, y = images()
    forms = (
        (x, y),
        torch.utils.data.TensorDataset(x, y),
        (x.permute(0, 2, 3, 1).numpy(), y.tolist()),
    )
    for number, data in enumerate(forms):
        run = gdlbench.train(*QUICK, f"out={number}", model=cnn, data=data)
    assert weights("0") == weights("1") == weights("2")
    answers = gdlbench.predict(run, x)[["p_0", "p_1", "p_2"]].to_numpy()
    assert answers == pytest.approx(gdlbench.load(run)(x).exp().detach().numpy(), abs=1e-5)
    assert "where training had" in gdlbench.predict(run, x[:, :2])["error"][0]


def test_given_subsets_are_used_and_the_test_set_decides_nothing():
    x, y = images()
    for number, test in enumerate([(x[:5], y[:5]), (9 * x[5:], y[5:] + 1)]):
        run = gdlbench.train(*QUICK, f"out={number}", data={"train": (x, y), "test": test})
    assert run.data["test_samples"] == 19 and weights("0") == weights("1")


@pytest.mark.parametrize(
    ("y", "metric", "rows"),
    [
        (lambda size: torch.tensor(float(size % 4)), "rmse", 1),
        (lambda size: torch.tensor([[size % 2, size / 3 if size % 3 else np.nan]]), "score", 1),
        (lambda size: torch.arange(size) % 2, "accuracy", 3),
    ],
)
def test_the_task_follows_from_y(y, metric, rows):
    run = gdlbench.train(*QUICK, data=(data := graphs(y=y)))
    assert (run.results["metric"], len(gdlbench.predict(run, data[0]))) == (metric, rows)


@pytest.mark.parametrize("width", [2, 3])
def test_sets_may_have_any_size_and_width(width):
    data = [(cloud(n, 5 + n, width), "ab"[n % 2]) for n in range(20)]
    run = gdlbench.train(*QUICK, model=DeepSets, data=data)
    assert run.results["symmetry"]["permutation"]["holds"]
    assert set(gdlbench.predict(run, data)["prediction"]) <= {"a", "b"}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"data": (torch.zeros(9, 28, 28), [0] * 9)}, "domain=sets or domain=grids"),
        ({"data": (torch.zeros(9, 1, 8, 8), [0] * 8)}, "9 samples but 8 targets"),
        ({"data": graphs(1)}, "single graph"),
        ({"data": [(torch.zeros(1, 8, 8 + n), n) for n in range(4)]}, "sample 1: it has"),
        ({"data": (torch.full((4, 1, 8, 8), np.nan), [0, 1] * 2)}, "sample 0: it holds a NaN"),
        ({"data": torch.utils.data.DataLoader(graphs(2))}, "its .dataset"),
        ({"data": graphs(), "model": nn.Linear(1, 2)}, "fresh weights"),
    ],
)
def test_objects_that_cannot_be_used_are_named(arguments, message):
    with pytest.raises(InputError, match=message):
        gdlbench.train(*QUICK, **arguments)


def test_datasets_of_pyg_and_torchvision_by_name(cli):
    fake = ["data.name=FakeDataset", "data.args.num_graphs=20", "data.args.avg_num_nodes=9"]
    assert cli("train", "data=pyg", *fake, "data.args.num_classes=2", *QUICK, "out=a").status == 0
    assert "--trust" in cli("audit", "a").err
    for number in range(12):
        Path(folder := f"photos/{'ab'[number % 2]}").mkdir(parents=True, exist_ok=True)
        Image.new("RGB", (8, 8), (20 * number, 0, 0)).save(f"{folder}/{number}.png")
    words = ["data=torchvision", "data.name=ImageFolder", "data.args.root=photos"]
    resnet = [
        "model=module",
        "model._target_=torchvision.models.resnet18",
        "domain.groups=[mirror]",
    ]
    assert gdlbench.train(*words, *resnet, *QUICK).data["labels"] == ["0", "1"]
    assert "FashionMNIST" in cli("data", "data=torchvision", "data.name=FashionMnist").err


DEFAULTS = {
    "sets": ["data=shapes", "data.samples=24", "data.points=16", "data.pool=16"],
    "graphs": ["data=motifs", "data.samples=24"],
    "grids": ["data=digits", "model.width=8"],
}


def test_arrays_are_prepared_as_the_run_s_files_were():
    run, points = gdlbench.train(*DEFAULTS["sets"], *QUICK), cloud(0) * 1000 + 7
    path = write("a.xyz", lines(points, " "))
    assert (
        gdlbench.predict(run, points[None])["p_cone"][0] == gdlbench.predict(run, path)["p_cone"][0]
    )
    assert gdlbench.embed(run, path, path).shape == (2, run.config.model.features)


@pytest.mark.parametrize("domain", DEFAULTS)
def test_a_default_model_is_exported_and_differentiated(cli, python, domain):
    model = gdlbench.load(gdlbench.train(*DEFAULTS[domain], *QUICK, "out=run"))
    tensors = example_inputs(model.objects.domain, model.space, 7)
    inputs = next(iter(tensors.values()))
    if domain == "graphs":
        inputs = Batch(**tensors, batch=torch.arange(21) // 3)
    named = dict(model.named_parameters())
    found = torch.func.grad(lambda w: torch.func.functional_call(model, w, (inputs,))[:, 0].sum())(
        named
    )
    (output := model(inputs))[:, 0].sum().backward()
    torch.testing.assert_close(found, {n: w.grad for n, w in named.items()}, atol=1e-4, rtol=1e-3)

    done = cli("export", "run", "--output", "model.pt2")
    assert done.status == 0, done.err
    torch.save([[*tensors.values()], output], "case.pt")
    script = (
        "import sys, torch; inputs, output = torch.load('case.pt');"
        "torch.testing.assert_close(torch.export.load('model.pt2').module()(*inputs), output);"
        "assert 'gdlbench' not in sys.modules"
    )
    done = python("-c", script)
    assert done.status == 0, done.err
    assert "belongs to the run" in cli("export", "run", "-o", "run/fits/x.pt2").err


def test_a_module_that_is_handed_out_twice_carries_nothing_between_fits():
    shared = cnn(3, 3)
    before = {name: weight.clone() for name, weight in shared.state_dict().items()}
    gdlbench.train(*QUICK, model=lambda inputs, outputs: shared, data=images())
    torch.testing.assert_close(shared.state_dict(), before, atol=0, rtol=0)


class Mean(nn.Module):
    def __init__(self, input_dim=1, hidden_dim=5, n_classes=9):
        super().__init__()
        self.layers = nn.Sequential(
            nn.Linear(input_dim, hidden_dim), nn.Linear(hidden_dim, n_classes)
        )

    def forward(self, x):
        return self.layers(x.float().mean(1)).squeeze()


def test_a_set_s_answer_does_not_depend_on_the_sets_beside_it():
    run = gdlbench.train(*QUICK, model=Mean, data=[(cloud(n, 5 + n), n + 0.5) for n in range(20)])
    sets = [cloud(0, 7), cloud(1, 12), cloud(2, 40)]
    alone = [gdlbench.predict(run, one)["prediction"][0] for one in sets]
    assert gdlbench.predict(run, sets)["prediction"].tolist() == pytest.approx(alone)


def test_export_refuses_to_drop_an_attribute(cli):
    gdlbench.train(*QUICK, "out=run", data=graphs())
    assert "has heat too" in cli("export", "run", "-o", "model.pt2").err


def test_a_changed_file_does_not_stand_in_for_the_stored_one():
    code = "from own_models import cnn\n\ndef make(inputs, outputs): return cnn(inputs, outputs)\n"
    write("edited.py", code)
    gdlbench.train(*QUICK, "out=run", "model=module", "model._target_=edited.make", data=images())
    write("edited.py", code + "# changed")
    with pytest.raises(InputError, match="which differs"):
        gdlbench.load("run", trust=True)
