"""Stops commands at random moments, and checks that repeating them gives the same weights.

Then starts eight commands at once on a cold cache. For Linux and macOS.
"""

import argparse
import os
import random
import signal
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

SMALL = "data=motifs data.samples=120 model.width=16 model.dropout=0.2 trainer.accelerator=cpu"
SHARED = f"{SMALL} trainer.threads=1 trainer.checkpoint_seconds=0 trainer.keep=best logger=csv"
COMMANDS = [
    "train protocol=holdout trainer.max_epochs=120 logger=wandb",
    "train protocol.folds=4 trainer.max_epochs=40 trainer.workers=2",
    "train protocol=holdout trainer.max_epochs=60 trainer=ddp",
    "compare models=gin,mlp protocol=holdout trainer.max_epochs=6,18 trainer.workers=2",
    "tune protocol=holdout trials=10 trainer.max_epochs=15 trainer.workers=2",
]
SIGNALS = [signal.SIGTERM, signal.SIGINT, signal.SIGKILL]


def start(command: str, home: Path, *more: str) -> subprocess.Popen[str]:
    name, *words = command.split()
    return subprocess.Popen(
        [sys.executable, "-m", "gdlbench", name, *SHARED.split(), *words, *more],
        cwd=home,
        env=os.environ | {"GDLBENCH_CACHE": str(home / "cache"), "WANDB_MODE": "offline"},
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )


def finish(process: subprocess.Popen[str]) -> None:
    message = process.communicate()[1]
    if process.returncode:
        sys.exit(f"{process.args} ended with {process.returncode}:\n{message}")


def weights(folder: Path) -> dict[Path, bytes]:
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("weights.pt")}


def disturb(command: str, home: Path, out: str, moment: float, number: int) -> list[str] | None:
    """The faults that a signal at this moment shows; None if the command ended first."""
    process = start(command, home, f"out={out}")
    time.sleep(moment)
    if process.poll() is not None:
        return None
    children = psutil.Process(process.pid).children(recursive=True)
    # A terminal sends Ctrl-C to the workers too.
    (os.killpg if number == signal.SIGINT else os.kill)(process.pid, number)
    message = process.communicate(timeout=120)[1]
    left = [c for c in psutil.wait_procs(children, 20)[1] if c.status() != psutil.STATUS_ZOMBIE]
    faults = {
        f"status {process.returncode}": process.returncode not in (128 + number, -number),
        f"left behind: {left}": bool(left),
        f"a traceback:\n{message}": "Traceback" in message,
    }
    finish(start(command, home, f"out={out}"))
    faults["partial files"] = any((home / out).rglob("*.partial"))
    return [fault for fault, found in faults.items() if found]


def check_signals(home: Path, moments: int, draw: random.Random) -> bool:
    seconds, passed = {}, True
    for number, command in enumerate(COMMANDS[:moments]):
        began = time.time()
        finish(start(command, home, f"out=undisturbed{number}"))
        seconds[command] = time.time() - began
    for turn in range(moments):
        command, stop = COMMANDS[turn % len(COMMANDS)], SIGNALS[turn % len(SIGNALS)]
        faults = None
        while faults is None:
            moment, out = draw.uniform(0.3, seconds[command]), f"run{draw.getrandbits(32)}"
            faults = disturb(command, home, out, moment, stop)
        expected = weights(home / f"undisturbed{turn % len(COMMANDS)}")
        if not expected or weights(home / out) != expected:
            faults.append("other weights")
        print(f"{stop.name:8}{moment:5.1f} s  {command}: {'; '.join(faults) or 'ok'}", flush=True)
        passed &= not faults
    return passed


def check_crowd(home: Path) -> bool:
    for process in [start("train protocol=holdout trainer.max_epochs=1", home) for _ in range(8)]:
        finish(process)
    runs = len(list(home.glob("outputs/*/results.json")))
    print(f"Eight commands at once on a cold cache: {runs} finished run folders")
    return runs == 8


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--moments", type=int, default=20)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    with TemporaryDirectory() as first, TemporaryDirectory() as second:
        survived = check_signals(Path(first), arguments.moments, random.Random(arguments.seed))
        sys.exit(not (check_crowd(Path(second)) and survived))
