"""The manual's examples work. They run in the order of their page, briefly and on tiny data.

A block of Python or YAML that starts with a file's name in a comment is that file. A `console`
block is run. An `sh` block would take long or download something, so its commands are only parsed.
"""

import re
import shlex
from pathlib import Path

import numpy as np
import pytest
from own_files import MOLECULES, QUICK, cloud, cloud_folders, image_folders, lines, write
from PIL import Image

import gdlbench
from gdlbench.cli.main import COMMANDS
from gdlbench.config.compose import compose
from gdlbench.studies.request import Request
from gdlbench.studies.space import Search

PROJECT = Path(__file__).parents[1]
DOCS = PROJECT / "docs"
PARSERS = {"train": compose, "compare": Request.parse, "tune": Search.parse}
#: What makes a command brief, by one of its words.
BRIEF = {
    "data=motifs": ["data.samples=40"],
    "data=shapes": ["data.samples=60", "data.points=16", "data.pool=16"],
    "domain=sets": ["data.points=16", "data.pool=16"],
    "compare": ["seeds=1", "fractions=0.5"],
    "tune": ["trials=2"],
}


def molecules():
    rows = [(f"m{n}", smiles, -0.3 * len(smiles)) for n, (smiles, _) in enumerate(MOLECULES)]
    write("solubility.csv", lines([("name", "smiles", "logS"), *rows]))
    write("new.csv", lines([("name", "smiles"), ("ethanol", "CCO")]))


def shapes_and_pictures():
    cloud_folders("furniture", "{label}/{part}")
    image_folders("pictures")


def network():
    nodes = [(f"p{n}", ("A", "B", "")[n % 3], n % 3, n % 5) for n in range(45)]
    write("papers.csv", lines([("id", "topic", "word0", "word1"), *nodes]))
    edges = [(f"p{n}", f"p{n + 3}") for n in range(42)]
    write("citations.csv", lines([("source", "target"), *edges]))


def masks_and_parts():
    for number, pixels in enumerate(np.random.default_rng(0).integers(0, 256, (10, 16, 16), "u1")):
        mask = np.uint8(255) * (pixels > 127)
        arrays = {"cells/images": pixels, "cells/masks": mask, "new-images": pixels}
        for folder, array in arrays.items():
            Path(folder).mkdir(parents=True, exist_ok=True)
            Image.fromarray(array).save(f"{folder}/{number}.png")
        points = [(*point, "wing" if point[0] > 0 else "body") for point in cloud(number)]
        write(f"airplanes/{number}.csv", lines([("x", "y", "z", "part"), *points]))


#: Each guide, with what stands in for the reader's files.
GUIDES = {
    "own-table": molecules,
    "own-data": shapes_and_pictures,
    "nodes": network,
    "segmentation": masks_and_parts,
    "predict": molecules,
    **dict.fromkeys(["README", "own-models", "atoms", "compare", "audit", "symmetry"]),
    **dict.fromkeys(["training", "tune", "resuming", "extending"]),
}


def blocks(page):
    """Each block's language and text, with a command on one line."""
    text = re.sub(r"\\\n +", "", page.read_text("utf-8"))
    return re.findall(r"^```(\w+)\n(.*?)^```", text, re.DOTALL | re.MULTILINE)


def brief(words):
    """A later setting wins over the page's own."""
    more = [setting for word in words for setting in BRIEF.get(word, [])]
    if words[0] == "audit":
        return [*words, *more, "--samples", "12"]
    return [*words, *more, *QUICK] if words[0] in PARSERS else words


@pytest.mark.parametrize("guide", GUIDES)
def test_a_guide(guide, cli, monkeypatch):
    train = gdlbench.train
    monkeypatch.setattr(gdlbench, "train", lambda *words, **own: train(*words, *QUICK, **own))
    # Figures are slow to draw, and the report's own tests look at them.
    monkeypatch.setattr("gdlbench.studying.publish", lambda *_, **__: [])
    if GUIDES[guide]:
        GUIDES[guide]()
    scope = {"__name__": "__main__"}
    for language, text in blocks(DOCS / f"{guide}.md"):
        if file := re.match(r"# (\S+\.(py|yaml))\n", text):
            write(file[1], text)
        elif language == "python":
            exec(text, scope)
        elif language == "console":
            for command, shown in re.findall(r"^\$ gdlbench (.*)\n(.*)", text + "\n", re.M):
                ran = cli(*brief(shlex.split(command)))
                assert ran.status == (2 if shown.startswith("error:") else 0), (command, ran.err)
                assert ran.status == 0 or shown.rpartition("…")[2] in ran.err


def test_the_commands_that_are_not_run_are_valid(monkeypatch):
    monkeypatch.chdir(PROJECT)
    pages = [PROJECT / "README.md", *DOCS.glob("reference/*.md")]
    pages += [DOCS / f"{guide}.md" for guide in GUIDES]
    text = "".join(text for page in pages for kind, text in blocks(page) if kind == "sh")
    commands = [shlex.split(line) for line in re.findall(r"^gdlbench (.*)", text, re.MULTILINE)]
    assert commands
    for name, *words in commands:
        assert name in COMMANDS
        folder = words[1] if words[0] == "--config-dir" else None
        if name in PARSERS:
            PARSERS[name]([word for word in words if "=" in word], folder)


def test_the_readme_shows_commands_that_the_guides_run():
    def console(page):
        return "".join(text for language, text in blocks(page) if language == "console")

    guides = "".join(console(DOCS / f"{guide}.md") for guide in GUIDES)
    commands = re.findall(r"^\$ gdlbench .*", console(PROJECT / "README.md"), re.MULTILINE)
    assert commands
    assert [command for command in commands if command not in guides] == []
