"""The tutorial's code and commands give the output that it shows."""

import doctest
import re
import shlex
from pathlib import Path

import pytest

PROJECT = Path(__file__).parents[1]
DOCS = PROJECT / "docs"
TUTORIAL = (DOCS / "tutorial.md").read_text("utf-8")
LESSONS, EXERCISES, _ = re.split(r"\n## (?:Exercises|Reproduce the poster)\n", TUTORIAL)
MEASURED = r"[\d.]+%|\b\d[\d.]*e[-+]\d+|\b0\.\d+"


def wording(text):
    """The lines, without the figures that depend on the CPU."""
    return [" ".join(re.sub(MEASURED, "#", line).split()) for line in text.splitlines()]


def run_commands(cli, text):
    """Each command's outcome, beside the output that is shown for it."""
    for command, shown in re.findall(r"```console\n\$ gdlbench (.*?)\n(.*?)```", text, re.DOTALL):
        outcome = cli(*(word.replace("docs/", f"{DOCS}/") for word in shlex.split(command)))
        assert set(wording(shown)) - {"…"} <= set(wording(outcome.out)), outcome.err
        yield outcome, shown


def percent(pattern, text):
    return float(re.search(pattern.replace("#", r"([\d.]+)%"), text)[1])


def test_the_python_lines_give_what_is_shown():
    code = "\n".join(re.findall(r"```pycon\n(.*?)```", TUTORIAL, re.DOTALL))
    session = doctest.DocTestParser().get_doctest(code, {}, "tutorial", None, 0)
    failed, attempted = doctest.DocTestRunner(verbose=False).run(session)
    assert (failed, attempted) == (0, TUTORIAL.count("\n>>> "))


def test_the_mlp_fails_on_shifted_digits_and_the_cnn_is_invariant(cli):
    (mlp, shown), (cnn, _) = run_commands(cli, LESSONS)
    for text in (mlp.out, shown):
        assert percent("test accuracy +#", text) > 90
        assert percent(r"\n  shift .* accuracy # when", text) < 20
    assert cnn.status == 0


@pytest.mark.parametrize(("number", "least_gain"), [(1, 5), (2, None), (3, 30)])
def test_a_fault_changes_predictions_and_the_mended_model_does_not(cli, number, least_gain):
    exercise = EXERCISES.split("\n### ")[number]
    (faulty, _), (audit, shown), (mended, _) = run_commands(cli, exercise)
    assert (faulty.status, audit.status, mended.status) == (0, 1, 0)
    changed = percent("# of predictions change", audit.out)
    assert changed > 15
    assert changed == pytest.approx(percent("# of predictions change", shown), rel=0.5)

    again = cli("audit", f"outputs/mended{number}", "--trust", "--samples", 16)
    assert (again.status, "no prediction changes" in again.out) == (0, True)
    assert (accuracy := percent("# when transformed", again.out)) > 70
    if least_gain:
        assert accuracy > percent("# when transformed", audit.out) + least_gain


def test_each_picture_is_shown_with_a_description_and_is_small():
    shown = {DOCS / path for path in re.findall(r"!\[[^]]+\]\((.*?)\)", TUTORIAL)}
    assert shown == set(DOCS.glob("images/tutorial-*"))
    assert max(path.stat().st_size for path in shown) < 50_000


@pytest.mark.parametrize(
    "page", [PROJECT / "README.md", *sorted(PROJECT.glob("docs/*.md"))], ids=lambda p: p.name
)
def test_each_link_in_the_docs_leads_somewhere(page):
    links = re.findall(r"\]\((?!http|#)([^)#]+)", page.read_text("utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []
