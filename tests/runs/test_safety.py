"""Outputs replace nothing of worth, damage is found, and a run leads nowhere outside itself."""

import json
import os
import shutil
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest
import yaml
from PIL import Image

import gdlbench
from gdlbench.runs.claim import software

QUICK = ["protocol=holdout", "trainer.max_epochs=1", "logger=none", "model.width=8"]


def contents(folder="."):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def edit(path, change):
    load, dump = (json.loads, json.dumps) if path.endswith("json") else (yaml.safe_load, yaml.dump)
    values = load(Path(path).read_text("utf-8"))
    change(values)
    Path(path).write_text(dump(values), "utf-8")


def write_clouds(folder):
    (folder / "clouds").mkdir()
    random = np.random.default_rng(0)
    for n in range(20):
        np.savetxt(folder / f"clouds/{n}.csv", random.normal(size=(8, 3)), delimiter=",")
    rows = "".join(f"clouds/{n}.csv,{'ab'[n % 2]}\n" for n in range(20))
    (folder / "table.csv").write_text(f"file,label\n{rows}")


def words_for(home):
    data = ["domain=sets", "data=files", f"data.path={home / 'table.csv'}", "data.target=label"]
    return [*data, *QUICK]


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    folder = tmp_path_factory.mktemp("own")
    write_clouds(folder)
    gdlbench.train(*words_for(folder), f"out={folder / 'run'}")
    return folder


@pytest.fixture(autouse=True)
def copied(in_scratch_folder, home):
    shutil.copytree(home, ".", dirs_exist_ok=True)


def test_predict_replaces_no_input_and_nothing_of_a_run(cli, home):
    shutil.copytree("run", "other")
    Path("link").symlink_to("clouds")
    os.link("clouds/1.csv", "twin.csv")
    Path("scored.csv").write_text("earlier")
    Path("bad.xyz").write_text("no cloud")
    before = contents() | contents(home)
    for source, output in [
        ("clouds", "clouds/0.csv"),
        ("clouds", "link/0.csv"),
        ("clouds", "twin.csv"),
        ("table.csv", "clouds/../clouds/0.csv"),
        ("clouds", home / "table.csv"),
        ("clouds", home / "clouds/3.csv"),
        ("clouds", "run/results.json"),
        ("clouds", "other/samples.csv"),
        ("clouds", "other/fits/fold0-seed0/predictions.csv"),
        ("bad.xyz", "scored.csv"),
    ]:
        assert cli("predict", "run", source, "-o", output).status == 2, output
    assert cli("train", *words_for(home), "out=run/fits/more").status == 2
    assert cli("report", "run", "--force", "-o", "run/fits/page.html").status == 2
    assert contents() | contents(home) == before


@pytest.mark.parametrize("output", ["scored.csv", "run/scored.csv", "clouds/scored.csv"])
def test_predict_replaces_its_earlier_output(cli, output):
    assert cli("predict", "run", "clouds/0.csv", "-o", output).status == 0
    assert cli("predict", "run", "clouds", "-o", output).status == 0
    assert "clouds/19.csv" in Path(output).read_text()


def test_data_draws_over_no_image_of_the_dataset(cli):
    for n in range(12):
        Path("images", "ab"[n % 2]).mkdir(parents=True, exist_ok=True)
        Image.new("L", (8, 8), 20 * n).save(f"images/{'ab'[n % 2]}/{n}.png")
    before = contents("images")
    done = cli("data", "domain=grids", "data=files", "data.path=images", "-o", "images/a/0.png")
    assert "is an input" in done.err and contents("images") == before


@pytest.mark.parametrize("name", ["weights.pt", "test.pt"])
def test_zeroed_bytes_in_a_tensor_are_found(cli, home, name):
    path = Path("run/fits/fold0-seed0", name)
    with zipfile.ZipFile(path) as archive:
        tensor = max((archive.read(n) for n in archive.namelist() if "/data/" in n), key=len)
    path.write_bytes(path.read_bytes().replace(tensor, bytes(len(tensor))))
    if name == "weights.pt":
        done = cli("predict", "run", "clouds")
    else:
        Path("run/results.json").unlink()
        done = cli("train", *words_for(home), "out=run")
    assert done.status and f"{name} is damaged" in done.err


@pytest.mark.parametrize("name", ["fits", "fits/fold0-seed0/weights.pt", "config.yaml"])
def test_a_link_out_of_a_run_needs_trust(cli, name):
    Path("run", name).rename("outside")
    Path("run", name).symlink_to(Path("outside").absolute())
    for words in (["predict", "run", "clouds"], ["audit", "run"], ["report", "run"]):
        done = cli(*words)
        assert done.status == 2 and "is a link" in done.err
    assert cli("predict", "run", "clouds", "--trust").status == 0


def test_a_report_writes_through_no_link(cli):
    Path("outside").mkdir()
    Path("run/report_files").symlink_to(Path("outside").absolute())
    assert "is a link" in cli("report", "run", "--force").err
    assert not contents("outside")


def test_an_audit_reads_only_data_that_the_user_has_named(cli):
    words = ["audit", "run", "--samples=2", "--elements=1", "--group=permutation"]
    assert cli(*words).status == 0
    edit("run/config.yaml", lambda config: config["data"].update(path="table.csv"))
    assert "add --trust" in cli(*words).err
    assert cli(*words, "--trust").status == 0
    assert "add --trust" in cli(*words).err
    edit("run/config.yaml", lambda config: config["data"].update(path=None, folder="../clouds"))
    assert "add --trust" in cli(*words).err


@pytest.mark.parametrize(
    ("file", "change", "message"),
    [
        ("results.json", lambda r: r["fits"][0].update(seed="0/../../../outside"), "damaged"),
        ("data.json", lambda d: d["task"]["spec"].update(_target_="os.getcwd"), "--trust"),
        ("data.json", lambda d: d["space"].update(width=10**8), "does not fit"),
        (
            "config.yaml",
            lambda c: c["model"].update(head=[{"_target_": "linear", "width": 6000}] * 2),
            "larger than its stored weights",
        ),
    ],
)
def test_a_run_chooses_no_path_no_code_and_no_size(cli, file, change, message):
    shutil.copytree("run/fits/fold0-seed0", "outside")
    edit(f"run/{file}", change)
    done = cli("predict", "run", "clouds")
    assert done.status == 2 and message in done.err


def test_other_software_resumes_nothing_but_prints_a_finished_run(cli, home, monkeypatch):
    words = ["train", *words_for(home), "out=run"]
    study = ["tune", *words_for(home), "optim.lr=0.1,0.01", "out=study"]
    assert cli(*study, "trials=1").status == 0
    monkeypatch.setitem(software(), "torch", "99")
    assert "test" in cli(*words).out.lower()
    Path("run/results.json").unlink()
    before = contents()
    for command in (words, [*study, "trials=2"]):
        done = cli(*command)
        assert done.status == 2 and "torch was" in done.err and "is now '99'" in done.err
    assert contents() == before


def test_an_unfinished_run_of_the_first_release_is_refused_and_left_alone(cli):
    shutil.copytree(Path(__file__).with_name("format1") / "runs/sets", "old")
    Path("old/results.json").unlink()
    before = contents("old")
    done = cli("train", "data=shapes", "data.samples=20", *QUICK, "out=old")
    assert done.status == 2 and "another release" in done.err
    assert contents("old") == before


def test_predict_says_which_points_it_dropped(cli):
    Path("holes.xyz").write_text("1 2 3\n2 1 0\n4 4 1\nnan nan nan\n")
    done = cli("predict", "run", "holes.xyz")
    assert "NaN points dropped: 1" in done.err and "dropped" not in done.out


@pytest.mark.skipif(sys.platform != "linux", reason="other systems take only Unicode names")
def test_predict_spells_a_latin_1_file_name(cli):
    name = shutil.copy("clouds/0.csv", os.fsdecode(b"caf\xe9.csv"))
    assert "café.csv" in cli("predict", "run", name).out
