"""Lightning's callbacks and flags, and torch's optimisers, schedulers and losses."""

import csv
import sys
from dataclasses import replace
from pathlib import Path

import hooks
import numpy as np
import pytest
import torch
from toy import CLASSES, CONFIGS, NUMBERS, load, toy, weights

from gdlbench.config.compose import compose
from gdlbench.execution.runner import make_jobs
from gdlbench.execution.worker import run_fit

WATCHER = "+callbacks.mine._target_=hooks.Watcher"
#: No epoch can be so much better than the first, so the fit stops after 1 + patience.
STOPPING = "callbacks=early_stopping", "callbacks.early_stopping.min_delta=99"


@pytest.fixture
def train(cli):
    def run(*words, out="run", targets=CLASSES, status=0):
        hooks.SEEN.clear()
        quick = *toy(targets), "protocol=holdout", "data.batch_size=12"
        ran = cli("train", *quick, *words, f"out={out}")
        assert ran.status == status, ran.err
        return ran

    return run


def curve(out="run"):
    rows = list(csv.DictReader(Path(out, "fits/fold0-seed0/curve.csv").read_text().splitlines()))
    return {name: [float(row[name]) for row in rows] for name in rows[0]}


def test_a_callback_sees_each_step_and_the_scores_and_changes_no_weight(train):
    train(out="plain")
    train(WATCHER, "logger=csv", "protocol.test_curve=true")
    assert [(e, n, 3 * e + n + 1, 12) for e in range(3) for n in range(3)] == hooks.SEEN
    assert curve()["seen_loss"] == pytest.approx(curve()["validation_loss"])
    assert "step_loss" in Path("run/metrics.csv").read_text()
    assert weights("run") == weights("plain")


@pytest.mark.parametrize(
    ("words", "epochs"),
    [((), 3), (("trainer.min_epochs=5",), 5), (("trainer=ddp", "trainer.keep=last"), 3)],
)
def test_early_stopping_ends_a_fit(train, words, epochs):
    train(*STOPPING, "callbacks.early_stopping.patience=2", "trainer.max_epochs=9", *words)
    assert len(curve()["epoch"]) == epochs


def test_a_fit_needs_one_epoch(train):
    ran = train("+callbacks.a={_target_:Timer,duration:{seconds:0}}", status=1)
    assert "before its first epoch" in ran.err


def test_a_trial_that_stopped_before_its_pause_stays_stopped():
    words = [*toy()[2:], "protocol=holdout", *STOPPING, "callbacks.early_stopping.patience=1"]
    (job,) = make_jobs({"job": compose([*words, "trainer.max_epochs=9"], CONFIGS)}, [Path("run")])
    with job.claimed(1):
        trial = replace(job.fits[0], split=replace(job.fits[0].split, test=np.array([], int)))
        events = []
        for pause in (3, 6, None):
            run_fit(replace(trial, pause=pause), events.append)
    assert [event.row["epoch"] for event in events if event.row] == [1, 2]
    assert load(trial.record) == load(trial.folder / "epoch3.json")


@pytest.mark.parametrize(
    "words",
    [
        (*STOPPING, "callbacks.early_stopping.patience=3", "trainer.keep=last"),
        ("optim=sgd", "optim.schedule._target_=OneCycleLR", "trainer.accumulate_grad_batches=2"),
        ("optim.schedule={_target_:ReduceLROnPlateau,patience:2,threshold:0.99}",),
        ("callbacks=model_checkpoint", "+callbacks.t={_target_:Timer,duration:{days:1}}"),
        ("trainer.precision=16-mixed", "trainer.limit_train_batches=2"),
    ],
)
def test_resuming_is_exact_with_the_state_of_every_part(train, monkeypatch, words):
    own = "+callbacks.a._target_=hooks.Shrinker", "+callbacks.b._target_=hooks.Breaker"
    words = *words, *own, "trainer.max_epochs=6", "trainer.checkpoint_seconds=0"
    train(*words, out="undisturbed")
    with monkeypatch.context() as patch:
        patch.setattr(hooks.Breaker, "at", 3)
        train(*words, status=1)
    train(*words)
    assert hooks.SEEN[0] == 3
    assert weights("run") == weights("undisturbed")
    assert curve() == curve("undisturbed")


def test_accumulating_three_batches_is_one_of_thrice_the_size(train):
    plain = "model.blocks={_target_:linear,width:4}", "model.head=relu", "model.width=64"
    words = *plain, "model.features=4", "~model.width", "optim=sgd", "optim.schedule=constant"
    train(*words, "trainer.accumulate_grad_batches=3", out="small")
    train(*words, "data.batch_size=36", out="large")
    small, large = (torch.load(f"{out}/fits/fold0-seed0/weights.pt") for out in ("small", "large"))
    torch.testing.assert_close(small, large)


@pytest.mark.parametrize(("limit", "steps"), [("2", 2), ("0.4", 1), ("1.0", 3), ("99", 3)])
def test_an_epoch_can_be_cut_short(train, limit, steps):
    train(WATCHER, f"+trainer.limit_train_batches={limit}")
    assert len(hooks.SEEN) == 3 * steps


def test_a_fast_dev_run_takes_one_step_of_one_fit_and_logs_nothing(train):
    ran = train(WATCHER, "trainer.fast_dev_run=true", "protocol=kfold", "seeds=2", "logger=csv")
    assert len(hooks.SEEN) == 1
    assert "untrained" in ran.out
    assert not Path("run/metrics.csv").exists()


def test_a_scheduler_sets_the_rate_that_lightnings_own_callbacks_see(train):
    schedule = "optim.schedule={_target_:torch.optim.lr_scheduler.StepLR,step_size:1,gamma:0.5}"
    train("optim=sgd", "optim.lr=0.1", schedule, "callbacks=[lr_monitor,model_checkpoint]")
    assert curve()["lr-SGD"] == pytest.approx([0.1, 0.05, 0.025])
    assert len(list(Path("run/fits").rglob("*.ckpt"))) == 1


def test_determinism_lasts_for_the_fit_alone(train):
    train("trainer.deterministic=true", "trainer.detect_anomaly=true")
    assert not torch.are_deterministic_algorithms_enabled()


@pytest.mark.parametrize(("targets", "same"), [(CLASSES, "CrossEntropyLoss"), (NUMBERS, "MSELoss")])
def test_the_named_loss_is_the_one_that_is_minimised(train, targets, same):
    for loss in ("null", same, "hooks.nothing"):
        train(f"optim.loss={loss}", "optim=sgd", "optim.lr=0.01", out=loss, targets=targets)
    assert curve(same)["train_loss"] == pytest.approx(curve("null")["train_loss"], rel=1e-4)
    assert curve("hooks.nothing")["train_loss"] != pytest.approx(curve("null")["train_loss"])


def test_a_heavy_class_is_predicted_more(train):
    for heavy in "01":
        train(f"optim.class_weights={{{heavy}:1000}}", "trainer.max_epochs=10", out=heavy)
        table = np.genfromtxt(
            f"{heavy}/fits/fold0-seed0/predictions.csv", delimiter=",", names=True
        )
        assert (table["prediction"] == int(heavy)).mean() > 0.8


def test_opening_a_run_imports_nothing_that_only_trained_it(train, cli, monkeypatch):
    train(WATCHER, "optim.loss=hooks.nothing", *STOPPING)
    monkeypatch.delitem(sys.modules, "hooks")
    assert cli("audit", "run", "--trust").status == cli("report", "run").status == 0
    assert "hooks" not in sys.modules


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("optim._target_=SDG", "Choices: "),
        ("optim=sgd +optim.dampenning=0.1", "dampenning"),
        ("optim._target_=LBFGS optim.weight_decay=0", "each batch once"),
        ("optim._target_=Rprop", "optim.weight_decay=0"),
        ("optim.schedule._target_=StepLR", "step_size"),
        ("optim.schedule._target_=ReduceLROnPlateau protocol.validation=0", "protocol.validation"),
        ("optim.loss=BCEWithLogitsLoss", "does not suit"),
        ("optim.loss={_target_:CrossEntropyLoss,reduction:none}", "does not suit"),
        ("optim.class_weights={cat:2}", "Choices: 0, 1"),
        ("callbacks=early_stopping callbacks.early_stopping.monitor=test_loss", "val_loss"),
        ("callbacks=early_stopping +callbacks.early_stopping.patiense=3", "patiense"),
        ("+callbacks.a._target_=hooks.Tester", "on_test_end"),
        ("+callbacks.a._target_=hooks.Missing", "Cannot import"),
        ("+callbacks.a._target_=pathlib.Path", "must be a pytorch_lightning.Callback"),
        ("+callbacks.a._target_=lightning.pytorch.callbacks.TQDMProgressBar", "take over"),
        ("trainer.devices=[0,1]", "names GPUs"),
    ],
)
def test_a_wrong_part_is_named_before_anything_is_written(train, words, message):
    assert message in train(*words.split(), status=2).err
    assert not Path("run").exists()
