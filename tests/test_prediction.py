import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from own_files import (
    QUICK,
    assay,
    cloud,
    cloud_folders,
    image_folders,
    lines,
    table,
    tu_folder,
    words,
    write,
)
from pandas import DataFrame
from PIL import Image

import gdlbench


@pytest.fixture(scope="module")
def molecule_run(tmp_path_factory):
    home = tmp_path_factory.mktemp("molecules")
    source = words("graphs", assay(home / "assay.csv"), "data.target=active", *QUICK)
    return gdlbench.train(*source, "protocol=kfold", "protocol.folds=2", f"out={home}/run").path


@pytest.fixture
def predict(cli):
    def rows(*arguments):
        done = cli("predict", *arguments)
        assert done.status == 0, done.err
        return table(done.out)

    return rows


def answers(rows):
    return [{k: v for k, v in row.items() if k.startswith("p")} for row in rows]


@pytest.mark.parametrize(("domain", "make"), [("sets", cloud_folders), ("grids", image_folders)])
def test_a_moved_run_without_its_data_repeats_its_test_results(predict, monkeypatch, domain, make):
    monkeypatch.setenv("GDLBENCH_CACHE", "cache")
    source = words(domain, make("d", "{part}/{label}"), *QUICK, "trainer.max_epochs=3")
    results = gdlbench.train(*source, "out=run").results
    shutil.move("run", "moved (1)")
    shutil.move("d/test", "new")
    for folder in ("d", "cache"):
        shutil.rmtree(folder, ignore_errors=True)
    rows = predict("moved (1)", "new")
    hits = [row["prediction"] == Path(row["input"]).parent.name for row in rows]
    assert np.mean(hits) == results["test"]["accuracy"]
    stored = table(Path("moved (1)/fits/fold0-seed0/predictions.csv").read_text())
    ours = [float([*row.values()][2]) for row in rows]
    assert ours == pytest.approx([float(row["p0"]) for row in stored], abs=1e-5)
    assert [predict("moved (1)", row["input"])[0] for row in rows] == rows


def test_a_regression_with_features_repeats_its_test_error(predict):
    rows = [("C" * n + "O", n % 4, n / 3, "test" if n % 5 == 0 else "train") for n in range(1, 21)]
    path = write("t.csv", lines([("smiles", "dose", "y", "set"), *rows]))
    settings = "data.target=y", "data.split=set", "data.features=[dose]", "out=run"
    results = gdlbench.train(*words("graphs", path, *QUICK, *settings)).results
    scored = [row for row in predict("run", path) if row["set"] == "test"]
    errors = [float(row["prediction"]) - float(row["y"]) for row in scored]
    assert np.sqrt(np.mean(np.square(errors))) == pytest.approx(results["test"]["rmse"], rel=1e-4)


def test_each_row_keeps_its_place_its_columns_and_its_reason(cli, molecule_run):
    smiles = ["OCC1CC1", "nonsense", "", " C1CC1CO ", "C", "[Na+].[Cl-]", "[U]", "CC O"]
    write("new.csv", "Batch 2\n" + lines([("Name", "SMILES"), *enumerate(smiles)], ";"))
    done = cli("predict", molecule_run, "new.csv", "--output", "out/scored.csv")
    rows = table(Path("out/scored.csv").read_text())
    assert done.status == 0 and "Scored 5 of 8" in done.out and "line 4" in done.out
    ours = "prediction", "p_active", "p_inactive", "out_of_domain", "error"
    assert list(rows[0]) == ["Name", "SMILES", *ours]
    assert [row["Name"] for row in rows] == list("01234567")
    assert [n for n, row in enumerate(rows) if row["error"]] == [1, 2, 7]
    assert all(bool(row["error"]) != (row["prediction"] in ("active", "inactive")) for row in rows)
    assert answers(rows)[0] == answers(rows)[3]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("bare.csv", "CCO\nCCCl\n"),
        ("bare.smi", "CCO ethanol\nCCCl\n"),
        ("other.csv", "Batch 2,\nid,structure\n1,CCO\n2,CCCl\n"),
        ("scored.csv", "smiles,prediction\nCCO,old\nCCCl,old\n"),
    ],
)
def test_other_forms_of_a_table_get_the_same_answers(predict, molecule_run, name, text):
    expected = predict(molecule_run, write("clean.csv", "smiles\nCCO\nCCCl\n"))
    assert answers(predict(molecule_run, write(name, text))) == answers(expected)


def test_lists_and_dataframes_are_tables(molecule_run):
    frame = DataFrame({"id": ["007", "b", "c"], "structure": ["CCO", None, "CCCl"]}, [5, 3, 9])
    frame.to_csv("new.csv", index=False)
    expected = gdlbench.predict(molecule_run, "new.csv")
    assert expected["error"].notna().tolist() == [False, True, False]
    assert gdlbench.predict(molecule_run, frame).equals(expected.set_axis(frame.index))
    for smiles in frame["structure"], ["CCO", None, "CCCl"]:
        found = gdlbench.predict(molecule_run, smiles)["p_active"]
        np.testing.assert_array_equal(found, expected["p_active"])


def test_an_sdf_gets_the_answers_of_its_smiles(predict, molecule_run):
    from rdkit import Chem

    block = Chem.MolToMolBlock(Chem.MolFromSmiles("CCO"))
    good, bad = predict(molecule_run, write("a.sdf", f"{block}> <lot>\n7\n\n$$$$\n{block[:-30]}"))
    assert (good["input"], good["lot"], bool(bad["error"])) == ("a.sdf: record 1", "7", True)
    assert answers([good]) == answers(predict(molecule_run, write("a.smi", "OCC")))


def test_the_fits_of_a_run_are_averaged(molecule_run):
    model, path = gdlbench.load(molecule_run), write("new.csv", "smiles\nCCO\nc1ccccc1\n")
    first, second = (fit(model.read(path)).softmax(1).detach() for fit in model.fits)
    assert not first.allclose(second)
    frame = gdlbench.predict(molecule_run, path)
    assert frame[["p_active", "p_inactive"]].to_numpy() == pytest.approx(
        ((first + second) / 2).numpy(), abs=1e-6
    )


def test_a_thinned_cloud_gets_one_answer_in_any_order_and_names_stay_text(predict):
    cloud_folders("d", labels=("=1+1", "@b"))
    gdlbench.train(*words("sets", "d", *QUICK, "data.points=16", "data.pool=24", "out=run"))
    points = cloud(5, 500)
    write("=a.csv", lines(points))
    write("b.csv", lines(points[::-1]))
    write("list.csv", "file\nb.csv\nmissing.xyz\n")
    rows = predict("run", "=a.csv", "b.csv", "list.csv")
    assert answers(rows)[0] == answers(rows)[1] == answers(rows)[2]
    assert rows[0]["input"] == "'=a.csv" and rows[0]["prediction"] in ("'=1+1", "'@b")
    assert "no such file" in rows[3]["error"]
    assert gdlbench.predict("run", [Path("b.csv")])["p_@b"][0] == float(rows[1]["p_@b"])


@pytest.mark.parametrize("node_labels", [None, [0, 1, 2] * 10])
def test_unseen_degrees_and_labels_are_scored_with_the_training_classes(predict, node_labels):
    graphs = [(3, [(0, 1), (1, 2), (2, 0)][: 2 + n % 2]) for n in range(2)]
    graphs += [(size, [(0, 1)]) for size in (2, 4, 5, 6, 7)]
    tu_folder("t", graphs, [-1, 1, 1, -1, 1, -1, 1], node_labels)
    gdlbench.train(*words("graphs", "t", *QUICK, "out=run"))
    star = (9, [(0, n) for n in range(1, 9)])
    tu_folder("new", [star, graphs[1]], [1, 1], node_labels and [7] * 9 + [0, 1, 2])
    rows = predict("run", "new")
    assert rows[0]["prediction"] in ("-1", "1") and list(rows[0])[2:4] == ["p_-1", "p_1"]
    assert answers(rows)[1] == answers(predict("run", "t"))[1]


def test_a_graph_too_large_for_a_flat_model_fails_alone(predict):
    gdlbench.train(*words("graphs", assay(), "data.target=active", *QUICK, "model=mlp", "out=run"))
    small, large = predict("run", write("new.csv", f"smiles\nCCO\n{'C' * 40}\n"))
    assert small["prediction"] and "up to 10 points" in large["error"]


def test_the_runs_of_named_datasets_predict_too(predict):
    from sklearn.datasets import load_digits

    gdlbench.train("data=digits", "model=mlp", *QUICK, "out=run")
    stored = table(Path("run/fits/fold0-seed0/predictions.csv").read_text())[:20]
    images = load_digits().images[[int(row["sample"]) for row in stored]]
    np.savez("new.npz", images)
    Image.fromarray((images[0] * 255 / 16).astype(np.uint8)).convert("RGB").save("new.png")
    guesses = [row["prediction"] for row in predict("run", "new.npz", "new.png")]
    assert guesses == [row["prediction"] for row in [*stored, stored[0]]]


def test_wrong_arguments_lose_nothing(cli, molecule_run):
    path = write("new.csv", "smiles\nnonsense\n")
    for arguments, message in [
        ((molecule_run, path, "--output", path), "an input"),
        ((molecule_run, "nowhere.csv"), "no file or folder"),
        ((molecule_run, "CCO"), "put them in a table"),
        ((".", path), "not a run folder"),
        ((molecule_run, path), "Scored 0 of 1"),
    ]:
        done = cli("predict", *arguments)
        assert done.status == 2 and message in done.err
    assert path.read_text() == "smiles\nnonsense\n"


class Marks:
    """Leaves a file behind if it is unpickled."""

    def __reduce__(self):
        return Path.touch, (Path("ran"),)


def test_weights_load_as_tensors_only(cli, molecule_run):
    shutil.copytree(molecule_run, "run")
    torch.save({"weight": Marks()}, "run/fits/fold0-seed0/weights.pt")
    done = cli("predict", "run", assay(), "--trust")
    assert done.status == 2 and "plain tensors" in done.err and not Path("ran").exists()


def test_code_in_a_run_needs_trust(cli, molecule_run, monkeypatch):
    monkeypatch.syspath_prepend("nowhere")  # so that the search path is restored afterwards
    shutil.copytree(molecule_run, "run")
    code = "open('ran', 'w').close()\nfrom gdlbench.blueprint.pointwise import linear\n"
    write("run/code/marking.py", code)
    config = Path("run/config.yaml")
    config.write_text(config.read_text().replace("_target_: linear", "_target_: marking.linear"))
    done = cli("predict", "run", assay())
    assert done.status == 2 and "--trust" in done.err and not Path("ran").exists()
    assert cli("predict", "run", assay(), "--trust").status == 0 and Path("ran").exists()


@pytest.mark.parametrize(
    ("name", "text", "errors"),
    [
        ("a.smi", "C1CC\nCCO\nCCC\n", [True, False, False]),
        ("a.smi", "C1CC\nCCO\n", [True, False]),
        ("a.smi", "C1CC compound 1\nCCO compound 2\nCCC compound 3\n", [True, False, False]),
        ("a.smi", "CCCl\nCCO ethanol\nCCC propane\n", [False] * 3),
        ("a.csv", "C1CC,1\nCCO,2\nCCC,3\n", [True, False, False]),
        ("a.csv", "Molecule\nCCO\nCCC\n", [False] * 2),
        ("a.csv", "Stoff,Menge\nCCO,2\nCCC,3\n", [False] * 2),
    ],
)
def test_a_first_row_is_a_header_only_on_evidence(predict, molecule_run, name, text, errors):
    assert [bool(row["error"]) for row in predict(molecule_run, write(name, text))] == errors


def test_the_same_pixels_get_one_answer_in_any_type_and_company(predict):
    images = np.random.default_rng(0).integers(0, 256, (12, 8, 8), np.uint8)
    np.savez("d.npz", x=images, y=np.arange(12) % 2)
    gdlbench.train(*words("grids", "d.npz", *QUICK, "out=run"))
    one = images[:1]
    forms = one, one.astype(int), one.astype("f4"), one / 255, np.dstack([one[0]] * 3)
    found = []
    for form in (*forms, np.concatenate([one / 255, images[1:]])):
        np.savez("new.npz", x=form)
        found.append([float(row["p_0"]) for row in predict("run", "new.npz")])
    assert [*map(len, found)] == [1] * 5 + [12]
    assert [row[0] for row in found] == pytest.approx([found[0][0]] * 6, abs=1e-6)


def test_predict_imports_only_what_it_uses(molecule_run):
    code = (
        "import sys; from gdlbench.cli.main import main; "
        f"main(['predict', {str(molecule_run)!r}, {str(assay())!r}]); print(*sys.modules)"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    imported = set(done.stdout.splitlines()[-1].split())
    assert "rdkit" in imported
    heavy = "pytorch_lightning torch_geometric hydra wandb matplotlib sklearn scipy.sparse pandas"
    assert not imported & set(heavy.split())
