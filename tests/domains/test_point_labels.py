"""Clouds with a target at each point."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
from own_files import QUICK, cloud, dataset, lines, table, words, write
from samples import random_clouds, tied_clouds

import gdlbench
from gdlbench.blueprint import Field
from gdlbench.domains import sets
from gdlbench.domains.sets.layers.descriptors import ShapeDescriptors
from gdlbench.domains.sets.readers.ply import read_ply
from gdlbench.domains.sets.readers.writing import as_text
from gdlbench.errors import InputError

SMALL = "data.points=32", "data.pool=64", "model.width=16", "model.neighbours=4"


def halves(seed, count=50):
    """Two blobs, far from the origin, and which of them each point is in."""
    points, is_top = cloud(seed, count), np.arange(count) % 2 == 0
    points[:, 2] += 12 * is_top
    return points.round(4) + 1000, np.where(is_top, "top", "base")


def csv_of(points, **columns):
    return lines([[*"xyz", *columns], *zip(*points.T, *columns.values(), strict=True)])


def folder(count=10):
    for number in range(count):
        points, parts = halves(number, 20 + 10 * number)
        write(f"clouds/{number}.csv", csv_of(points, part=parts, height=points[:, 2] - 1000))
    return words("sets", "clouds", "data.extras=false", *QUICK, *SMALL)


def ply_of(points, labels):
    header = [
        *("ply", "format ascii 1.0", f"element vertex {len(points)}"),
        *(f"property double {axis}" for axis in "xyz"),
        *("property uchar label", "element face 1", "property list uchar int vertex_indices"),
    ]
    body = lines(zip(*points.T, labels, strict=True), " ")
    return "\n".join([*header, "end_header", f"{body}3 0 1 2\n"])


@pytest.mark.parametrize(
    ("suffix", "target", "make"),
    [
        ("csv", "Label", lambda points, labels: csv_of(points, Label=labels)),
        ("xyz", "4", lambda points, labels: lines(zip(*points.T, labels, strict=True), " ")),
        ("ply", "label", ply_of),
    ],
)
def test_a_label_stays_with_its_point_and_is_no_input(suffix, target, make):
    for number in range(3):
        points, parts = halves(number)
        write(f"d/{number}.{suffix}", make(points, np.where(parts == "top", 7, 3)))
    data = dataset("sets", "d", f"data.target={target}")
    assert (data.task.labels, data.space.width) == (["3", "7"], 3)
    assert torch.equal(data.targets()[:, 0] == 1, data.signal.values[..., 2].flatten() > 0)


@pytest.mark.parametrize(
    ("labels", "task", "classes", "blanks"),
    [
        ([-1, 0, 1], "auto", ["0", "1"], 30),
        ([-1, 1], "auto", ["-1", "1"], 0),
        ([-2, -1, 0], "auto", ["-1", "-2", "0"], 0),
        ([-1, 0, 1], "regression", [], 0),
    ],
)
def test_minus_one_is_no_label_where_the_others_count_from_zero(labels, task, classes, blanks):
    for number in range(3):
        write(f"d/{number}.csv", csv_of(halves(number, 30)[0], part=(labels * 15)[:30]))
    write("d/bare.csv", csv_of(halves(3, 30)[0], part=[-1] * 30))
    data = dataset("sets", "d", "data.target=part", f"data.task={task}")
    assert (sorted(data.task.labels or []), data.targets().isnan().sum()) == (classes, blanks)
    assert ("-1 in part" in data.warnings) == ("bare.csv" in data.skipped) == bool(blanks)


def test_blank_labels_are_not_scored_and_a_cloud_without_the_column_is_named():
    folder(3)
    points, parts = halves(0, 20)
    write("clouds/0.csv", csv_of(points, part=[""] * 5 + [*parts[5:]]))
    data = dataset("sets", "clouds", "data.target=part", "data.extras=false")
    assert data.task.counts(data.targets()).sum() == 15 + 30 + 40
    write("clouds/1.csv", csv_of(points, kind=parts))
    with pytest.raises(InputError, match=r"1\.csv: it has no column part, only x, y, z, kind"):
        dataset("sets", "clouds", "data.target=part")


def test_many_whole_numbers_are_classes_if_their_name_says_so():
    for number in range(3):
        codes = np.arange(64) % 16
        write(f"d/{number}.csv", csv_of(cloud(number, 64), scalar_Label=codes, ring=codes))
    assert len(dataset("sets", "d", "data.target=scalar_Label").task.labels) == 16
    with pytest.raises(InputError, match="could be classes or amounts"):
        dataset("sets", "d", "data.target=ring")


@pytest.mark.parametrize("seed", range(5))
def test_pieces_cover_each_point_once(seed):
    torch.manual_seed(seed)
    present = torch.arange(24) < torch.randint(1, 25, (4, 1))
    numbers = torch.arange(96.0).view(4, 24, 1).where(present[..., None], torch.nan)
    signal = replace(random_clouds(), present=present, shown=7, covered=True)
    batches = signal.with_fields(own=Field(numbers, "point", is_target=True)).covering(
        torch.arange(4)
    )
    met = torch.cat([batch.fields["own"].values.flatten() for batch in batches])
    assert torch.equal(met[~met.isnan()].sort().values, numbers[present].flatten())


@pytest.mark.parametrize("group", ["rotation", "reflection", "translation"])
@pytest.mark.parametrize("make", [random_clouds, tied_clouds])
def test_no_motion_changes_the_shape_descriptors(make, group):
    torch.manual_seed(0)
    signal = make().cast(torch.float64)
    layer = ShapeDescriptors(signal.space, [0.5, 2])
    plain, moved = (layer(s).values[..., 4:] for s in (signal, sets.DOMAIN.groups[group](signal)))
    torch.testing.assert_close(plain, moved, rtol=1e-8, atol=1e-8)
    assert make is tied_clouds or (plain.std(1) > 0).all()


def test_predict_labels_each_point_of_a_file_in_its_order(cli):
    run = gdlbench.train(
        *folder(), "data.target=part", "trainer.max_epochs=60", "model.radii=[]", "out=run"
    )
    assert run.results["test"]["accuracy"] > 0.98
    assert run.results["symmetry"]["permutation"]["holds"]

    points, parts = halves(77, 1001)  # far more than a model sees, or training stored
    points[5] = np.nan
    expected = [*parts[:5], "", *parts[6:]]
    path = write("new/scan.csv", csv_of(points, note=["=1+1"] * 1001))
    rows = table(cli("predict", "run", path).out)
    assert [row["prediction"] for row in rows] == expected
    assert [float(row["x"]) for row in rows[6:]] == points[6:, 0].tolist()

    assert cli("predict", "run", "new", "-o", "found").status == 0
    rows = table(Path("found/scan.csv").read_text("utf-8"))
    assert [row["prediction"] for row in rows] == expected
    assert ([*rows[0]][:4], rows[0]["note"]) == ([*"xyz", "note"], "'=1+1")

    mesh = write("mesh.ply", ply_of(points[6:], [1] * 995))
    assert cli("predict", "run", mesh, "-o", "labelled.ply").status == 0
    written = read_ply(Path("labelled.ply"))
    assert written.triangles.tolist() == [[0, 1, 2]]
    assert written.columns["prediction"].tolist() == (parts[6:] == "top").tolist()
    np.testing.assert_array_equal(written.points, points[6:])

    assert [cli(command, "run").status for command in ("audit", "report")] == [0, 0]
    assert Path("run/report_files/clouds-part-net-examples.png").exists()


def test_a_number_for_each_point(cli):
    run = gdlbench.train(
        *folder(), "data.target=height", "trainer.max_epochs=60", "model.radii=[]", "out=run"
    )
    points, _ = halves(77, 200)
    rows = gdlbench.predict(run, write("new.csv", csv_of(points)))
    assert np.corrcoef(rows["prediction"], points[:, 2])[0, 1] > 0.95
    assert cli("report", "run").status == 0
    assert Path("run/report_files/clouds-part-net-examples.png").exists()


def test_three_columns_are_a_vector_that_turns_with_the_cloud():
    for number in range(10):
        points = cloud(number, 40)
        points /= np.linalg.norm(points, axis=1, keepdims=True)
        write(
            f"d/{number}.csv",
            csv_of(points, **dict(zip(["nx", "ny", "nz"], points.T, strict=True))),
        )
    asked = "data.target=nx,ny,nz", "model=vector_field", "data.points=32", "trainer.max_epochs=10"
    run = gdlbench.train(*words("sets", "d", *QUICK, *asked))
    assert run.results["symmetry"]["rotation"]["holds"]
    rows = gdlbench.predict(run, "d/9.csv")
    assert (rows.filter(like="prediction_").to_numpy() * points).sum(1).min() > 0


def test_a_colour_for_each_class_is_no_input():
    for number in range(3):
        points, parts = cloud(number, 30), np.arange(30) % 3
        write(
            f"d/{number}.csv", csv_of(points, part=parts, shade=parts // 2, heat=points[:, 0] ** 2)
        )
    data = dataset("sets", "d", "data.target=part")
    assert (data.notes["features"], data.warnings["left out"][:6]) == ("x, y, z, heat", "shade ")


@pytest.mark.parametrize("delimiter", [",", "\t", " "])
def test_no_cell_of_a_written_cloud_is_a_formula(delimiter):
    columns = {"x": np.array([-1.5]), "=a": np.array([-2]), "prediction": np.array(["=1+1"])}
    cells = as_text(columns, delimiter, {}).decode().replace(delimiter, " ").split()
    assert cells == ["x", "'=a", "prediction", "-1.5", "-2", "'=1+1"]


def test_a_written_cloud_has_the_names_of_its_file(cli):
    gdlbench.train(
        *folder(), "data.target=part", "model.radii=[]", "trainer.max_epochs=1", "out=run"
    )
    names = ["X (mm)", "Y (mm)", "Z (mm)", "Note"]
    write("new/scan.csv", lines([names, *([*point, "seen"] for point in cloud(0))]))

    def written(source, output):
        assert cli("predict", "run", source, "-o", output).status == 0

    written("new", "found")
    assert [*table(Path("found/scan.csv").read_text("utf-8"))[0]][:5] == [*names, "prediction"]
    written("new/scan.csv", "scan.xyz")
    assert Path("scan.xyz").read_text("utf-8").startswith("X(mm) Y(mm) Z(mm) Note prediction")
    written("scan.xyz", "once.ply")
    written("once.ply", "twice.ply")
    assert b"property int Note\n" in Path("once.ply").read_bytes()
    assert b" Note\n" in Path("twice.ply").read_bytes()
