import os
import zipfile
from pathlib import Path

import numpy as np
import pytest
from toy import CLASSES, CONFIGS, NUMBERS, fixed_folds, load, scrambled, toy, weights

import gdlbench
from gdlbench.config.compose import compose
from gdlbench.errors import RunError
from gdlbench.execution.runner import make_jobs
from gdlbench.execution.worker import run_fit
from gdlbench.storage import write_json
from gdlbench.tasks.metrics import ACCURACY, RMSE
from gdlbench.training.results import optimistic


def test_test_labels_do_not_choose_the_epoch(cli):
    protocol, test = fixed_folds()
    words = [*protocol, "protocol.fold=0", "trainer.keep=best", "protocol.optimistic=true"]
    for out, targets in (("a", CLASSES), ("b", scrambled(CLASSES, test))):
        ran = cli("train", *toy(targets), *words, "trainer.max_epochs=8", f"out={out}")
        assert "the epoch picked on test data (Xu et al. 2019)" in ran.out
    a, b = (load(f"{out}/results.json")["fits"][0] for out in "ab")
    assert a["test"] != b["test"]
    assert a["epoch"] == b["epoch"]
    assert weights("a") == weights("b")


def test_the_optimistic_score_takes_one_epoch_for_all_folds():
    records = [{"seed": 0, "test_curve": c} for c in ([0.9, 0.8, 0.1], [0.1, 0.6, 0.9])]
    best = optimistic(records, ACCURACY)
    assert (best["accuracy"], best["deviation"]) == pytest.approx((0.7, 0.1))
    assert best["epochs"] == [2]
    assert optimistic(records, RMSE)["rmse"] == pytest.approx(0.5)


def test_a_nan_loss_fails_the_run(cli):
    ran = cli("train", *toy(), "protocol=holdout", "optim.lr=1e30", "out=run")
    assert ran.status == 1
    assert "NaN" in ran.err
    assert not Path("run/results.json").exists()


def test_gradients_are_clipped_under_mixed_precision(cli):
    words = [*toy(), "protocol=holdout", "trainer.precision=bf16"]
    assert cli("train", *words, "trainer.gradient_clip_val=0.001", "out=a").status == 0
    assert cli("train", *words, "out=b").status == 0
    assert weights("a") != weights("b")


def test_json_stays_valid_where_a_number_is_not_finite():
    write_json(Path("a.json"), {"error": [np.inf], "loss": np.nan})
    assert load("a.json") == {"error": [None], "loss": None}


@pytest.mark.parametrize("targets", [CLASSES, NUMBERS])
@pytest.mark.parametrize("design", ["protocol=holdout", "protocol.folds=3"])
def test_each_test_score_lies_within_its_interval(cli, targets, design):
    assert cli("train", *toy(targets), design, "out=run").status == 0
    results = load("run/results.json")
    assert results["intervals"]["test"].keys() == results["test"].keys() - {"loss"}
    for name, (low, high) in results["intervals"]["test"].items():
        assert low <= results["test"][name] <= high
        assert low < high


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_a_full_disk_keeps_the_last_checkpoint(cli):
    words = [*toy()[2:], "protocol=holdout", "trainer.checkpoint_seconds=0"]
    (job,) = make_jobs({"job": compose(words, CONFIGS)}, [Path("run")])
    with job.claimed(1):
        (fit,) = job.fits
        checkpoint, good = fit.folder / "checkpoint.pt", []

        def fill_the_disk(progress):
            if progress.row:
                good.append(checkpoint.read_bytes())
                (fit.folder / f".checkpoint.pt.{os.getpid()}.partial").symlink_to("/dev/full")

        with pytest.raises(RunError, match=r"checkpoint\.pt: No space left on device"):
            run_fit(fit, fill_the_disk)
    assert good == [checkpoint.read_bytes()]

    with zipfile.ZipFile(checkpoint) as archive:
        tensor = max((archive.read(n) for n in archive.namelist() if "/data/" in n), key=len)
    for damaged in (good[0][:100], good[0].replace(tensor, bytes(len(tensor)))):
        checkpoint.write_bytes(damaged)
        assert "checkpoint.pt is damaged" in cli("train", "-cd", CONFIGS, *words, "out=run").err
    checkpoint.write_bytes(good[0])
    for out in ("run", "undisturbed"):
        assert cli("train", "-cd", CONFIGS, *words, f"out={out}").status == 0
    assert weights("run") == weights("undisturbed")


@pytest.mark.parametrize("keep", ["last", "best"])
def test_a_short_fit_is_scored_with_the_statistics_of_its_own_weights(keep):
    words = "data=motifs data.samples=400 model=gcn protocol=holdout trainer.max_epochs=3"
    results = gdlbench.train(*words.split(), f"trainer.keep={keep}", "logger=none").results
    assert min(results["test"]["accuracy"], results["validation"]["accuracy"]) > 0.85
