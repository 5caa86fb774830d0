"""Times gdlbench against a hand-written script, in turns, and prints Markdown tables.

Needs the unpacked datasets in $GDLBENCH_DATA, an idle machine, and Linux or macOS.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean, median


@dataclass(frozen=True)
class Case:
    experiment: str
    baseline: list[str]
    #: The poster's epochs, and how many of them are timed.
    epochs: int
    timed: int


CASES = {
    "sets": Case("experiment=poster_sets", ["sets"], 100, 1),
    "graphs": Case(
        "experiment=poster_graphs protocol=kfold", ["graphs", "--folds", "10"], 100, 100
    ),
    "grids": Case("experiment=poster_grids", ["grids"], 20, 1),
}


@dataclass(frozen=True)
class Timing:
    accuracy: float
    train: float
    whole: float
    megabytes: float


def timed(*arguments: str) -> tuple[str, float, float]:
    """A Python process's output, its seconds, and the peak memory of its largest process."""
    start = time.perf_counter()
    with subprocess.Popen([sys.executable, *arguments], stdout=subprocess.PIPE, text=True) as child:
        output = child.stdout.read() if child.stdout else ""
        _, status, usage = os.wait4(child.pid, 0)
    if status:
        sys.exit(f"Failed: {' '.join(arguments)}")
    unit = 1e6 if sys.platform == "darwin" else 1e3
    return output, time.perf_counter() - start, usage.ru_maxrss / unit


def ours(*overrides: str) -> Timing:
    with tempfile.TemporaryDirectory() as out:
        _, *cost = timed("-m", "gdlbench", "train", *overrides, f"out={out}")
        results = json.loads(Path(out, "results.json").read_bytes())
    return Timing(results["test"]["accuracy"], results["seconds"]["train"], *cost)


def theirs(script: str, *arguments: str) -> Timing:
    output, *cost = timed(script, *arguments)
    results = json.loads(output.splitlines()[-1])
    return Timing(results["accuracy"], results["train_seconds"], *cost)


def row(*cells: str) -> str:
    return f"| {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("domains", nargs="*", default=list(CASES), help="sets, graphs or grids")
    parser.add_argument("--repeats", type=int, default=3, help="each has a seed of its own")
    parser.add_argument("--gpu", action="store_true")
    parser.add_argument("--baseline", default=str(Path(__file__).with_name("baseline.py")))
    options = parser.parse_args()
    os.environ["WANDB_MODE"] = "offline"
    trainer, device = ("trainer=gpu", "cuda") if options.gpu else ("trainer=cpu", "cpu")

    defaults = [row("default", "test accuracy", "by seed", "whole process", "script", "ratio")]
    same = [row("same recipe", "epochs", "training", "script", "ratio", "whole process", "peak MB")]
    for domain in options.domains:
        case = CASES[domain]
        recipe = [*case.experiment.split(), f"trainer.max_epochs={case.timed}"]
        for words in ([f"domain={domain}"], recipe):
            timed("-m", "gdlbench", "data", *words)  # warms the cache
        plain, default, alike = [], [], []
        for seed in range(options.repeats):
            epochs = "--epochs", str(case.timed)
            plain.append(theirs(options.baseline, *case.baseline, *epochs, "--device", device))
            default.append(ours(f"domain={domain}", f"seed={seed}", trainer))
            alike.append(ours(*recipe, f"seed={seed}", trainer))

        whole = fmean(run.whole for run in default)
        scaled = fmean(run.whole + run.train * (case.epochs / case.timed - 1) for run in plain)
        defaults.append(
            row(
                f"`train domain={domain}`",
                f"{fmean(run.accuracy for run in default):.2%}",
                ", ".join(f"{100 * run.accuracy:.2f}" for run in default),
                f"{whole:.1f} s",
                f"{scaled:,.1f} s",
                f"{scaled / whole:.1f}×",
            )
        )
        pairs = list(zip(plain, alike, strict=True))
        same.append(
            row(
                f"`{case.experiment}`",
                str(case.timed),
                *(f"{median(run.train for run in runs):.1f} s" for runs in (alike, plain)),
                f"{median(a.train / b.train for a, b in pairs):.1f}×",
                f"{median(a.whole / b.whole for a, b in pairs):.1f}×",
                " / ".join(f"{median(r.megabytes for r in runs):,.0f}" for runs in (alike, plain)),
            )
        )
    for header, *rows in (defaults, same):
        print(header, "|---" * (header.count("|") - 1) + "|", *rows, "", sep="\n")


if __name__ == "__main__":
    main()
