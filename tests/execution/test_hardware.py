import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from toy import CONFIGS, load, toy

from gdlbench.config.compose import compose
from gdlbench.config.schema import TrainerConfig
from gdlbench.errors import InputError
from gdlbench.execution import hardware

LISTED = """
import torch

def start():
    raise RuntimeError("The NVIDIA driver on your system is too old.")

torch.cuda._raw_device_count_nvml, torch._C._cuda_init = lambda: 1, start
"""
API = f"import sys, gdlbench; gdlbench.train(*sys.argv[2:], config_dir={CONFIGS!r})"


@pytest.mark.skipif(not torch.version.cuda, reason="this build of torch looks for no card")
@pytest.mark.parametrize(
    ("start", "words"),
    [
        (["-m", "gdlbench"], ["trainer=cpu", "protocol=holdout"]),
        (["-m", "gdlbench"], ["protocol.folds=2", "trainer.workers=2", "trainer.threads=2"]),
        (["-c", API], ["protocol=holdout"]),
    ],
)
def test_a_card_that_cuda_cannot_start_leaves_the_work_to_the_cpu(monkeypatch, start, words):
    Path("site").mkdir()
    Path("site/sitecustomize.py").write_text(LISTED)  # so spawned workers see the card too
    monkeypatch.setenv("PYTHONPATH", str(Path("site").absolute()), prepend=os.pathsep)
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[1]), prepend=os.pathsep)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "0")
    own = [word for word in toy() if "=" in word or start[0] == "-m"]
    command = [sys.executable, *start, "train", *own, *words, "out=run"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    (line,) = (line for line in done.stderr.splitlines() if not re.match(r"Preparing| *\d+%", line))
    assert line.startswith("Only the CPU can be used: CUDA cannot start. The NVIDIA driver")
    assert load("run/run.json")["gpu"] is None


@pytest.mark.parametrize(
    ("capabilities", "built", "usable"),
    [
        ([(6, 1)], ["sm_75", "sm_80", "compute_120"], []),
        ([(12, 0)], ["sm_80", "sm_90a"], []),
        ([(12, 0)], ["sm_80", "compute_90"], [0]),
        ([(7, 0), (8, 9), (10, 3)], ["sm_75", "sm_86", "sm_100"], [1, 2]),
        ([(9, 4)], ["gfx942"], [0]),
    ],
)
def test_a_card_without_kernels_is_left_out(monkeypatch, capabilities, built, usable):
    said = []
    monkeypatch.setattr(hardware.log, "warning", lambda text, *parts: said.append(text % parts))
    monkeypatch.setattr(hardware, "usable_gpus", hardware.usable_gpus.__wrapped__)
    monkeypatch.setattr(torch.cuda, "init", lambda: None)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: len(capabilities))
    monkeypatch.setattr(torch.cuda, "get_device_capability", capabilities.__getitem__)
    monkeypatch.setattr(torch.cuda, "get_device_name", "card {}".format)
    monkeypatch.setattr(torch.cuda, "get_arch_list", lambda: built)
    assert hardware.usable_gpus() == usable
    assert ("has no kernels for card 0." in "".join(said)) == (0 not in usable)
    settled = hardware.settle_trainer(compose(["data=motifs"]).trainer, 1)
    assert settled["accelerator"] == ("gpu" if usable else "cpu")


def test_steps_are_recorded_only_on_request():
    assert compose(["data=motifs"]).trainer.replay is False
    assert TrainerConfig.model_fields["replay"].default is False


@pytest.mark.parametrize(("words", "status"), [(["-m", "gpu"], 1), ([], 0)])
def test_without_a_gpu_its_tests_fail_when_asked_for_and_else_skip(words, status):
    Path("conftest.py").write_bytes((Path(__file__).parents[1] / "conftest.py").read_bytes())
    Path("test_it.py").write_text("import pytest\n@pytest.mark.gpu\ndef test_it(): pass")
    Path("torch.py").write_text("class cuda:\n    is_available = staticmethod(lambda: False)")
    done = subprocess.run([sys.executable, "-m", "pytest", *words], capture_output=True, text=True)
    assert done.returncode == status
    assert ("needs a GPU" if status else "1 skipped") in done.stdout


def test_fits_run_only_on_the_gpus_that_are_listed(monkeypatch):
    monkeypatch.setattr(hardware, "usable_gpus", lambda: [0, 1, 2, 3])
    trainer = compose(["data=motifs", "trainer=gpu", "trainer.devices=[2]"]).trainer
    hardware.require_gpus(trainer)
    assert hardware.worker_count(trainer) == 1
    with pytest.raises(InputError, match=r"can use \[0, 1, 2, 3\]"):
        hardware.require_gpus(compose(["data=motifs", "trainer.devices=[3,4]"]).trainer)
