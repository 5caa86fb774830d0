"""The tutorial's exercises do what it says, and the code that it points to is there."""

import re
import shlex
from pathlib import Path

import pytest

from gdlbench.config.compose import compose

PROJECT = Path(__file__).parents[1]
TUTORIAL = (PROJECT / "docs" / "tutorial.md").read_text("utf-8")
LESSONS, EXERCISES = TUTORIAL.split("## Exercises")


def commands(text):
    lines = re.findall(r"^gdlbench (.*)", text, re.MULTILINE)
    return [[w.replace("docs/", f"{PROJECT}/docs/") for w in shlex.split(line)] for line in lines]


@pytest.mark.parametrize("number", [1, 2, 3])
def test_an_exercise_breaks_finds_and_mends(cli, number):
    exercise = EXERCISES.split("\n### ")[number]
    broken, mended = (cli(*words, "--samples", "8") for words in commands(exercise))
    assert (broken.status, mended.status) == (1, 0)
    assert re.search(r"`(breaks at .*?)`", exercise)[1] in broken.out


def test_each_lessons_command_is_valid():
    listed = commands(LESSONS)
    assert listed
    for words in listed:
        assert compose([word for word in words if "=" in word]).data.options.get("mirrors") is None


@pytest.mark.parametrize(
    "page", [PROJECT / "README.md", *sorted(PROJECT.glob("docs/*.md"))], ids=lambda p: p.name
)
def test_each_link_in_the_docs_leads_somewhere(page):
    links = re.findall(r"\]\((?!http|#)([^)#]+)", page.read_text("utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []
