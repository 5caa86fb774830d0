import os
import signal
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pytest
from toy import load, toy, weights

import gdlbench

FATAL = """
import multiprocessing, os
from gdlbench.blueprint import Layer

class Fatal(Layer):
    def __init__(self, space, dies):
        super().__init__(space)
        if dies and multiprocessing.parent_process():
            os._exit(9)
"""
LONG = [
    *("train", "data=shapes", "data.samples=60", "data.points=16", "data.pool=32", "logger=none"),
    *("model.width=8", "model.features=8", "protocol.folds=2", "data.augment=rotation"),
    *("trainer.max_epochs=40", "trainer.keep=best", "trainer.checkpoint_seconds=0"),
]


def test_a_fold_is_the_same_alone_in_sequence_and_in_parallel(cli):
    words = ["train", *toy(), "protocol.folds=3", "trainer.threads=1"]
    ways = {"sequence": "trainer.workers=1", "parallel": "trainer.workers=2"}
    for out, way in (ways | {"alone": "protocol.fold=2"}).items():
        assert cli(*words, way, f"out={out}").status == 0
    assert weights("sequence") == weights("parallel")
    assert weights("alone") == {"fold2-seed0": weights("sequence")["fold2-seed0"]}


@pytest.mark.parametrize("workers", [1, 2])
def test_a_sweep_goes_on_past_failures_and_lists_them_all(cli, workers):
    words = ["protocol=holdout", "optim.lr=1e30,0.01,1e31", f"trainer.workers={workers}"]
    ran = cli("train", "-m", *toy(), *words, "out=sweep")
    assert ran.status == 1
    assert "2 of 3 jobs failed" in ran.err
    assert ran.err.count("NaN") == 2
    assert [path.parent.name[0] for path in Path("sweep").glob("*/results.json")] == ["1"]


def test_a_worker_that_dies_fails_its_own_job_alone(cli):
    words = [*toy(), "protocol=holdout", "model.head={_target_:fatal_layer.Fatal,dies:0}"]
    Path("fatal_layer.py").write_text(FATAL)
    ran = cli("train", "-m", *words, "model.head.dies=0,1", "trainer.workers=2", "out=sweep")
    assert ran.status == 1
    assert "1 of 2 jobs failed:\n  model.head.dies=1: Its worker was killed" in ran.err
    assert load("sweep/0-model.head.dies-0/results.json")["test"]


def is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() != "zombie"
    return False


@pytest.fixture(scope="module")
def undisturbed(tmp_path_factory):
    return weights(gdlbench.train(*LONG[1:], f"out={tmp_path_factory.mktemp('undisturbed')}").path)


@pytest.mark.skipif(os.name == "nt", reason="POSIX signals")
@pytest.mark.parametrize(
    ("name", "status", "workers"), [("SIGTERM", 143, 1), ("SIGINT", 130, 2), ("SIGKILL", -9, 2)]
)
def test_after_a_signal_the_same_command_ends_with_the_same_weights(
    cli, cli_process, undisturbed, name, status, workers
):
    words = [*LONG, f"trainer.workers={workers}", "out=run"]

    def interrupt(pid):
        while not Path("run/fits/fold0-seed0/checkpoint.pt").exists():
            assert is_alive(psutil.Process(pid))
            time.sleep(0.005)
        children = psutil.Process(pid).children(recursive=True)
        # A terminal sends Ctrl-C to the workers too.
        (os.killpg if name == "SIGINT" else os.kill)(pid, getattr(signal, name))
        deadline = time.monotonic() + 60
        while any(map(is_alive, children)):
            assert time.monotonic() < deadline
            time.sleep(0.01)

    done = cli_process(*words, meanwhile=interrupt)
    assert done.status == status
    assert "Traceback" not in done.err
    assert name == "SIGKILL" or f"To resume: gdlbench {' '.join(words)}" in done.err
    assert not Path("run/results.json").exists()
    assert cli(*words).status == 0
    assert weights("run") == undisturbed
    assert len(load("run/fits/fold0-seed0/fit.json")["spans"]) >= 1 + (name == "SIGTERM")
    assert not list(Path("run").rglob("*.partial"))
