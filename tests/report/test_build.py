import re
import subprocess
import sys
from pathlib import Path
from statistics import fmean, stdev

import numpy as np
from matplotlib.text import Text
from PIL import Image

from gdlbench.report import build, key_figures, write_report
from gdlbench.runs.folder import RunFolder
from gdlbench.tasks.metrics import RMSE


def test_a_sweep_and_a_kfold_run_make_one_page(trained, report, saved):
    page = report(trained)

    scores = [RunFolder(p).results["test"]["accuracy"] for p in trained.glob("sweep/*gin*")]
    holdout, kfold = "motifs protocol=holdout", "motifs protocol=kfold"
    rows = {row["model"]: row for row in saved("results")}
    assert rows["gin"][holdout] == f"{100 * fmean(scores):.2f} ± {stdev(scores):.2%} (n = 2)"
    assert rows["gin"][kfold].endswith("(n = 3)")
    assert rows["mlp"][kfold] == "–"
    assert rows["protocol"][kfold] == "3 random folds"
    assert "sample standard deviation" in page
    assert "run gdlbench audit on folds" in page
    assert [row["folder"] for row in saved("motifs-protocol-kfold-runs")] == ["folds"]
    validation = [float(r["validation accuracy"]) for r in saved("motifs-protocol-holdout-runs")]
    assert len(validation) == 4
    assert validation == sorted(validation, reverse=True)

    links = re.findall(r'href="(report_files/[^"]+)"', page)
    assert sorted(map(Path, links)) == sorted(Path("report_files").glob("[!.]*"))
    assert {link.rpartition(".")[2] for link in links} == {"png", "pdf", "csv", "md", "tex"}
    for picture in Path("report_files").glob("*.png"):
        assert np.asarray(Image.open(picture)).std() > 5
        assert picture.with_suffix(".pdf").read_bytes().startswith(b"%PDF")


def test_figures_that_draw_samples_are_not_shared(clone, saved):
    clone("runs/gin", of="audited gin")
    clone("runs/mlp", of="audited mlp")
    shared = {}
    write_report([Path("runs")], Path("report.html"), shared.__setitem__)

    pictures = set(Path("report_files").glob("*.png"))
    assert pictures - set(shared.values()) == {
        Path(f"report_files/motifs-{name}.png")
        for name in ("predictions", "gin-worst", "mlp-worst")
    }
    assert {"motifs-curves", "motifs-gin-audit", "motifs-mlp-confusion"} <= set(shared)
    assert saved("motifs-gin-symmetry")[0]["verdict"] == "claim holds"
    assert saved("motifs-mlp-symmetry")[0]["first break"] == "I (flatten)"


def test_key_figures_need_no_page(originals):
    figures = key_figures(originals["audited gin"])
    assert list(figures) == [
        *("curves", "diagram", "confusion", "probabilities", "calibration", "audit")
    ]
    for figure in figures.values():
        assert (figure.get_figwidth(), figure.get_suptitle()) == (3.25, "")
        assert {text.get_size() for text in figure.findobj(Text) if text.get_text()} <= {7, 8}
    figures["audit"].savefig("audit.png")
    assert Image.open("audit.png").width >= 900
    figures["audit"].savefig("audit.pdf")
    pdf = Path("audit.pdf").read_bytes()
    assert (b"/FontFile2" in pdf, b"/Type3" in pdf) == (True, False)


def test_no_torch_and_no_code_of_the_run_is_imported(clone):
    Path("planted.py").write_text("open('imported', 'w')")
    foreign = {"domain": {"_target_": "planted.DOMAIN"}, "code": [str(Path.cwd())]}
    clone("run", of="audited gin", config=foreign)
    script = (
        "import sys; from gdlbench.cli.main import main;"
        "sys.exit(main(['report', 'run']) or 'torch' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
    assert not Path("imported").exists()
    assert "never imports: planted.DOMAIN" in Path("run/report.html").read_text(encoding="utf-8")
    assert Path("run/report_files/motifs-predictions.png").exists()


def test_regression_ranks_the_lowest_error_first(clone, report, saved):
    for name, rmse in (("a", 2.5), ("b", 0.5)):
        scores = {part: {"rmse": rmse, "loss": 1} for part in ("validation", "test", "baseline")}
        fits = [{"fold": 0, "seed": 0, "epoch": 1, **scores}]
        run = clone(
            f"runs/{name}",
            data={"labels": None, "task": {"metrics": [RMSE.plain()], "figure": "residuals"}},
            results={**scores, "fits": fits, "metric": "rmse"},
            config={"optim": {"lr": rmse}},
        )
        (fit,) = run.glob("fits/*")
        (fit / "predictions.csv").write_text("sample,target,prediction\n0,1.5,1.2\n1,-3,-2\n")
        curve = fit / "curve.csv"
        curve.write_text(curve.read_text().replace("accuracy", "rmse"))

    assert 'class="warning"' not in report("runs")
    assert [(r["folder"], r["test RMSE"]) for r in saved("motifs-runs")] == [
        ("b", "0.5"),
        ("a", "2.5"),
    ]
    assert Path("report_files/motifs-gin-lr-0-5-residuals.png").exists()


def test_all_runs_are_listed_but_only_the_best_are_drawn(clone, report, saved, monkeypatch):
    monkeypatch.setattr(build, "MAX_DETAILED", 1)
    for n in range(1, 31):
        results = {"validation": {"accuracy": n / 100}, "test": {"accuracy": 1 - n / 100}}
        clone(f"runs/{n}", config={"optim": {"lr": float(n)}}, results=results)

    assert "1 of these 30 models" in report("runs")
    assert [row["folder"] for row in saved("motifs-runs")] == [str(n) for n in range(30, 0, -1)]
    diagrams = [path.name for path in Path("report_files").glob("*diagram.png")]
    assert diagrams == ["motifs-gin-lr-30-0-diagram.png"]


def test_damaged_files_cost_only_their_own_parts(clone, report, saved):
    run = clone("runs/hurt", of="audited gin")
    (fit,) = run.glob("fits/*")
    (fit / "curve.csv").write_text("")
    (fit / "predictions.csv").write_text("sample,target,prediction\n0,99,0\n")
    (run / "model.json").write_text("[1]")
    (run / "audit-samples.pt").write_bytes(b"torn")
    (clone("runs/waiting") / "results.json").unlink()

    warnings = re.findall(r'class="warning">No ([^:]+):', report("runs"))
    assert warnings == ["curves", "pictures of the samples", "diagram", "test predictions"]
    assert "has not finished" in saved("unfinished")[0]["reason"]
    assert saved("motifs-gin-symmetry")[0]["verdict"] == "claim holds"
