import json
import re
from pathlib import Path

ROW = {"parameters": 5, "lr": "0.001 to 0.01", "epochs": 40, "low": 0.8, "high": 0.9, "fits": 30}
COMPARISON = {
    "format": 1,
    "data": "motifs",
    "protocol": "10 random folds",
    "metric": "accuracy",
    "interval": "95%",
    "rows": [{"model": "mine", "score": 0.87, "folder": "full", **ROW}],
    "pairs": [{"a": "mine", "b": "mlp", "difference": 0.03, "low": -0.02, "high": 0.08, "p": 0.4}],
    "verdict": ["No winner."],
    "left_out": {"gat": "it diverged"},
    "curves": [
        {
            "title": "Accuracy against data",
            "axis": "training samples",
            "series": {"mine": [[100, 0.87, 0.8, 0.9], [10, 0.6, 0.5, 0.7]]},
            "notes": ["More helps.", "Perhaps by chance, as neither wins: mlp needs about 5.8×"],
        }
    ],
}


def test_the_page_opens_with_the_verdict_and_details_only_its_rows(clone, report, saved):
    clone("study/full")
    clone("study/fraction", of="mlp")
    Path("study/comparison.json").write_text(json.dumps(COMPARISON))

    page = report("study")
    assert re.findall("<p [^>]*>([^<]+)", page)[:3] == [
        "No winner.",
        "Left out: gat: it diverged",
        "More helps.",
    ]
    assert re.findall("<h3[^>]*>([^<]+)", page) == ["mine on motifs"]
    assert saved("comparison")[0]["learning rate"] == "0.001 to 0.01"
    assert saved("comparison-pairs")[0]["interval from"] == "-0.02"
    assert "5.8×" not in page
    assert ">87.00% (80.00% to 90.00%)<" in page
    assert ">+3.00 points (-2.00 to +8.00)<" in page
    assert Path("report_files/accuracy-against-data-curve.pdf").exists()


def test_a_damaged_comparison_names_its_fault(cli):
    Path("comparison.json").write_text(json.dumps(COMPARISON | {"rows": [ROW]}))
    done = cli("report", ".")
    assert (done.status, "rows.0.model" in done.err) == (2, True)
