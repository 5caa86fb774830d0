"""The default for molecules against Chemprop's, on the first of five random folds."""

import json
import os
import subprocess
import tempfile
import time
from argparse import Namespace
from collections.abc import Callable
from pathlib import Path

import pandas as pd
from rdkit.Chem import MolFromSmiles
from sklearn.metrics import roc_auc_score, root_mean_squared_error

from benchmarks.timing import Rows, cpu_seconds, gdlbench, picked

#: Each one's file, its target, and whether that is a class.
CASES = {
    "ESOL, RMSE": ("delaney-processed.csv", "measured log solubility in mols per litre", False),
    "BBBP, ROC-AUC": ("BBBP.csv", "BBBP", True),
    "Lipophilicity, RMSE": ("Lipophilicity.csv", "exp", False),
}
OURS = (
    "domain=graphs data=files protocol.folds=5 protocol.fold=0 protocol.split=random "
    "trainer=cpu trainer.threads=1 logger=none"
)
PREDICTED = 40_000

Clock = Callable[[], float]


def split_table(source: Path, run: Path) -> pd.DataFrame:
    """The rows that our run used, each with its subset there."""
    lines = pd.read_csv(run / "samples.csv")["input"].str.removeprefix("line ").astype(int)
    table = pd.read_csv(source, skip_blank_lines=False).iloc[lines - 2].reset_index(drop=True)
    for name, samples in json.loads((run / "splits.json").read_bytes())[0].items():
        table.loc[samples, "split"] = name.replace("validation", "val")
    return table


def rows(options: Namespace) -> Rows:
    if not options.chemprop:
        raise SystemExit("Give --chemprop, the command of an environment that has Chemprop 2.")
    yield "case", "test score", "seconds", "ratio"
    folder = Path(os.environ["GDLBENCH_DATA"], "molecules")
    for name in picked(CASES, options):
        file, target, is_class = CASES[name]
        with tempfile.TemporaryDirectory() as scratch:
            cold = os.environ | {"OMP_NUM_THREADS": "1", "GDLBENCH_CACHE": f"{scratch}/cache"}
            here = {"env": cold, "cwd": scratch}

            def timed(*words: object, here: dict = here, clock: Clock = cpu_seconds) -> float:
                start = clock()
                if words[0] == options.chemprop:
                    subprocess.run(words, check=True, capture_output=True, **here)
                else:
                    gdlbench(*words, **here)
                return clock() - start

            data = f"data.path={folder / file}", f"data.target={target}"
            ours = timed("train", *OURS.split(), *data, "out=run")
            table = split_table(folder / file, Path(scratch, "run"))
            table[["smiles", target, "split"]].to_csv(f"{scratch}/table.csv", index=False)
            theirs = timed(
                *(options.chemprop, "train", "-i", "table.csv", "-o", "theirs", "-s", "smiles"),
                *("--target-columns", target, "--splits-column", "split", "--pytorch-seed", "0"),
                *("-t", "classification" if is_class else "regression"),
            )
            results = json.loads(Path(scratch, "run/results.json").read_bytes())
            answers = pd.read_csv(f"{scratch}/theirs/model_0/test_predictions.csv")[target]
            metric = roc_auc_score if is_class else root_mean_squared_error
            score = metric(table[table["split"] == "test"][target], answers)
            scores = f"{results['test']['roc_auc' if is_class else 'rmse']:.3f} / {score:.3f}"
            yield name, scores, f"{ours:.0f} / {theirs:.0f}", f"{theirs / ours:.1f}×"
            if name.startswith("ESOL"):
                new = pd.read_csv(folder / "HIV.csv")["smiles"]
                new = new[new.map(MolFromSmiles).notna()][:PREDICTED]  # or Chemprop would stop
                new.to_csv(f"{scratch}/new.csv", index=False)
                model = "--model-paths", "theirs/model_0/best.pt"
                clocks = {
                    "one thread": {},
                    "all cores, by the clock": {"here": {"cwd": scratch}, "clock": time.time},
                }
                for number, (cores, how) in enumerate(clocks.items()):
                    ours = timed("predict", "run", "new.csv", "--output", f"{number}.csv", **how)
                    theirs = timed(options.chemprop, "predict", "-i", "new.csv", *model, **how)
                    case = f"`predict` on {PREDICTED:,} SMILES, {cores}"
                    yield case, "", f"{ours:.0f} / {theirs:.0f}", f"{theirs / ours:.1f}×"
