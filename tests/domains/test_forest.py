"""The random forest: its trees as tensors, and its way through training and `compare`."""

from pathlib import Path

import numpy as np
import pytest
import torch
from own_files import MOLECULES, QUICK, assay, lines, table, words, write
from scipy.sparse import csc_array
from sklearn.ensemble import RandomForestRegressor
from torch.nn import functional as F

import gdlbench
from gdlbench.domains.graphs.layers.forest import Trees, rounded
from gdlbench.errors import InputError


def test_the_tensors_predict_as_scikit_learn_does_and_a_loop_among_them_is_refused():
    torch.manual_seed(0)
    features, wanted, new = (rounded(torch.randn(60, width)) for width in (9, 2, 9))
    seed = int(torch.randint(2**31, (), generator=torch.Generator().manual_seed(1)))
    torch.manual_seed(1)
    (grown := Trees(9, 2)).fit(features, wanted, 7, 2)
    (loaded := Trees(9, 2)).load_state_dict(state := grown.state_dict())
    theirs = RandomForestRegressor(7, min_samples_leaf=2, max_features=3, random_state=seed)
    expected = theirs.fit(csc_array(features.numpy()), wanted.numpy()).predict(new.numpy())
    np.testing.assert_allclose(loaded(new), expected, atol=1e-6)
    state["right"][5] = 5
    with pytest.raises(ValueError, match="no trees"):
        loaded.load_state_dict(state)


def test_a_forest_learns_mixed_targets_with_blanks_and_predicts_from_its_folder(cli):
    rows = [
        (smiles, label if n % 5 else "", smiles.upper().count("C") + 0.5 if n % 5 != 1 else "")
        for n, (smiles, label) in enumerate(MOLECULES)
    ]
    write("both.csv", lines([("smiles", "active", "carbons"), *rows]))
    given = words("graphs", "both.csv", "data.target=active,carbons", "model=forest", "logger=none")
    given += ["model.trees=20", "protocol=holdout", "protocol.split=random"]
    first, again = (gdlbench.train(*given, f"out={out}") for out in ("run", "again"))
    assert first.results["targets"] == again.results["targets"]
    assert first.results["targets"]["active"]["accuracy"] == 1
    assert first.results["targets"]["carbons"]["r2"] > 0.5
    assert "active: one class" not in first.results["notes"]
    predicted = {row["smiles"]: row for row in table(cli("predict", "run", "both.csv").out)}
    for row in table(Path("run/test_predictions.csv").read_text()):
        for name in ("active_p_active", "carbons_prediction"):
            assert float(predicted[row["smiles"]][name]) == pytest.approx(float(row[name]), 1e-5)


def test_a_summary_names_its_metric_and_a_model_of_one_class(cli):
    rows = [(smiles, "safe" if n % 6 else "toxic") for n, (smiles, _) in enumerate(MOLECULES)]
    given = words("graphs", write("t.csv", lines([("smiles", "y"), *rows])), "data.target=y")
    given += ["model=forest", "model.trees=3", "protocol=holdout", "protocol.split=random"]
    summary = " ".join(cli("train", *given, "model.leaf=100", "logger=none").out.split())
    assert "majority class ROC-AUC 0.500" in summary and "parameters" not in summary
    assert "predicts 'safe' for all" in summary


def test_compare_searches_no_recipe_for_the_forest(monkeypatch):
    monkeypatch.setattr("gdlbench.studying.publish", lambda *_: [])
    given = words("graphs", assay(), "data.target=active", "protocol=holdout", "logger=none")
    given += ["models=forest+trees=5,size_only", "optim.lr=0.01,0.1", "trainer.max_epochs=2"]
    found = gdlbench.compare(*given, "seeds=1", "trainer.workers=1", "out=study").findings
    assert [row.epochs for row in found.rows] == [None, 2]
    trials = [str(path) for path in Path("study").rglob("*lr0.*")]
    assert trials
    assert not any("forest" in path for path in trials)


@pytest.mark.parametrize(
    ("word", "message"),
    [("model.trees=20000", "to 10,000 trees"), ("model.head=[forest]", "the whole head")],
)
def test_a_forest_that_cannot_work_is_refused(word, message):
    with pytest.raises(InputError, match=message):
        gdlbench.train("data=motifs", "data.samples=30", "model=forest", word, "logger=none")


def test_tune_refuses_to_search_only_a_recipe_for_the_forest():
    with pytest.raises(InputError, match="no learning rate or epochs"):
        gdlbench.tune("data=motifs", "data.samples=30", "model=forest", "logger=none")


def mixed_table():
    rows = [
        (smiles, smiles.upper().count("C") + 0.5, label if n % 5 else "")
        for n, (smiles, label) in enumerate(MOLECULES)
    ]
    write("both.csv", lines([("smiles", "carbons", "active"), *rows]))
    given = words("graphs", "both.csv", "data.target=carbons,active", "logger=none")
    return [*given, "protocol=holdout", "trainer.max_epochs=1", "model.width=8"]


def test_the_default_averages_its_probabilities_with_a_forests_and_leaves_numbers_alone(cli):
    blend, plain = (
        gdlbench.load(gdlbench.train(*mixed_table(), word, f"out={out}"))
        for word, out in (("model.trees=5", "run5"), ("model.forest=null", "alone"))
    )
    signal, network = blend.read("both.csv"), blend.fits[0].network
    ours, alone = network(signal).values, plain.fits[0].network(signal).values
    votes = network.forests[0](network.described(signal))
    assert votes.std(0).min() > 0.2
    torch.testing.assert_close(ours[:, 0], alone[:, 0])
    torch.testing.assert_close(ours[:, 1:].softmax(1), (alone[:, 1:].softmax(1) + votes) / 2)

    done = cli("export", "run5", "--output", "model.pt2")
    assert done.status == 0, done.err
    tensors = signal.values, signal.edges, F.pad(signal.sizes.cumsum(0), (1, 0)), signal.edge_values
    exported = torch.export.load("model.pt2").module()(*tensors)
    torch.testing.assert_close(exported.float(), blend(signal).float())
    again = gdlbench.train(*mixed_table(), "model.trees=3", "init=run5")
    assert "not in the learning curves" in again.results["notes"]["forest"]
    assert len(gdlbench.load(again).fits[0].network.forests[0].roots) == 3


@pytest.mark.parametrize(
    ("cells", "word"), [(10, "seed=0"), (10**6, "optim.class_weights=balanced")]
)
def test_no_forest_is_grown_on_much_data_or_against_class_weights(monkeypatch, cells, word):
    monkeypatch.setattr("gdlbench.domains.graphs.blend.MAX_CELLS", cells)
    given = words("graphs", assay(), "data.target=active", "protocol=holdout", "logger=none")
    run = gdlbench.train(*given, "trainer.max_epochs=1", word)
    assert not gdlbench.load(run).fits[0].network.forests[0].is_grown
    assert run.results["notes"].get("forest", "none").startswith("left" if cells == 10 else "none")


def test_a_feature_of_exactly_one_is_no_label_in_the_fingerprint():
    rows = [(*row, n % 4 + 0.5) for n, row in enumerate(MOLECULES)]
    write("doses.csv", lines([("smiles", "active", "dose"), *rows]))
    given = words("graphs", "doses.csv", "data.target=active", "data.features=dose", *QUICK)
    model = gdlbench.load(gdlbench.train(*given, "model.trees=5", "model.width=8"))
    signal = model.read(write("new.csv", "smiles,dose\nOCC1CC1,1\nOCC1CC1,1.001\n"))
    assert signal.values[0, -1] == 1
    counts = model.fits[0].network.described(signal)[:, :2048]
    assert torch.equal(*counts)


def test_a_search_over_the_forest_that_no_trial_grows_is_refused():
    with pytest.raises(InputError, match="without its forest"):
        gdlbench.tune(*words("graphs", assay(), "data.target=active"), "model.trees=1,9")
