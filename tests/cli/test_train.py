import json
import shutil
from pathlib import Path

import pytest
import torch
import yaml

from gdlbench.config.catalogue import entries

QUICK = ["protocol=holdout", "trainer.max_epochs=2", "logger=none"]
MOTIFS = ["data=motifs", "data.samples=60"]
OFFLINE = {
    "sets": ["data=shapes", "data.samples=60", "data.points=32"],
    "graphs": MOTIFS,
    "grids": ["data=digits", "trainer.max_epochs=1", "protocol.test=0.7"],
    "atoms": ["data=clusters", "data.samples=30"],
}
OWN_LAYER = """
from torch import nn
from gdlbench.blueprint import Layer

class Gate(Layer):
    def __init__(self, space, width):
        super().__init__(space.with_width(width))
        self.linear = nn.Linear(space.width, 2 * width)

    def forward(self, signal):
        return signal.with_values(nn.functional.glu(self.linear(signal.values)))
"""


def results(folder):
    return json.loads(Path(folder, "results.json").read_bytes())


def weights(folder):
    return torch.load(next(Path(folder).glob("fits/*/weights.pt")), weights_only=True)


@pytest.mark.parametrize(
    ("domain", "model"),
    [
        (d, e.name)
        for d in OFFLINE
        for e in entries("model")
        if e.name not in ("module", "pretrained", "finetuned")
        if e.domain in (d, None) and e.name != "vector_field"
    ],
)
def test_each_model_trains_and_keeps_its_claims(cli, domain, model):
    done = cli("train", f"domain={domain}", f"model={model}", *QUICK, *OFFLINE[domain], "out=run")
    assert done.status == 0, done.err
    symmetry = results("run")["symmetry"]
    assert all(check["holds"] for check in symmetry.values() if check["claimed"])
    assert any(check["claimed"] for check in symmetry.values()) == (
        model not in ("mlp", "photo_cnn", "plain_unet", "point_mlp")
    )
    assert (next(iter(symmetry.values()))["max_error"] > 0.01) or model != "mlp"


def test_a_run_folder_explains_itself_and_the_summary_says_what_matters(cli):
    done = cli("train", *MOTIFS, "protocol.folds=3", "trainer.max_epochs=2", "logger=none")
    (folder,) = Path("outputs").iterdir()
    found, splits = results(folder), json.loads((folder / "splits.json").read_bytes())
    assert found["format"] == 2
    assert [(fit["fold"], fit["seed"]) for fit in found["fits"]] == [(0, 0), (1, 0), (2, 0)]
    mean = sum(fit["test"]["accuracy"] for fit in found["fits"]) / 3
    assert found["test"]["accuracy"] == pytest.approx(mean)
    assert 0 < found["seconds"]["train"] < found["seconds"]["total"]
    assert sorted(sample for split in splits for sample in split["test"]) == list(range(60))
    stored = (folder / "config.yaml").read_text("utf-8")
    assert "${" not in stored
    assert yaml.safe_load(stored)["trainer"]["precision"] == "32-true"
    for words in (f"{mean:.2%}", "60 test samples", "majority class", "macro-F1", "permutation"):
        assert words in done.out
    assert f"{found['parameters']:,}" in done.out
    assert str(folder) in done.out


@pytest.mark.parametrize("domain", ["sets", "graphs"])
def test_the_seed_alone_decides_the_weights_and_never_the_splits(cli, domain):
    for out, seed in (("a", 0), ("b", 0), ("c", 1)):
        torch.rand(seed + 1)  # whatever came before
        cli("train", *QUICK, *OFFLINE[domain], "model.dropout=0.3", f"seed={seed}", f"out={out}")
    torch.testing.assert_close(weights("a"), weights("b"), rtol=0, atol=0)
    assert not torch.equal(
        weights("a")["network.output.weight"], weights("c")["network.output.weight"]
    )
    assert Path("a/splits.json").read_bytes() == Path("c/splits.json").read_bytes()


def test_a_nan_loss_stops_the_run_with_status_1(cli):
    done = cli("train", *MOTIFS, *QUICK, "optim.lr=1e30", "trainer.max_epochs=1000", "out=run")
    assert (done.status, "NaN" in done.err) == (1, True)
    assert not Path("run/results.json").exists()


def test_a_sweep_ends_with_a_table_ranked_by_validation_score(cli):
    done = cli("train", "model=gcn,gin", "-m", "optim.lr=1e-2,1e-5", *MOTIFS, *QUICK, "out=sweep")
    assert done.status == 0
    folders = [word for word in done.out.split() if Path("sweep", word, "results.json").exists()]
    scores = [results(f"sweep/{name}")["validation"] for name in folders]
    assert len(scores) == 4
    assert scores == sorted(scores, key=lambda score: (-score["accuracy"], score["loss"]))


def test_a_users_own_layer_works_in_spawned_workers_and_travels_with_the_run(cli_process):
    Path("mine/model").mkdir(parents=True)
    Path("mine/my_layers.py").write_text(OWN_LAYER)
    Path("mine/model/gated.yaml").write_text(
        "defaults: [gin, _self_]\nname: gated\nlayer: {_target_: my_layers.Gate}\n"
    )
    spawned = ["seeds=2", "trainer.workers=2", "trainer.threads=2", "out=run"]
    done = cli_process("train", "--config-dir", "mine", "model=gated", *MOTIFS, *QUICK, *spawned)
    assert done.status == 0, done.err
    assert results("run")["symmetry"]["permutation"]["holds"]
    shutil.rmtree("mine")
    assert cli_process("audit", "run", "--trust", "--elements", "2").status == 0


@pytest.mark.parametrize(
    ("right", "wrong", "message"),
    [
        ("space.with_width(width)", "space", "states a width of 2 but gives 64"),
        ("signal.with_values(", "(", "must return a signal"),
        ("signal.values", "signal.edges", "fails on this data"),
    ],
)
def test_a_users_faulty_layer_is_named_before_training(cli, right, wrong, message):
    module = f"faulty_{len(message)}"
    Path(f"{module}.py").write_text(OWN_LAYER.replace(right, wrong))
    done = cli("train", *MOTIFS, *QUICK, f"model.layer._target_={module}.Gate")
    assert done.status == 2
    assert f"Layer {module}.Gate" in done.err
    assert message in done.err


def test_keeping_the_best_epoch_needs_validation_data(cli):
    done = cli("train", *MOTIFS, *QUICK, "trainer.keep=best", "protocol.validation=0")
    assert done.status == 2 and "trainer.keep=last" in done.err


def test_the_demo_sets_a_symmetric_model_beside_an_mlp_in_each_domain(cli):
    done = cli("demo", "trainer.max_epochs=1", "protocol.test=0.8", "out=demo")
    assert done.status == 0
    found = [results(folder) for folder in sorted(Path("demo").glob("[0-9]-*"))]
    assert [next(iter(run["symmetry"].values()))["holds"] for run in found] == [
        *[True, False] * 3,
        True,
    ]


def test_list_names_each_choice(cli):
    out = cli("list").out
    assert all(f"\n  {name} " in out for name in ("sets", "mutag", "digits", "gat", "poster_sets"))


def test_asking_for_a_gpu_that_is_not_there_is_an_input_error(cli):
    done = cli("train", *MOTIFS, *QUICK, "trainer=gpu")
    assert (done.status, "trainer=cpu" in done.err) == (2, True)


@pytest.mark.parametrize(
    ("folder", "words", "tested", "floor"),
    [
        ("MUTAG", "domain=graphs model=gat protocol.folds=3 trainer.max_epochs=15", 188, 0.7),
        ("ModelNet10", "domain=sets data.points=64 trainer.max_epochs=2", 908, 0.6),
        ("MNIST", "domain=grids model=mlp trainer.max_epochs=1", 10_000, 0.9),
    ],
)
def test_real_data_is_read_whole_and_can_be_learnt(cli, real_data, folder, words, tested, floor):
    real_data(folder)
    done = cli("train", *words.split(), "logger=none", "out=run")
    assert f"{tested:,} test samples" in done.out
    assert results("run")["test"]["accuracy"] > floor
