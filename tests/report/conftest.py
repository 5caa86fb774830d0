import csv
import json
import shutil
from pathlib import Path

import pytest
import yaml

from gdlbench.cli.main import main

TINY = "data.samples=60 trainer.max_epochs=2 trainer.workers=1 logger=none"


@pytest.fixture(scope="session")
def trained(tmp_path_factory, isolated):
    """Real runs on motifs: gin and mlp with two seeds each, and gin over three folds."""
    folder = tmp_path_factory.mktemp("trained")
    for out, words in {
        "sweep": f"-m data=motifs model=gin,mlp seed=0,1 protocol=holdout {TINY}",
        "folds": f"data=motifs protocol.folds=3 {TINY}",
    }.items():
        assert main(["train", *words.split(), f"out={folder / out}"]) == 0
    return folder


@pytest.fixture(scope="session")
def originals(trained, tmp_path_factory):
    """A run of each model, as it is and audited."""
    runs = {name: next(trained.glob(f"sweep/*{name}-seed-0")) for name in ("gin", "mlp")}
    for name, run in list(runs.items()):
        copy = shutil.copytree(run, tmp_path_factory.mktemp("audited") / name)
        assert main(["audit", str(copy), "--samples=4", "--elements=4"]) == 0
        runs[f"audited {name}"] = copy
    return runs


def merged(values, changes):
    for key, change in changes.items():
        both = isinstance(change, dict) and change and isinstance(values.get(key), dict)
        values[key] = merged(values[key], change) if both else change
    return values


@pytest.fixture
def clone(originals):
    """`clone("a", data={"name": "x"})` copies a run to a/, and changes its data.json so."""

    def copy(folder, of="gin", **changes):
        folder = Path(shutil.copytree(originals[of], folder))
        for name, change in changes.items():
            (path,) = folder.glob(f"{name}.*")
            parse, dump = (
                (yaml.safe_load, yaml.dump) if name == "config" else (json.loads, json.dumps)
            )
            path.write_text(dump(merged(parse(path.read_bytes()), change)), encoding="utf-8")
        return folder

    return copy


@pytest.fixture
def saved():
    """The rows of a table of ./report.html, by the table's name."""

    def read(name):
        with Path("report_files", f"{name}.csv").open(encoding="utf-8-sig", newline="") as file:
            return list(csv.DictReader(file))

    return read


@pytest.fixture
def report(cli):
    """Write ./report.html with the real command, and give its text."""

    def write(*paths):
        done = cli("report", *paths, "--output", "report.html")
        assert done.status == 0, done.err
        return Path("report.html").read_text(encoding="utf-8")

    return write
