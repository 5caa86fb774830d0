"""Intervals, the mark `out_of_domain`, and the table of tested rows."""

import math
from pathlib import Path

import ase.io
import numpy as np
import pytest
import torch
from own_files import QUICK, cloud, lines, table, words, write

import gdlbench
from gdlbench.domains.atoms.datasets import cluster
from gdlbench.tasks.classification import Classification
from gdlbench.tasks.metrics import Rows
from gdlbench.tasks.multitask import MultiTask
from gdlbench.tasks.regression import Regression


def as_rows(predictions, targets):
    return Rows(predictions, targets, *torch.ones(2, len(targets)))


@pytest.mark.parametrize("rows", [20, 200])
def test_intervals_cover_nine_in_ten_whatever_the_errors(rows):
    random, task, shares = np.random.default_rng(rows), Regression(count=2), []
    for _ in range(200):
        targets = torch.from_numpy(random.standard_cauchy((rows + 200, 2)) * [1, 1000])
        outputs = torch.zeros_like(targets)
        assert task.calibrate(outputs[:rows], targets[:rows]) == {"90% intervals": True}
        tested = as_rows(outputs[rows:], targets[rows:])
        shares.append(task.reliability(tested, task.radii)["coverage"])
    assert np.mean(shares) == pytest.approx(0.9, abs=0.012)


def test_each_target_has_its_own_interval_or_none():
    tasks = {"mass": Regression(log=True), "kind": Classification(["a", "b"]), "rare": Regression()}
    task, targets = MultiTask(tasks), torch.tensor([[10.0, 0, 1]] * 30).double()
    targets[19:, 2] = math.nan
    assert task.calibrate(torch.zeros(30, 4), targets) == {
        "90% intervals": False,
        "probabilities": False,
    }
    found = task.intervals(task(torch.zeros(1, 4)), task.radii)
    assert found == {"mass_low": [0.1], "mass_high": [10], "rare_low": [None], "rare_high": [None]}


def test_the_calibration_error_is_the_gap_between_probability_and_frequency():
    chances = torch.tensor([[0.25, 0.75]] * 4 + [[0.95, 0.05]] * 4).double()
    targets = torch.tensor([1.0, 1, 0, 0, 0, 0, 0, math.nan])[:, None]
    found = Classification(["a", "b"]).reliability(as_rows(chances.log(), targets), None)
    assert found["calibration_error"] == pytest.approx((4 * 0.25 + 3 * 0.05) / 7)


def test_a_run_states_its_doubt_under_the_users_own_ids(cli):
    random = np.random.default_rng(0)
    chains = {"C" + "".join(random.choice(["C", "O", "N", "C(C)"], 7)) + "C" for _ in range(500)}
    lines = [
        f"={n},lab,{s},{s.count('O') + random.normal():.3f}" for n, s in enumerate(sorted(chains))
    ]
    Path("t.csv").write_text("\n".join(["code,secret,smiles,y", *lines]))
    folds = "protocol=kfold", "protocol.folds=2", "protocol.validation=0.3", "seeds=2"
    quick = "trainer.max_epochs=4", "trainer.workers=1", "logger=none", "out=run"
    done = cli("train", *words("graphs", "t.csv", "data.target=y", *folds, *quick))
    assert "they cover" in done.out, done.err

    rows = table(Path("run/test_predictions.csv").read_text())
    assert [*rows[0]] == [
        "input",
        "code",
        "smiles",
        "target",
        "prediction",
        "low",
        "high",
        "out_of_domain",
    ]
    assert len({row["smiles"] for row in rows}) == len(rows) == len(lines)
    for row, line in zip(rows, lines, strict=True):
        code, _, smiles, target = line.split(",")
        assert (row["code"], row["smiles"], float(row["target"])) == (
            f"'{code}",
            smiles,
            float(target),
        )
    fits = [
        row
        for path in Path("run/fits").glob("*/predictions.csv")
        for row in table(path.read_text())
    ]
    both = [float(row["prediction"]) for row in fits if row["sample"] == "7"]
    assert len(both) == 2 and float(rows[7]["prediction"]) == pytest.approx(np.mean(both), abs=1e-5)
    inside = [float(row["low"]) <= float(row["target"]) <= float(row["high"]) for row in rows]
    assert 0.85 < np.mean(inside) < 0.99  # an average of fits errs less than each
    assert np.mean([row["out_of_domain"] == "true" for row in rows]) < 0.1

    Path("new.smi").write_text("\n".join([rows[0]["smiles"], "C" * 40, "[Na+].[Cl-]", "c1ccccc1"]))
    assert "belongs to" in cli("predict", "run", "new.smi", "-o", "run/test_predictions.csv").err
    found = gdlbench.predict("run", "new.smi")
    assert found["out_of_domain"].tolist() == [False, True, True, True]
    assert ((found["low"] < found["prediction"]) & (found["prediction"] < found["high"])).all()


def test_noise_is_unlike_digits_and_few_rows_give_no_opinion():
    quick = "data=digits", "protocol=holdout", "trainer.max_epochs=1", "model=mlp", "logger=none"
    noise = torch.rand(20, 1, 16, 16, generator=torch.Generator().manual_seed(0))
    run = gdlbench.train(*quick)
    assert gdlbench.predict(run, noise)["out_of_domain"].all()
    assert run.results["reliability"]["out_of_domain"] < 0.1
    few = gdlbench.train(*quick, "protocol.validation=0.005")
    assert gdlbench.predict(few, noise)["out_of_domain"].isna().all()


def test_a_vector_has_a_column_of_targets_for_each_axis():
    found = Regression(vectors=True).truths(torch.tensor([[-1.0, 2, math.nan]]))
    assert found == {"target_x": ["-1"], "target_y": ["2"], "target_z": [""]}


def test_structures_and_their_atoms_get_intervals(cli):
    frames = [cluster(seed) for seed in range(60)]
    for n, frame in enumerate(frames):
        frame.info.update(gap=math.sin(n), name=f"m{n}")
        frame.arrays["q"] = np.sin(n + np.arange(6))
    ase.io.write("a.xyz", frames)
    quick = "protocol=holdout", "protocol.validation=0.5", "trainer.max_epochs=1", "logger=none"
    for target in "gap", "q":
        own = f"data.target={target}", f"out={target}", "model.width=8", "model.depth=1"
        gdlbench.train("domain=atoms", "data=files", "data.path=a.xyz", *quick, *own)
        found = gdlbench.predict(target, frames[:2])
        assert ((found["low"] < found["prediction"]) & (found["prediction"] < found["high"])).all()
    assert [*table(Path("gap/test_predictions.csv").read_text())[0]][:2] == ["input", "name"]
    assert "name a .csv" in cli("predict", "gap", "a.xyz", "-o", "out.xlsx").err


def test_an_array_of_several_labels_for_each_image_gives_several_targets(cli):
    random, arrays = np.random.default_rng(0), {}
    for subset, count in (("train", 40), ("val", 10), ("test", 20)):
        arrays[f"{subset}_images"] = random.integers(0, 256, (count, 8, 8), np.uint8)
        arrays[f"{subset}_labels"] = random.integers(0, 2, (count, 14), np.uint8)
    np.savez("chest.npz", **arrays)
    np.savez("new.npz", images=arrays["test_images"])
    run = gdlbench.train(*words("grids", "chest.npz", "model=mlp", *QUICK, "out=run"))
    assert [*run.results["targets"]] == [f"labels_{number}" for number in range(14)]
    rows = table(cli("predict", "run", "new.npz").out)
    right = [int(row["labels_13_prediction"]) for row in rows] == arrays["test_labels"][:, 13]
    assert right.mean() == pytest.approx(run.results["targets"]["labels_13"]["accuracy"])
    np.savez("short.npz", **arrays | {"val_labels": arrays["val_labels"][1:]})
    assert "val_labels must have a row for each" in cli("data", *words("grids", "short.npz")).err


def test_shapes_unlike_the_training_ones_are_marked_and_a_wrong_file_of_them_is_named(cli):
    run = gdlbench.train("data=shapes", "data.samples=250", "data.points=32", *QUICK, "out=run")
    np.savetxt("line.xyz", np.linspace(0, 1, 100)[:, None] * [1, 0, 0])
    assert table(cli("predict", "run", "line.xyz").out)[0]["out_of_domain"] == "true"
    assert run.results["reliability"]["out_of_domain"] < 0.2
    narrow = torch.zeros(2), torch.ones(2), torch.zeros(5, 2), 1.0
    for wrong in ([], {}, {"input": (1,)}, {"input": narrow}):
        torch.save(wrong, run.fit_folders[0] / "familiarity.pt")
        assert "familiarity.pt does not fit" in cli("predict", "run", "line.xyz").err


def test_the_points_of_clouds_are_promised_no_intervals():
    for number in range(10):
        write(f"scans/{number}.csv", lines([["x", "y", "z", "heat"], *cloud(number, 40, 4)]))
    run = gdlbench.train(*words("sets", "scans", "data.target=heat", "model=point_mlp", *QUICK))
    assert "low" not in gdlbench.predict(run, "scans/0.csv")
    assert "90% intervals" not in run.results["notes"]
    assert "coverage" not in run.results["reliability"]
