"""The parts of a page that come from the runs themselves."""

from collections.abc import Collection, Sequence
from statistics import stdev

from matplotlib.figure import Figure

from gdlbench.report.figures import examples, learning, scores, symmetry, targets, worst
from gdlbench.report.figures.diagram import diagram
from gdlbench.report.figures.style import COLOURS, colour
from gdlbench.report.page import Page
from gdlbench.report.pools import Benchmark, Pool, grouped
from gdlbench.report.runs import Run, reading
from gdlbench.report.summary import layers_table, runs_table, symmetry_table, targets_table
from gdlbench.runs.schema import GroupFinding
from gdlbench.text import counted

MAX_CHARTS = 4  # models in one figure of predictions
CAPTIONS = {
    "probabilities": "Each curve sets one class against the others. The calibration has all their "
    "probabilities in ten bins, and a larger dot stands for more of them.",
}


def add_curves(page: Page, name: str, title: str, pools: Sequence[Pool]) -> None:
    with page.optional("curves"):
        caption = f"The {pools[0].first.metric.title} and the loss, by epoch."
        if any(len(pool.fits) > 1 for pool in pools):
            caption += (
                " A line is the mean of the fits that reach an epoch, and a band their range."
            )
        page.figure(f"{name} curves", learning.curves(f"{title}: training", pools), caption)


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
            drawing = symmetry.drawing_of(pool.audited)
        with page.optional("predictions"), reading(pool.audited.path / "audit.json"):
            about = audit.groups[orbits.group].about if orbits.group in audit.groups else ""
            moves = f"{orbits.elements:,} random {about or f'elements of {orbits.group}'}"
            models = {own.label: counts for own, _, counts in alike[:MAX_CHARTS]}
            heading = f"{title}: predictions under {moves}"
            page.figure(
                f"{name} predictions",
                symmetry.predictions(heading, models, colours, pool.first.labels, drawing),
                f"Test samples, and the class that each model predicts under {moves}. "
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
    figure = scores.estimates(f"{title}: {run.protocol}", rows, run.metric, bar, "one fit")
    page.figure(f"{title} scores", figure, "The test score of each fit.")


def error_figures(title: str, pool: Pool) -> dict[str, Figure]:
    """The figures that the run's targets ask for, by their names."""
    run, figures = pool.first, {}
    if run.target and len(run.targets) == 1:
        title = f"{title}: {run.target}"
    if run.task["figure"] == "confusion":
        figures["confusion"] = learning.confusion(title, pool)
    if any(own["figure"] == "residuals" for own in run.targets.values()):
        figures["residuals"] = targets.residuals(title, pool)
    if asked := targets.questions(pool):
        figures["probabilities"] = targets.probabilities(title, asked)
    return figures


def layered_checks(run: Run) -> dict[str, GroupFinding]:
    groups = run.audit.groups if run.audit else {}
    return {name: check for name, check in groups.items() if check.layers}


def add_model(page: Page, benchmark: Benchmark, pool: Pool) -> None:
    name, title = f"{benchmark.title} {pool.label}", f"{pool.label} on {benchmark.title}"
    run, config = pool.first, pool.first.config
    page.heading(title, 3)
    about = f"{config.model.about[:1].upper()}{config.model.about[1:]}. " * bool(config.model.about)
    recipe = f"{counted(int(config.trainer.max_epochs), 'epoch')} at a rate of {config.optim.lr:g}"
    if run.settings.get("recipes"):
        recipe = "epochs and rate chosen for each fold"
    size = counted(run.parameters, "parameter")
    training = f"{size}; {recipe}; batches of {config.data.batch_size:,}"
    if not run.parameters:
        training = "Fitted without epochs"
    page.say(f"{about}{training}; {counted(len(pool.fits), 'fit')}.")
    page.table(f"{name} intervals", targets_table(run))
    page.say(*(f"{heading}: {note}." for heading, note in run.folder.results["notes"].items()))
    with page.optional("diagram"):
        page.figure(
            f"{name} diagram",
            diagram(title, run),
            "E is equivariant, θ acts at each point, P coarsens and I is invariant; the claim is "
            f"for {', '.join(config.model.claims) or 'the trivial group only'}. Under each layer "
            "is the size of the signal after it: the (largest) domain × the channels.",
        )
    with page.optional("test predictions"):
        fits = f", from all {len(pool.fits):,} fits" if len(pool.fits) > 1 else ""
        for kind, figure in error_figures(title, pool).items():
            caption = f"The test predictions against the truth{fits}. {CAPTIONS.get(kind, '')}"
            page.figure(f"{name} {kind}", figure, caption.strip())
    if any((fit.folder / worst.FILE).exists() for fit in pool.fits):
        with page.optional("worst errors"):
            page.figure(
                f"{name} worst",
                worst.worst(f"{title}: worst errors", pool),
                "The test samples that are missed most badly. Check their labels first.",
                samples=True,
            )
    if (run.fits[0].folder / examples.FILE).exists():
        with page.optional("examples"):
            page.figure(
                f"{name} examples",
                examples.examples(f"{title}: test examples", run),
                "Test data of the first fit, drawn at random, with the truth and the prediction at "
                "each point, to which the key refers. Of a large image or graph, a part is shown.",
                samples=True,
            )
    with page.optional("audit"):
        page.table(f"{name} symmetry", symmetry_table(pool.audited))
        if groups := layered_checks(pool.audited):
            page.figure(
                f"{name} audit",
                symmetry.layer_errors(f"{title}: symmetry by layer", groups),
                "How far the signal after each layer is from following each group. "
                "Rounding leaves a small error even where the symmetry is exact.",
            )
            page.table(f"{name} layers", layers_table(groups), "The errors as a table")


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
