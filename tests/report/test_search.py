import os
from pathlib import Path

import pytest

from gdlbench.report.search import find


def names(*paths):
    return [run.name for run in find([Path(path) for path in paths]).runs.values()]


def test_runs_are_found_at_any_depth_and_once(clone):
    clone("runs/a")
    clone("runs/deep/er/b")
    assert names("runs") == ["a", "deep/er/b"]
    assert names("runs/a") == ["a"]
    assert names("runs", "runs/deep", "runs/../runs/a") == ["runs/a", "runs/deep/er/b"]


@pytest.mark.skipif(os.name == "nt", reason="links need a privilege there")
def test_links_are_followed_but_not_in_circles(clone):
    Path("chosen").mkdir()
    Path("chosen/best").symlink_to(clone("elsewhere").absolute())
    Path("chosen/loop").symlink_to(Path("chosen").absolute())
    assert names("chosen") == ["best"]


@pytest.mark.parametrize(
    ("name", "text", "reason"),
    [
        ("results.json", '{"format": 1', "damaged"),
        ("results.json", '{"format": 1}', "damaged"),
        ("results.json", "[]", "damaged"),
        ("results.json", '{"format": 3}', "upgrade"),
        ("run.json", "{}", "damaged"),
        ("config.yaml", "seed: 1", "is missing"),
    ],
)
def test_an_unreadable_run_is_named_and_the_rest_go_on(clone, name, text, reason):
    clone("runs/good")
    (clone("runs/bad") / name).write_text(text)
    found = find([Path("runs")])
    assert [run.name for run in found.runs.values()] == ["good"]
    assert reason in found.left_out["bad"]


def test_paths_without_a_finished_run_are_refused(cli, clone):
    (clone("begun") / "results.json").unlink()
    Path("empty").mkdir()
    for path, reason in {
        "begun": "has not finished",
        "empty": "no finished run",
        "nowhere": "does not exist",
        "begun/run.json": "is a file",
    }.items():
        done = cli("report", path)
        assert (done.status, reason in done.err) == (2, True)
    assert not list(Path().rglob("report*"))
