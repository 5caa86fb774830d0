"""What may be pooled (runs that differ only in seed), and what may be ranked (one benchmark)."""

import json
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean
from typing import Any, TypeVar

import pandas as pd

from gdlbench.report.names import described, numbered, telling, varied
from gdlbench.report.runs import Fit, Run, reading

T = TypeVar("T")


@dataclass(eq=False)
class Pool:
    """One model with one recipe on one benchmark."""

    label: str
    runs: list[Run]

    @property
    def first(self) -> Run:
        return self.runs[0]

    @property
    def audited(self) -> Run:
        """The run whose symmetry is shown: the first that has an audit, if any has."""
        return next((run for run in self.runs if run.audited), self.first)

    @cached_property
    def fits(self) -> list[Fit]:
        """A fit that was run twice counts once."""
        return list({(fit.fold, fit.seed): fit for run in self.runs for fit in run.fits}.values())

    @property
    def scores(self) -> list[float]:
        return [fit.test for fit in self.fits if fit.test is not None]

    @property
    def score(self) -> float:
        """The mean over the seeds of their runs' pooled scores."""
        return fmean({fit.seed: run.score for run in self.runs for fit in run.fits}.values())

    @property
    def rank(self) -> tuple[float, ...]:
        return tuple(map(fmean, zip(*(run.rank for run in self.runs), strict=True)))

    def curves(self) -> pd.DataFrame:
        """By epoch, the mean, min and max over the fits of each column of curve.csv."""
        with reading(self.first.path):
            rows = pd.concat(fit.table("curve.csv") for fit in self.fits)
            return rows.groupby("epoch").agg(["mean", "min", "max"])

    @cached_property
    def table(self) -> pd.DataFrame:
        return pd.concat([fit.table("predictions.csv") for fit in self.fits], ignore_index=True)

    def tested(self, target: str) -> pd.DataFrame:
        """One target's columns of each fit's predictions.csv, without its name in front."""
        start = f"{target}_" if target else ""
        own = self.table.loc[:, self.table.columns.str.startswith(start)]
        return own.rename(columns=lambda name: name.removeprefix(start))

    def predictions(self, target: str = "") -> pd.DataFrame:
        """Each known target beside its prediction and, where they exist, the ends of its interval,
        its `bound`, and a `count` if a row stands for many.

        The components of a vector have a row each.
        """
        table = self.tested(target)
        with reading(self.first.path):
            names = "target", "prediction", "low", "high", "bound", "count"
            parts = {name: table.filter(regex=rf"^{name}(_[xyz]|_\d+)?$") for name in names}
            rows = {name: own.to_numpy().ravel() for name, own in parts.items() if own.shape[1]}
            return pd.DataFrame(rows).dropna(subset=["target", "prediction"])


@dataclass(eq=False)
class Benchmark:
    """One dataset with one set of splits, and its pools, the best by validation score first."""

    title: str
    pools: list[Pool]

    @property
    def first(self) -> Run:
        return self.pools[0].first

    @property
    def ranked(self) -> bool:
        return self.first.validation is not None


def grouped(members: Iterable[T], key: Callable[[T], Hashable]) -> list[list[T]]:
    groups = defaultdict(list)
    for member in members:
        groups[key(member)].append(member)
    return list(groups.values())


def label_pools(benchmarks: Sequence[Benchmark]) -> None:
    """A label is a row of the pooled table: a model, and the settings swept on any benchmark."""
    pools = [pool for benchmark in benchmarks for pool in benchmark.pools]
    keys = {}
    for alike in grouped(pools, lambda pool: pool.label):
        differing = varied([pool.first.settings for pool in alike])
        keys[alike[0].label] = {key for key in differing if key.startswith("model.")}
    for alike in grouped(pools, lambda pool: (pool.label, pool.first.benchmark)):
        keys[alike[0].label] |= varied([pool.first.settings for pool in alike])
    for benchmark in benchmarks:
        labels = [described(p.label, p.first.settings, keys[p.label]) for p in benchmark.pools]
        for pool, label in zip(benchmark.pools, numbered(labels), strict=True):
            pool.label = label


def benchmark_settings(run: Run) -> dict[str, Any]:
    options, protocol = run.config.data.options, run.config.protocol.model_dump()
    del protocol["test_curve"], protocol["optimistic"]
    return (
        {"protocol": protocol.pop("name")}
        | {key: value for key, value in options.items() if key not in ("path", "mirrors")}
        | {f"protocol.{key}": value for key, value in protocol.items()}
    )


def title_benchmarks(benchmarks: Sequence[Benchmark]) -> None:
    for alike in grouped(benchmarks, lambda benchmark: benchmark.title):
        settings = [benchmark_settings(benchmark.first) for benchmark in alike]
        keys = telling(settings)
        titles = numbered([described(alike[0].title, own, keys) for own in settings])
        for benchmark, title in zip(alike, titles, strict=True):
            benchmark.title = title


def benchmarks_of(runs: Iterable[Run], names: Mapping[Run, str]) -> list[Benchmark]:
    """Runs in `names` are called so, and come first in that order."""
    order = {run: place for place, run in enumerate(names)}

    def recipe(run: Run) -> str:
        return json.dumps([names.get(run), run.settings, run.code], sort_keys=True, default=str)

    benchmarks = []
    for alike in grouped(runs, lambda run: run.benchmark):
        pools = [
            Pool(names.get(seeds[0], seeds[0].config.model.name), seeds)
            for seeds in grouped(alike, recipe)
        ]
        pools.sort(key=lambda pool: (order.get(pool.first, len(order)), pool.rank))
        benchmarks.append(Benchmark(alike[0].dataset, pools))
    label_pools(benchmarks)
    title_benchmarks(benchmarks)
    return benchmarks
