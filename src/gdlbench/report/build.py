"""From paths to a page, and from one run to its key figures."""

from collections.abc import Callable, Collection, Sequence
from pathlib import Path

from matplotlib.figure import Figure

from gdlbench.formatting import counted
from gdlbench.report.comparison import add_comparison
from gdlbench.report.details import add_benchmark, error_figures, layered_checks
from gdlbench.report.figures import learning
from gdlbench.report.figures.diagram import diagram
from gdlbench.report.figures.layers import layer_errors
from gdlbench.report.figures.style import COLOURS, styled
from gdlbench.report.output import Output
from gdlbench.report.page import Page
from gdlbench.report.pools import Benchmark, Pool, benchmarks_of
from gdlbench.report.reproduction import add_reproduction
from gdlbench.report.runs import Run
from gdlbench.report.search import Found, find
from gdlbench.report.summary import pooled_table
from gdlbench.report.tables import Table

#: So many models get figures. With more runs, only the tables grow.
MAX_DETAILED = 12


def write_report(
    paths: Sequence[Path | str],
    output: Path | str,
    on_figure: Callable[[str, Path], None] | None = None,
    *,
    force: bool = False,
) -> Path:
    """Write the page for all runs below `paths`, and its figures and tables in OUTPUT_files/.

    `on_figure` gets the name and the PNG file of each figure that draws no sample.
    `force` replaces files that no report wrote.
    """
    target = Output(Path(output), force)
    target.check()
    found = find([Path(path) for path in paths])
    if force:  # which is for edited reports, and never for a run's data
        target.check([source for run in found.runs.values() for source in run.folder.sources])
    with styled():
        title, page = compose(found)
    target.write(page.html(title, target.folder.name), page.files)
    if on_figure:
        for name, file in page.shareable.items():
            on_figure(name, target.folder / file)
    return target.page


def key_figures(path: Path | str) -> dict[str, Figure]:
    """A run's curves, diagram, figures of errors and audit. None draws a sample."""
    own = Run(Path(path), Path(path).name)
    pool = Pool(own.config.model.name, [own])
    with styled():
        figures = {
            "curves": learning.curves([pool]),
            "diagram": diagram(own),
            **error_figures(pool),
        }
        if groups := layered_checks(own):
            figures["audit"] = layer_errors(groups)
    return figures


def working_folders(found: Found) -> set[Path]:
    """Where runs lie that a comparison or an interval already sums up."""
    return set(found.comparisons) | {
        (folder / model.folder).resolve()
        for folder, reproduction in found.reproductions.items()
        for experiment in reproduction.experiments
        if experiment.many_splits
        for model in experiment.many_splits.models
    }


def chosen(benchmarks: Sequence[Benchmark], named: Collection[Run]) -> set[Pool]:
    """The pools shown in detail: those named, then each benchmark's best in turn."""
    places = {pool: n for benchmark in benchmarks for n, pool in enumerate(benchmark.pools)}
    fixed = {pool for pool in places if any(run in named for run in pool.runs)}
    others = [pool for pool in places if pool not in fixed and places[pool] < len(COLOURS)]
    return fixed | set(sorted(others, key=places.__getitem__)[:MAX_DETAILED])


def title_of(found: Found, benchmarks: Sequence[Benchmark]) -> str:
    if len(found.reproductions) + len(found.comparisons) == 1:
        for comparison in found.comparisons.values():
            return f"{counted(len(comparison.rows), 'model')} compared on {comparison.data}"
        return "The poster's experiments"
    labels = {pool.label for benchmark in benchmarks for pool in benchmark.pools}
    datasets = {benchmark.first.dataset for benchmark in benchmarks}
    return " on ".join(
        next(iter(names)) if len(names) == 1 else counted(len(names), noun)
        for names, noun in ((labels, "model"), (datasets, "dataset"))
    )


def compose(found: Found) -> tuple[str, Page]:
    page = Page()
    if found.left_out:
        count = counted(len(found.left_out), "run")
        page.say(f"{count} unfinished or unreadable: see the end of the page.", style="warning")
    named: dict[Run, str] = {}
    for folder in found.reproductions:
        named |= add_reproduction(page, found, folder)
    drawn = set(named)
    for folder in found.comparisons:
        named |= add_comparison(page, found, folder)
    working = working_folders(found)
    runs = [
        run
        for path, run in found.runs.items()
        if run in named or working.isdisjoint((path, *path.parents))
    ]
    benchmarks = benchmarks_of(runs, named)
    if benchmarks:
        page.heading("Results")
        page.table("results", pooled_table(benchmarks))
    if hidden := len(found.runs) - len(runs):
        page.say(f"Not listed: {counted(hidden, 'run')} behind the intervals and curves above.")
    detailed = chosen(benchmarks, named)
    for benchmark in benchmarks:
        add_benchmark(page, benchmark, detailed, drawn)
    if found.left_out:
        page.heading("Unfinished or unreadable")
        rows = list(found.left_out.items())
        page.table("unfinished", Table(["folder", "reason"], rows, "Runs that are left out."))
    return title_of(found, benchmarks), page
