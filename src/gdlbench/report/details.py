"""The parts of a page that come from the runs themselves."""

from collections.abc import Collection, Sequence
from statistics import stdev

from matplotlib.figure import Figure

from gdlbench.formatting import counted
from gdlbench.report.figures import examples, learning, probabilities, scores, worst
from gdlbench.report.figures.confusion import confusion
from gdlbench.report.figures.diagram import diagram
from gdlbench.report.figures.layers import layer_errors
from gdlbench.report.figures.orbits import drawing_of, predictions
from gdlbench.report.figures.residuals import residuals
from gdlbench.report.figures.style import COLOURS, colour
from gdlbench.report.page import Page
from gdlbench.report.pools import Benchmark, Pool, grouped
from gdlbench.report.runs import Run, reading
from gdlbench.report.summary import intervals_table, layers_table, runs_table, symmetry_table
from gdlbench.runs.schema import GroupFinding

MAX_CHARTS = 4  # models in one figure of predictions
#: Of the figures of errors, by name. {} is the model and its test data.
CAPTIONS = {
    "confusion": "Confusion matrix of {}. A darker cell holds a larger share of its true class.",
    "residuals": "Predicted against true values for {}.",
    "probabilities": "ROC curves (left) and precision-recall curves (right) of {}. Each curve sets "
    "one class against the others.",
    "calibration": "Calibration of {}. The probabilities of all classes are put in ten bins, and "
    "a larger dot stands for more of them.",
}


def add_curves(page: Page, name: str, title: str, pools: Sequence[Pool]) -> None:
    with page.optional("curves"):
        caption = f"The {pools[0].first.metric.title} and the loss on {title}, by epoch."
        if any(len(pool.fits) > 1 for pool in pools):
            caption += " A line is the mean of the fits that reach an epoch."
        if learning.have_bands(pools):
            caption += " A band is their range."
        page.figure(f"{name} curves", learning.curves(pools), caption)


def add_predictions(page: Page, name: str, title: str, pools: Sequence[Pool]) -> None:
    """One figure for the models whose audits moved the same samples by the same group."""
    audited, colours = [], {pool.label: colour(number) for number, pool in enumerate(pools)}
    for pool in pools:
        with page.optional(f"predictions of {pool.label}"):
            if (audit := pool.audited.audit) and audit.orbits:
                audited.append((pool, audit, audit.orbits))
    for alike in grouped(
        audited, lambda a: (a[2].group, a[2].elements, *(own.sample for own in a[2].samples))
    ):
        pool, audit, orbits = alike[0]
        drawing = None
        with page.optional("pictures of the samples"):
            drawing = drawing_of(pool.audited)
        with page.optional("predictions"), reading(pool.audited.path / "audit.json"):
            about = audit.groups[orbits.group].about if orbits.group in audit.groups else ""
            moves = f"{orbits.elements:,} random {about or f'elements of {orbits.group}'}"
            models = {own.label: counts for own, _, counts in alike[:MAX_CHARTS]}
            page.figure(
                f"{name} predictions",
                predictions(models, colours, pool.first.labels, drawing),
                f"Test samples of {title}, and the class that each model predicts under {moves}. "
                "An invariant model gives one bar.",
                samples=drawing is not None,
            )


def add_scores(page: Page, benchmark: Benchmark, pools: Sequence[Pool]) -> None:
    rows = []
    for pool in pools:
        mean, many = pool.score, len(pool.scores) > 1
        low, high = (mean - stdev(pool.scores), mean + stdev(pool.scores)) if many else (None, None)
        rows.append(scores.Estimate(pool.label, mean, low, high, pool.scores))
    title, run = benchmark.title, benchmark.first
    bar = "pooled score ± standard deviation"
    figure = scores.estimates(rows, run.metric, bar, "one fit")
    page.figure(f"{title} scores", figure, f"Test {run.metric.title} on {title} ({run.protocol}).")


def error_figures(pool: Pool) -> dict[str, Figure]:
    """The figures that the run's targets ask for, by their names."""
    run, figures = pool.first, {}
    if run.task["figure"] == "confusion":
        figures["confusion"] = confusion(pool)
    if any(own["figure"] == "residuals" for own in run.targets.values()):
        figures["residuals"] = residuals(pool)
    if asked := probabilities.questions(pool):
        figures["probabilities"] = probabilities.ranking(asked)
        figures["calibration"] = probabilities.calibration(asked)
    return figures


def layered_checks(run: Run) -> dict[str, GroupFinding]:
    groups = run.audit.groups if run.audit else {}
    return {name: check for name, check in groups.items() if check.layers}


def add_model(page: Page, benchmark: Benchmark, pool: Pool) -> None:
    name, title = f"{benchmark.title} {pool.label}", f"{pool.label} on {benchmark.title}"
    run, config = pool.first, pool.first.config
    page.heading(title, 3)
    about = config.model.about and f"{config.model.about[0].upper()}{config.model.about[1:]}. "
    epochs = counted(int(config.trainer.max_epochs), "epoch")
    recipe = f"{epochs} at a learning rate of {config.optim.lr:g}"
    if run.settings.get("recipes"):
        recipe = "epochs and learning rate chosen for each fold"
    size = counted(run.parameters, "parameter")
    training = f"{size}; {recipe}; batches of {config.data.batch_size:,}"
    if not run.parameters:
        training = "Fitted without epochs"
    page.say(f"{about}{training}; {counted(len(pool.fits), 'fit')}.")
    first = f"the first of {len(pool.runs)} runs of {title}" if len(pool.runs) > 1 else title
    page.table(f"{name} intervals", intervals_table(run, first))
    page.say(*(f"{heading}: {note}." for heading, note in run.folder.results["notes"].items()))
    with page.optional("diagram"):
        page.figure(
            f"{name} diagram",
            diagram(run),
            f"The layers of {title}. "
            "E is equivariant, θ acts at each point, P coarsens and I is invariant; the claim is "
            f"for {', '.join(config.model.claims) or 'the trivial group only'}. Beside each layer "
            "is the size of the signal after it: the (largest) domain × the channels.",
        )
    with page.optional("test predictions"):
        target = f" ({run.target})" if run.target and len(run.targets) == 1 else ""
        fits = f" of all {len(pool.fits):,} fits" if len(pool.fits) > 1 else ""
        for kind, figure in error_figures(pool).items():
            caption = CAPTIONS[kind].format(f"{title}{target}, over the test data{fits}")
            page.figure(f"{name} {kind}", figure, caption)
    if any((fit.folder / worst.FILE).exists() for fit in pool.fits):
        with page.optional("worst errors"):
            page.figure(
                f"{name} worst",
                worst.worst(pool),
                f"The worst errors of {title}, among the test samples.",
                samples=True,
            )
    if (run.fits[0].folder / examples.FILE).exists():
        with page.optional("examples"):
            page.figure(
                f"{name} examples",
                examples.examples(run),
                f"Random test samples for the first fit of {title}, with the truth and the "
                "prediction at each point. Of a large image or graph, a part is shown.",
                samples=True,
            )
    with page.optional("audit"):
        page.table(f"{name} symmetry", symmetry_table(pool.audited, title))
        if not pool.audited.audit:
            page.say(f"For the error after each layer, run gdlbench audit on {run.name}.")
        if groups := layered_checks(pool.audited):
            page.figure(
                f"{name} audit",
                layer_errors(groups),
                f"The equivariance error after each layer of {title}. "
                "Rounding leaves a small error even where the symmetry is exact.",
            )
            page.table(f"{name} layers", layers_table(groups, title), "The errors as a table")


def add_benchmark(
    page: Page, benchmark: Benchmark, detailed: Collection[Pool], drawn: Collection[Run]
) -> None:
    """`drawn` are the runs whose curves and predictions stand earlier on the page."""
    title, run = benchmark.title, benchmark.first
    pools = [pool for pool in benchmark.pools if pool in detailed]
    page.heading(title)
    if run.target:
        page.say(f"{'Targets' if len(run.targets) > 1 else 'Target'}: {run.target}.")
    page.say(
        f"Protocol: {run.protocol}, {counted(run.test_samples, 'test sample')}. "
        "The fingerprint of the data is {}, and that of the splits {}.".format(*run.benchmark)
    )
    page.table(f"{title} runs", runs_table(benchmark))
    if len(pools) < len(benchmark.pools):
        which = "the best by validation score" if benchmark.ranked else "the first"
        some = (
            f"{len(pools)} of these {len(benchmark.pools):,} models, {which}" if pools else "none"
        )
        page.say(f"Shown in detail: {some}. For another, run gdlbench report on its folder.")
    together = pools[: len(COLOURS)]
    if any(own not in drawn for pool in together for own in pool.runs):
        if len(together) > 1 and any(len(pool.fits) > 1 for pool in together):
            add_scores(page, benchmark, together)
        add_curves(page, title, title, together)
        add_predictions(page, title, title, together)
    for pool in pools:
        add_model(page, benchmark, pool)
