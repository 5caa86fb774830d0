import shutil
from pathlib import Path

import pytest
from toy import CLASSES, load, toy, weights

from gdlbench.runs.claim import locked

LAYER = """
from gdlbench.blueprint import Layer

class Scale(Layer):
    def forward(self, signal):
        return signal.with_values(signal.values * 2)
"""


def contents(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def test_finished_fits_are_skipped_and_litter_is_cleared(cli):
    words = ["train", *toy(), "protocol.folds=2", "out=run"]
    assert cli(*words).status == 0
    before, kept = weights("run"), Path("run/fits/fold0-seed0/weights.pt")
    written = kept.stat().st_mtime_ns
    Path("run/results.json").unlink()
    shutil.rmtree("run/fits/fold1-seed0")
    (litter := kept.with_name(".checkpoint.pt.1.partial")).touch()
    assert cli(*words, "logger=csv", "trainer.workers=2").status == 0
    assert weights("run") == before
    assert kept.stat().st_mtime_ns == written
    assert not litter.exists()


def test_a_changed_config_dataset_or_layer_is_refused_and_nothing_is_touched(cli):
    words = ["train", *toy(), "protocol=holdout", "model.head={_target_:scaling_layer.Scale}"]
    Path("scaling_layer.py").write_text(LAYER)
    assert cli(*words, "out=run").status == 0
    before = contents("run")

    def refusal(*more):
        ran = cli(*words, *more, "out=run")
        assert ran.status == 2
        assert contents("run") == before
        return ran.err

    assert "optim.lr was 0.01 and is now 0.5" in refusal("optim.lr=0.5")
    toy(1 - CLASSES)
    assert "the data has changed" in refusal()
    toy(CLASSES)
    Path("scaling_layer.py").write_text(LAYER.replace("2", "3"))
    assert "the code has changed" in refusal()


@pytest.mark.parametrize("command", [["train"], ["train", "-m"], ["compare"], ["tune"]])
@pytest.mark.parametrize("out", ["notes.txt", "notes.txt/run"])
def test_a_file_is_no_out(cli, command, out):
    Path("notes.txt").write_text("mine")
    assert cli(*command, *toy(), f"out={out}").status == 2
    assert Path("notes.txt").read_text() == "mine"


def test_a_folder_takes_one_command_at_a_time(cli):
    with locked(Path("run")):
        ran = cli("train", *toy(), "out=run")
    assert ran.status == 2
    assert "Another command is at work" in ran.err


def test_the_jobs_of_a_large_sweep_share_a_lock(cli, monkeypatch):
    monkeypatch.setattr("gdlbench.execution.runner.MAX_LOCKS", 1)
    assert cli("train", "-m", *toy(), "protocol=holdout", "seed=0,1", "out=sweep").status == 0
    assert load("sweep/1-seed-1/results.json")["fits"][0]["seed"] == 1
    assert not list(Path("sweep").glob("*/.lock"))
