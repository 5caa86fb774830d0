"""What the report shows of each target: scores, curves and the worst errors."""

import math
from pathlib import Path

import numpy as np
import pytest
import torch
from matplotlib.figure import Figure
from own_files import MOLECULES, QUICK, assay, dataset, lines, words, write
from sklearn.metrics import auc, average_precision_score, roc_auc_score

import gdlbench
from gdlbench.domains.graphs import DOMAIN
from gdlbench.report.figures import probabilities, worst
from gdlbench.report.pools import Pool
from gdlbench.report.runs import Run
from gdlbench.tasks.classification import Classification
from gdlbench.tasks.multitask import MultiTask
from gdlbench.tasks.regression import Regression


def test_the_curves_have_scikit_learns_areas_despite_ties():
    random = np.random.default_rng(0)
    true = random.random(300) < (chances := random.random(300).round(1))
    roc, precise = (axes.lines[0] for axes in probabilities.ranking({"a": (true, chances)}).axes)
    assert auc(*roc.get_data()) == pytest.approx(roc_auc_score(true, chances))
    recall, precision = precise.get_path().vertices.T  # of the steps as they are drawn
    assert auc(recall, precision) == pytest.approx(average_precision_score(true, chances))


def test_a_rows_error_is_that_of_its_worst_target_and_a_blank_has_none():
    task = MultiTask({"kind": Classification(["a", "b"]), "mass": Regression()})
    predictions = torch.tensor([[math.log(0.9), math.log(0.1), 1]] * 3).double()
    truths = torch.tensor([[1, 2], [0, 4], [0, math.nan]]).double()
    assert task.errors(predictions, truths).tolist() == pytest.approx([-math.log(0.1), 4.5, 0])
    assert [task.error_text(predictions[n], truths[n]) for n in (0, 1)] == [
        ["kind", "true: b", "predicted: a (p = 0.900)"],
        ["mass", "true: 4", "predicted: 1"],
    ]


def test_a_molecule_is_drawn_with_its_symbols():
    data = dataset(
        "graphs", assay(more=[("[NH3+]CC(=O)[O-].[Na+]", "active")]), "data.target=active"
    )
    figure, last = Figure(), data.signal.take(torch.tensor([len(data) - 1]))
    DOMAIN.drawing(data.preparation)(figure, figure.add_gridspec(1, 1)[0], last)
    assert {text.get_text() for text in figure.axes[0].texts} == {"NH₃⁺", "O", "O⁻", "Na⁺"}
    assert len(figure.axes[0].lines) == 4 + 1


def test_several_targets_are_shown_by_name_and_as_text(report, saved):
    rows = [(s, label, f"{len(s) + n / 100}") for n, (s, label) in enumerate(MOLECULES)]
    write("both.csv", lines([("smiles", "<b>$x{$", "mass"), *rows]))
    given = words("graphs", "both.csv", "data.target=*", "protocol.validation=0.6", *QUICK)
    run = gdlbench.train(*given, "protocol.split=random", "out=run")
    page = report("run")
    assert "Targets: &lt;b&gt;$x{$, mass." in page
    assert 'class="warning"' not in page
    scores = {
        (row["target"], row["metric"]): row for row in saved("both-csv-molecule-net-intervals")
    }
    low, high = run.results["intervals"]["test"]["mass/rmse"]
    ends = [float(scores["mass", "RMSE"][end]) for end in ("interval from", "to")]
    assert ends == pytest.approx([low, high])
    assert f" ({low:.4g} to {high:.4g})<" in page
    for name in ("probabilities", "residuals", "worst"):
        assert Path(f"report_files/both-csv-molecule-net-{name}.png").exists()
    pool = Pool("gin", [Run(Path("run"), "run")])
    tested = pool.predictions("mass")
    inside = tested["target"].between(tested["low"], tested["high"])
    assert inside.mean() == pytest.approx(run.results["reliability"]["coverage"])
    (run.fit_folders[0] / worst.FILE).write_bytes(b"torn")
    with pytest.raises(gdlbench.errors.InputError, match=r"worst\.pt is damaged"):
        worst.worst(pool)
