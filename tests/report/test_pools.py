from pathlib import Path

import pytest

from gdlbench.report.pools import benchmarks_of
from gdlbench.report.search import find


def layout():
    benchmarks = benchmarks_of(find([Path("runs")]).runs.values(), {})
    return {b.title: {pool.label: len(pool.fits) for pool in b.pools} for b in benchmarks}


def seeded(seed):
    return {
        "fits": [{"fold": 0, "seed": seed, "epoch": 1, "validation": {}, "test": {"accuracy": 0.5}}]
    }


def test_seeds_are_pooled_and_a_repeated_seed_counts_once(clone):
    incidental = {"out": "other", "trainer": {"threads": 7}, "logger": {"name": "csv"}}
    clone("runs/a")
    clone("runs/again")
    clone("runs/b", config={"seed": 5, **incidental}, results=seeded(5))
    assert layout() == {"motifs": {"gin": 2}}


@pytest.mark.parametrize(
    ("change", "label"),
    [
        ({"config": {"optim": {"lr": 0.5}}}, "gin lr=0.5"),
        ({"config": {"model": {"width": 7}}}, "gin width=7"),
        ({"config": {"data": {"augment": ["permutation"]}}}, "gin augment=[permutation]"),
        ({"config": {"trainer": {"max_epochs": 9}}}, "gin max_epochs=9"),
        ({"config": {"model": {"head": ["dropout"]}}}, "gin #2"),
        ({"run": {"code": {"layer.py": "0f"}}}, "gin #2"),
    ],
)
def test_any_other_change_is_another_row(clone, change, label):
    clone("runs/a")
    clone("runs/b", results=seeded(1), **change)
    (rows,) = layout().values()
    assert (len(rows), rows[label]) == (2, 1)


@pytest.mark.parametrize(
    ("change", "title"),
    [
        ({"run": {"data": "other"}}, "motifs #2"),
        ({"run": {"splits": "x"}, "config": {"protocol": {"seed": 3}}}, "motifs protocol.seed=3"),
        ({"config": {"protocol": {"fold": 0}}}, "motifs protocol.fold=0"),
    ],
)
def test_other_data_or_splits_are_another_column(clone, change, title):
    clone("runs/a")
    clone("runs/b", **change)
    columns = layout()
    assert (len(columns), columns[title]) == (2, {"gin": 1})
