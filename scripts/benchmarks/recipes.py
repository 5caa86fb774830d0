"""The poster's models and recipes: gdlbench against the script."""

from argparse import Namespace
from statistics import median
from typing import NamedTuple

from benchmarks.timing import Rows, gdlbench, ours, picked, theirs


class Case(NamedTuple):
    overrides: str
    baseline: str
    #: How many epochs are timed on a CPU, and on a GPU.
    epochs: tuple[int, int]


GRAPHS = "experiment=poster_graphs protocol=kfold"
#: The script's own network, one fit at a time as there.
MODULE = "model=module model._target_=scripts.baseline.GIN trainer.workers=1"
CASES = {
    "sets": Case("experiment=poster_sets", "sets", (1, 25)),
    "sets, float32": Case("experiment=poster_sets trainer.precision=32", "sets", (1, 25)),
    "MUTAG": Case(GRAPHS, "graphs --folds 10", (100, 100)),
    "MUTAG, its module": Case(f"{GRAPHS} {MODULE}", "graphs --folds 10", (100, 100)),
    "NCI1": Case(f"{GRAPHS} data=tu data.name=NCI1", "graphs --folds 10 --dataset NCI1", (5, 5)),
    "grids": Case("experiment=poster_grids", "grids", (1, 4)),
}
RECORDED = {
    f"{name}, recorded": case._replace(overrides=f"{case.overrides} trainer.replay=true")
    for name, case in CASES.items()
    if "," not in name
}


def rows(options: Namespace) -> Rows:
    yield "case", "epochs", "training, s", "ratio", "whole process", "peak MB", "accuracy, %"
    cases = CASES | (RECORDED if options.gpu else {})
    for name in picked(cases, options):
        case = cases[name]
        epochs = options.epochs or case.epochs[options.gpu]
        words = [*case.overrides.split(), f"trainer.max_epochs={epochs}", options.trainer]
        gdlbench("data", *words)  # warms the cache
        pairs = [
            (ours(*words, f"seed={seed}"), theirs(options, case.baseline, epochs, seed))
            for seed in range(options.repeats)
        ]
        sides = list(zip(*pairs, strict=True))
        yield (
            name,
            str(epochs),
            " / ".join(f"{median(run.train for run in side):.1f}" for side in sides),
            f"{median(plain.train / run.train for run, plain in pairs):.1f}×",
            f"{median(plain.whole / run.whole for run, plain in pairs):.1f}×",
            " / ".join(f"{median(run.megabytes for run in side):,.0f}" for side in sides),
            " / ".join(f"{100 * median(run.accuracy for run in side):.1f}" for side in sides),
        )
