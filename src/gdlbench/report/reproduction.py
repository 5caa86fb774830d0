"""The opening of a page for `gdlbench reproduce`: our figures beside the poster's."""

from pathlib import Path

from gdlbench.report.details import add_curves, add_predictions
from gdlbench.report.figures.scores import Estimate, estimates
from gdlbench.report.page import Page
from gdlbench.report.pools import Pool
from gdlbench.report.runs import Run
from gdlbench.report.search import Found
from gdlbench.report.tables import Cell, Table, difference, number, score
from gdlbench.runs.schema import Experiment, ManySplits
from gdlbench.tasks.metrics import ACCURACY

HEADER = (
    *("domain", "data", "model"),
    *("our accuracy", "the poster's", "difference"),
    *("our parameters", "the poster's parameters"),
)


def poster_table(found: Found, folder: Path) -> Table:
    reproduction, rows = found.reproductions[folder], list[list[Cell | str]]()
    for experiment in reproduction.experiments:
        for entry in experiment.runs:
            run, theirs = found.run(folder, entry.folder), entry.poster_accuracy
            ours, *ends = run.folder.tested(ACCURACY) if run else (None,)
            gap = None if ours is None or theirs is None else ours - theirs
            rows.append(
                [
                    *(experiment.domain, experiment.data, entry.model),
                    score(ACCURACY, ours, *ends) if run else "unfinished",
                    score(ACCURACY, theirs),
                    difference(ACCURACY, gap),
                    number(run.parameters if run else None),
                    number(entry.poster_parameters),
                ]
            )
    return Table(HEADER, rows, f"Test accuracy, with 95% intervals. {reproduction.label}")


def add_splits(page: Page, experiment: Experiment, many: ManySplits) -> None:
    poster = {run.model: run.poster_accuracy for run in experiment.runs}
    rows = [
        Estimate(own.model, own.mean, own.low, own.high, own.scores, poster.get(own.model))
        for own in many.models
    ]
    name, title = f"{experiment.domain} splits", f"{experiment.data} over {many.splits:,} splits"
    caption = f"Test accuracy on {title}, with the interval of its mean ({many.interval})."
    page.say(many.verdict, style="lead")
    figure = estimates(rows, ACCURACY, "mean and interval", "one split")
    page.figure(name, figure, caption)
    table = Table(
        ["model", "mean", "worst split", "best split", "the poster's"],
        [
            [
                own.model,
                score(ACCURACY, own.mean, own.low, own.high),
                *(score(ACCURACY, end(own.scores, default=None)) for end in (min, max)),
                score(ACCURACY, poster.get(own.model)),
            ]
            for own in many.models
        ],
        caption,
    )
    page.table(f"{experiment.domain} intervals", table)


def add_reproduction(page: Page, found: Found, folder: Path) -> dict[Run, str]:
    """Returns the runs that it shows, with their names."""
    reproduction, shown = found.reproductions[folder], dict[Run, str]()
    page.heading("Beside the poster")
    page.say(reproduction.label, style="lead" if reproduction.budget == "poster" else "warning")
    page.table("poster", poster_table(found, folder))
    for experiment in reproduction.experiments:
        page.heading(f"{experiment.domain.capitalize()}: {experiment.data}")
        page.say(*experiment.notes)
        runs = {entry.model: found.run(folder, entry.folder) for entry in experiment.runs}
        if pools := [Pool(model, [run]) for model, run in runs.items() if run]:
            add_curves(page, experiment.domain, experiment.data, pools)
            add_predictions(page, experiment.domain, experiment.data, pools)
            shown |= {pool.first: pool.label for pool in pools}
        if experiment.many_splits:
            add_splits(page, experiment, experiment.many_splits)
    return shown
