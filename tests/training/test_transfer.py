import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
from own_files import MOLECULES, lines, words, write
from toy import CLASSES, NUMBERS, SAMPLES, toy

STORED = Path(__file__).parents[1] / "runs/format1/runs"


def state(out, fit="fold0-seed0"):
    stored = torch.load(f"{out}/fits/{fit}/weights.pt")
    return {name: values for name, values in stored.items() if name.startswith("network.")}


def changed(before, after):
    return {name for name, values in after.items() if not torch.equal(values, before[name])}


def test_each_fold_starts_from_its_own_weights_and_other_splits_are_warned_of(cli):
    assert cli("train", *toy(), "protocol.folds=2", "out=first").status == 0
    words = *toy(), "init=first", "optim.lr=1e-30", "trainer.max_epochs=1", "seed=5"
    ran = cli("train", *words, "protocol.folds=2", "out=same")
    assert "Left fresh: nothing" in ran.err
    assert "too good" not in ran.err
    for fold in ("fold0", "fold1"):
        moved = changed(state("first", f"{fold}-seed0"), state("same", f"{fold}-seed5"))
        assert not {name for name in moved if name.endswith("weight")}
    assert "too good" in cli("train", *words, "protocol=holdout", "out=other").err


def test_a_leak_is_found_in_other_data_that_has_the_same_samples(cli):
    rows = [(smiles, label, len(smiles) + 0.5) for smiles, label in MOLECULES]

    def err(rows, target, *more):
        write("assay.csv", lines([("smiles", "active", "size"), *rows]))
        given = words("graphs", "assay.csv", f"data.target={target}", "model=gin", "model.width=8")
        quick = "protocol=holdout", "protocol.split=random", "trainer.max_epochs=1", "logger=none"
        ran = cli("train", *given, *quick, *more)
        assert ran.status == 0, ran.err
        return ran.err

    err(rows, "active", "out=first")
    assert "too good" in err(rows, "active", "init=first", "data.features=size", "protocol.seed=1")
    assert "too good" in err(rows[::-1], "size", "init=first")
    assert "too good" in err([*rows[:40], ("CBr", "active", 1.5)], "active", "init=first")
    longer = [(smiles.replace("CC", "C" * 12, 1), *rest) for smiles, *rest in rows]
    assert "too good" not in err(longer, "active", "init=first")


@pytest.mark.parametrize("targets", [CLASSES + 5, np.arange(SAMPLES) % 3, NUMBERS])
def test_other_labels_get_a_fresh_last_layer_on_a_frozen_body(cli, targets):
    assert cli("train", *toy(), "protocol=holdout", "out=first").status == 0
    ran = cli("train", *toy(targets), "protocol=holdout", "init=first", "freeze=true", "out=run")
    assert "Left fresh: output.weight, output.bias." in ran.err
    parts = {name.split(".")[1] for name in changed(state("first"), state("run"))}
    assert parts == {"head", "output"}


def test_a_users_module_is_frozen_up_to_its_last_layer(cli):
    model = "model=module", "model._target_=torch_geometric.nn.GIN"
    words = *model, "model.args={hidden_channels:8,num_layers:2}", "data=motifs", "data.samples=40"
    words += "protocol=holdout", "trainer.max_epochs=2", "logger=none"
    assert cli("train", *words, "out=first").status == 0
    assert cli("train", *words, "init=first", "freeze=true", "out=run").status == 0
    last = "network.blocks.module.convs.1.nn.lins.1"
    assert changed(state("first"), state("run")) == {f"{last}.weight", f"{last}.bias"}


def test_a_strangers_run_gives_its_weights_and_none_of_its_code_runs(cli):
    shutil.copytree(STORED / "graphs", "theirs")
    config = Path("theirs/config.yaml")
    config.write_text(config.read_text().replace("_target_: gin", "_target_: their_code.Gin"))
    Path("theirs/code").mkdir()
    Path("theirs/code/their_code.py").write_text("open('ran', 'w')")
    words = "data=motifs", "data.samples=40", "protocol=holdout", "logger=none", "init=theirs"
    assert "Use its model=gin" in cli("train", *words, "model=gat").err
    ran = cli("train", *words, "model.width=8", "model.depth=2", "trainer.max_epochs=1", "out=run")
    assert ran.status == 0, ran.err
    assert not Path("ran").exists()


def test_a_folder_that_is_no_run_is_refused(cli):
    ran = cli("train", *toy(), "init=.")
    assert (ran.status, "not a run folder" in ran.err) == (2, True)


def test_a_leak_is_found_among_the_nodes_of_an_edited_graph(cli):
    def err(first, *more):
        rows = [(n, first if not n else n % 7, "ab"[n % 2]) for n in range(40)]
        write("nodes.csv", lines([("id", "x", "y"), *rows]))
        write("edges.csv", lines([("source", "target"), *((n, n + 1) for n in range(39))]))
        given = words("graphs", "nodes.csv", "data.edges=edges.csv", "data.target=y", "logger=none")
        ran = cli("train", *given, "protocol=holdout", "trainer.max_epochs=1", *more)
        assert ran.status == 0, ran.err
        return ran.err

    err(0, "out=first")
    assert "too good" not in err(0.5, "init=first")
    assert "too good" in err(0.5, "init=first", "protocol.seed=1")
