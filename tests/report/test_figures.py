import io
import json

import matplotlib
import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from sklearn.metrics import confusion_matrix

from gdlbench.report.figures import confusion, diagram, learning, orbits, scores
from gdlbench.report.figures.style import series, styled
from gdlbench.report.pools import Pool
from gdlbench.report.runs import Run
from gdlbench.runs.schema import Curve, Orbit, Orbits
from gdlbench.tasks.metrics import ACCURACY


@pytest.mark.parametrize("classes", [2, 10, 300])
def test_confusion_agrees_with_scikit_learn(classes):
    target, guess = np.random.default_rng(classes).integers(classes, size=(2, 2000))
    rows = pd.DataFrame({"target": target, "prediction": guess})
    shown, counts, totals = confusion.confusion_counts(rows, classes)
    whole = confusion_matrix(target, guess, labels=range(classes))
    missed = whole.sum(1) - whole.diagonal()
    assert len(shown) == min(classes, confusion.MAX_CLASSES)
    assert (counts == whole[np.ix_(shown, shown)]).all()
    assert (totals == whole.sum(1)[shown]).all()
    assert missed[shown].min() >= np.delete(missed, shown).max(initial=0)


def test_curves_are_the_means_of_the_folds(trained):
    run = Run(trained / "folds", "folds")
    train, validation = (axes.lines[0] for axes in learning.curves([Pool("gin", [run])]).axes[:2])
    tables = [pd.read_csv(folder / "curve.csv") for folder in run.folder.fit_folders]
    for line, column in ((train, "train_accuracy"), (validation, "validation_accuracy")):
        assert line.get_ydata() == pytest.approx(np.mean([t[column] for t in tables], 0))


def test_of_many_classes_the_true_ones_keep_a_bar():
    counts = np.random.default_rng(0).integers(1, 9, size=(4, 1000))
    counts[:, 996:] = 0
    samples = [Orbit(sample=n, target=996 + n, counts=list(counts[n])) for n in range(4)]
    model = Orbits(group="shift", elements=500, samples=samples)
    shown, shares = orbits.bars_of([model], [""] * 1000)
    assert shown[-4:] == [996, 997, 998, 999]
    assert shares.shape == (1, 4, orbits.MAX_BARS)
    assert shares.sum(2) == pytest.approx(1)


def test_one_changed_prediction_is_not_rounded_away():
    texts = [orbits.share_text(n / 500) for n in (0, 1, 250, 499, 500)]
    assert texts == ["", "<1%", "50%", ">99%", "100%"]


def test_the_diagram_merges_equal_blocks_and_bounds_the_rest(clone):
    path = clone("run", data={"space": {"width": 1, "extent": [28, 28]}})

    def blocks(widths):
        stages = [
            {"block": n, "role": "E", "layer": "convolution", "width": width, "extent": [28, 28]}
            for n, width in enumerate(widths, 1)
        ]
        (path / "model.json").write_text(json.dumps(stages))
        return diagram.blocks_of(Run(path, "run"))

    assert [(block.title, block.layers[0].size) for block in blocks([8, 16, 16])][:3] == [
        ("input", "28 × 28 × 1"),
        ("block 1", "28 × 28 × 8"),
        ("blocks\n2–3", "28 × 28 × 16"),
    ]
    assert len(blocks(range(1000))) == diagram.MAX_BLOCKS


def test_labels_are_drawn_as_they_are_written(clone):
    labels = ["$x$", r"$\nosuch{$", "<b>", "a_b"]
    pool = Pool("_$y$", [Run(clone("run", data={"labels": labels}), "run")])
    with styled(), matplotlib.rc_context({"svg.fonttype": "none"}):
        drawn = io.StringIO()
        for figure in (confusion.confusion(pool), learning.curves([pool])):
            figure.savefig(drawn, format="svg")
    for text in ("$x$", r"$\nosuch{$", "&lt;b&gt;", "a_b", "_$y$"):
        assert f">{text}</text>" in drawn.getvalue()


def test_lines_and_the_edges_of_their_bands_differ_without_colour():
    assert len({(look["ls"], look["marker"]) for look in map(series, range(16))}) == 16
    axes = Figure().subplots()
    learning.band(axes, [0, 1], [0, 0], [1, 1], 0)
    learning.band(axes, [0, 1], [0, 0], [1, 1], 1)
    assert [line.is_dashed() for line in axes.lines] == [False, False, True, True]


def test_only_a_few_curves_have_bands(trained):
    pool = Pool("gin", [Run(trained / "folds", "folds")])
    assert [len(learning.curves([pool] * n).axes[0].collections) for n in (4, 5)] == [4, 0]


def test_the_intervals_of_a_trend_stand_side_by_side():
    points = [(10, 0.5, 0.4, 0.6), (1000, 0.8, 0.7, 0.9)]
    curve = Curve(title="", axis="samples", series={"a": points, "b": points})
    (axes,) = scores.trend(curve, ACCURACY, []).axes
    a, b = (bars.get_segments()[0] for bars in axes.collections)
    assert a[:, 1].tolist() == b[:, 1].tolist() == [0.4, 0.6]
    assert 9 < a[0, 0] < 10 < b[0, 0] < 11
