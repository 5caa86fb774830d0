"""A run's summary and its probabilities mean what they say."""

from pathlib import Path

import numpy as np
import pytest
import torch
from own_files import MOLECULES, QUICK, cloud_folders, lines, table, words, write
from toy import load

import gdlbench
from gdlbench.tasks.classification import Classification


def molecules(targets, *settings, header=("smiles", "y")):
    rows = [(s, *target) for (s, _), target in zip(MOLECULES, targets, strict=True)]
    path = write("t.csv", lines([header, *rows]))
    return words(
        "graphs", path, f"data.target={header[1]}", "protocol.split=random", *QUICK, *settings
    )


def pixels(count, share, *settings):
    """Images whose brightness hints at a class that this `share` of them has."""
    random = np.random.default_rng(0)
    classes = random.random(count) < share
    images = random.normal(0.4, 0.1, (count, 4, 4)) + 0.04 * classes[:, None, None]
    np.savez("d.npz", x=images.clip(0, 1), y=classes.astype(int))
    return words("grids", "d.npz", "model=mlp", "protocol=holdout", "logger=none", *settings)


def test_a_rare_class_leads_with_roc_auc_and_its_probabilities_add_up(cli):
    done = cli(
        "train", *pixels(6000, 0.03, "optim.label_smoothing=0.1", "trainer.max_epochs=4", "out=run")
    )
    assert "test ROC-AUC" in done.out and "test accuracy" not in done.out
    rows = table(Path("run/fits/fold0-seed0/predictions.csv").read_text())
    expected, actives = (sum(float(row[name]) for row in rows) for name in ("p1", "target"))
    assert expected == pytest.approx(actives, rel=0.2)
    answered = gdlbench.predict("run", "d.npz")["p_1"].mean()
    assert answered == pytest.approx(0.03, rel=0.2)


def test_a_rare_class_has_its_recipe_chosen_by_roc_auc(cli, no_report):
    search = "models=mlp,mlp+depth=1", "optim.lr=1e-6,0.01", "trainer.max_epochs=2", "seeds=1"
    assert cli("compare", *pixels(1000, 0.05, *search, "out=c")).status == 0
    found = load("c/comparison.json")
    assert found["metric"] == "roc_auc"
    for row in found["rows"]:
        trials = map(load, Path("c/trials", Path(row["folder"]).name).glob("*/fit.json"))
        worse, best = sorted(trial["validation_roc_auc"] for trial in trials)
        chosen = load(Path("c", row["folder"], "results.json"))["validation"]["roc_auc"]
        assert worse < chosen == pytest.approx(best)


def test_folds_without_a_class_are_pooled_and_the_summary_counts_those_with_both(cli):
    active = 0, 1, 6  # on two of the eight scaffolds
    settings = "protocol=kfold", "protocol.folds=4", "protocol.split=scaffold", "out=run"
    done = cli("train", *molecules([(int(n in active),) for n in range(48)], *settings))
    folds = [table(path.read_text()) for path in Path("run").rglob("predictions.csv")]
    both = sum(len({row["target"] for row in fold}) == 2 for fold in folds)
    assert 0 < both < 4
    rows = [row for fold in folds for row in fold]
    recalls = [np.mean([r["prediction"] == c for r in rows if r["target"] == c]) for c in "01"]
    assert load("run/results.json")["test"]["balanced_accuracy"] == pytest.approx(np.mean(recalls))
    assert f"{both} of 4 had both classes" in done.out


def test_too_few_validation_rows_leave_the_probabilities_alone_and_the_summary_says_so(cli):
    done = cli("train", *pixels(300, 0.5, "trainer.max_epochs=1", "out=run"))
    assert "not calibrated" in done.out
    assert torch.load("run/fits/fold0-seed0/weights.pt")["task.gain"] == 1


def test_calibration_takes_a_class_s_share_from_training_and_its_sharpness_from_validation():
    def drawn(count, share):
        classes = (torch.rand(count, generator=generator) < share).double()[:, None]
        evidence = 2 * (torch.randn(count, 1, generator=generator) + 2 * classes - 1)
        return torch.cat([0 * evidence, 3 * evidence], 1), classes

    generator, task = torch.Generator().manual_seed(0), Classification(["0", "1"], imbalanced=True)
    outputs, targets = drawn(50_000, 0.02)
    task.fit(targets)
    assert task.calibrate(*drawn(3000, 0.08))["probabilities"]
    assert task.gain == pytest.approx(1 / 3, rel=0.15)
    assert task(outputs).exp()[:, 1].sum() / targets.sum() == pytest.approx(1, rel=0.1)


def test_own_graphs_train_without_label_smoothing():
    run = gdlbench.train(*molecules([(label,) for _, label in MOLECULES]))
    assert run.config.optim.label_smoothing == 0


def test_each_test_sample_counts_once_in_uneven_folds():
    targets = [(len(smiles) + 0.5,) for smiles, _ in MOLECULES]
    settings = ["protocol=kfold", "protocol.folds=3", "protocol.split=scaffold", "out=run"]
    run = gdlbench.train(*molecules(targets, *settings))
    folds = [table(path.read_text()) for path in Path("run").rglob("predictions.csv")]
    assert len({len(fold) for fold in folds}) > 1
    errors = [float(row["target"]) - float(row["prediction"]) for fold in folds for row in fold]
    assert run.results["test"]["rmse"] == pytest.approx(np.sqrt(np.mean(np.square(errors))))


def test_concentrations_are_fitted_on_a_log_scale_and_predicted_in_their_units(cli):
    targets = [10.0 ** (len(smiles) - 9) * 1.5 for smiles, _ in MOLECULES]
    done = cli("train", *molecules(zip(targets), "trainer.max_epochs=60", "out=run"))
    assert "log₁₀" in done.out
    ratios = gdlbench.predict("run", "t.csv")["prediction"] / targets
    assert ratios.min() > 0 and 0.5 < ratios.median() < 2


@pytest.mark.parametrize("in_cell", [True, False])
def test_a_bound_is_trained_and_scored_as_a_bound(in_cell):
    sizes = [len(smiles) + 0.5 for smiles, _ in MOLECULES]
    # The long molecules are said to be over 1: as a number, that would drag them far down.
    cells = [(">", 1.0) if size > 12 else ("=", size) for size in sizes]
    targets = [
        (f"{sign}{size}".lstrip("="), "") if in_cell else (size, sign) for sign, size in cells
    ]
    header = ("smiles", "Standard Value", "note" if in_cell else "Standard Relation")
    run = gdlbench.train(
        *molecules(targets, "model=gin", "optim=adamw", "trainer.max_epochs=60", header=header)
    )
    assert run.data["samples"] == len(sizes) and run.results["test"]["rmse"] < 1.5
    assert gdlbench.predict(run, "t.csv")["prediction"][np.array(sizes) > 12].mean() > 5


def test_the_summary_names_the_subset_that_symmetry_was_checked_on(cli):
    done = cli("train", *pixels(6000, 0.5, "trainer.max_epochs=1", "out=run"))
    checked = gdlbench.RunFolder.open("run").results["symmetry"]["shift"]["samples"]
    assert checked < 1200 and f"on {checked} of the test samples" in done.out
    (line,) = (line for line in done.out.splitlines() if line.split()[0] == "shift")
    assert "% when transformed, against " in line and "% to " not in line  # as an interval would


def test_train_says_what_data_knows_and_names_a_class_that_it_never_saw(cli):
    cloud_folders("d", "{part}/{label}", each=20)
    write("d/test/round/0.xyz", lines(np.eye(3) + 1, " "))
    write("d/train/flat/filler.xyz", lines([*np.eye(3) + 2, *np.zeros((5, 3))], " "))
    write("d/train/flat/broken.xyz", "1 2 3\n4 5\n")
    done = cli("train", *words("sets", "d", *QUICK, "data.points=8"))
    assert done.status == 0
    assert all(word in done.err for word in ("class 'round'", "broken.xyz", "(0, 0, 0)"))
