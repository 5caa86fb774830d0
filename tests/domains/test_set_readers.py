import io
import struct
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from own_files import QUICK, cloud, dataset, lines, table, words, write

from gdlbench.data.sources.listings import read_file
from gdlbench.domains.sets.readers.columns import COLOURS
from gdlbench.domains.sets.readers.reader import FORMATS, CloudReader
from gdlbench.domains.sets.readers.sampling import sample_surface

READER = CloudReader(points=32, pool=64, unit_free=True)
# A pentagon of area 5 at z = 0, a square of area 4 at z = 1 and a triangle of area 1 at z = 2.
FACES = [
    [(0, 0, 0), (2, 0, 0), (2, 2, 0), (1, 3, 0), (0, 2, 0)],
    [(0, 0, 1), (2, 0, 1), (2, 2, 1), (0, 2, 1)],
    [(0, 0, 2), (2, 0, 2), (0, 1, 2)],
]
VERTICES = [corner for face in FACES for corner in face]
INDICES = [[VERTICES.index(corner) for corner in face] for face in FACES]
TRIANGLES = [(f[0], f[n], f[n + 1]) for f in FACES for n in range(1, len(f) - 1)]
BODY = lines(VERTICES, " ") + lines([(len(face), *face) for face in INDICES], " ")
OFF = "OFF\n12 3 0\n" + BODY


def ply(form):
    header = (
        f"ply\nformat {form} 1.0\nelement vertex 12\nproperty float x\nproperty float y\n"
        "property float z\nelement face 3\nproperty list uchar int vertex_indices\nend_header\n"
    )
    if form == "ascii":
        return (header + BODY).encode()
    order = ">" if "big" in form else "<"
    faces = b"".join(struct.pack(f"{order}B{len(f)}i", len(f), *f) for f in INDICES)
    return header.encode() + np.array(VERTICES, f"{order}f4").tobytes() + faces


def pcd(points, promised=None):
    count = promised or len(points)
    return (
        f"VERSION 0.7\nFIELDS x y z\nSIZE 8 8 8\nTYPE F F F\nCOUNT 1 1 1\nWIDTH {count}\n"
        f"HEIGHT 1\nVIEWPOINT 0 0 0 1 0 0 0\nPOINTS {count}\nDATA binary\n"
    ).encode() + points.tobytes()


def npy(array):
    np.save(file := io.BytesIO(), array)
    return file.getvalue()


MESHES = {
    "glued.off": OFF.replace("OFF\n", "OFF"),
    "comments.off": "# made today\n" + OFF.replace("\n", " # so\n\n"),
    "colours.off": "COFF\n12 3 0\n" + BODY.replace("\n", " 9 9 9 255\n"),
    "WINDOWS.OFF": OFF.rstrip().replace("\n", "\r\n"),
    "objects.OBJ": "".join(
        "o part\n"
        + lines([("v", *corner) for corner in face], " ")
        + lines([("f", *(f"{n}//1" for n in range(-len(face), 0)))], " ")
        for face in FACES
    ),
    "mac.off": ("# 5 µm\n" + OFF).replace("\n", "\r").encode("cp1252"),
    "wide.off": OFF.encode("utf-16"),
    "text.ply": ply("ascii"),
    "comment.ply": ply("binary_little_endian").replace(
        b"element vertex",
        b"comment not format ascii or binary_big_endian, end_header\nelement vertex",
    ),
    "little.ply": ply("binary_little_endian"),
    "big.ply": ply("binary_big_endian"),
    "solids.stl": "".join(
        f"solid a\nfacet\nouter loop\n{lines([('vertex', *c) for c in triangle], ' ')}"
        "endloop\nendfacet\nendsolid a\n"
        for triangle in reversed(TRIANGLES)
    ),
    "binary.STL": b"solid".ljust(80)
    + struct.pack("<I", len(TRIANGLES))
    + b"".join(bytes(12) + np.float32(t).tobytes() + bytes(2) for t in TRIANGLES),
}
POINTS = cloud(0, 100)
CLOUDS = {
    "a.csv": lines(POINTS),
    "named.csv": lines(
        [("", "Z", "X (mm)", "Y"), *((n, z, x, y) for n, (x, y, z) in enumerate(POINTS))]
    ),
    "pandas.csv": lines([(0, 1, 2), *POINTS]),
    "german.csv": "Messung\nx;y;z\n" + lines(POINTS, ";").replace(".", ","),
    "counted.xyz": "100\n" + lines(POINTS, "   "),
    "comment.xyz": "# from a.ply at 1 2\n\n" + lines(POINTS, "\t"),
    "spaces.csv": lines(POINTS, " "),
    "commas.txt": lines(POINTS, " ").replace(".", ","),
    "padded.txt": lines(POINTS, ", "),
    "tagged.tsv": lines([(*point, f"scan {n}") for n, point in enumerate(POINTS)], "\t"),
    "old.pcd": "VERSION .5\nFIELDS x y z\nSIZE 8 8 8\nTYPE F F F\nWIDTH 100\nPOINTS 100\n"
    + "DATA ascii\n"
    + lines(POINTS, "\t").replace("\n", " \r\n"),
    "a.npy": npy(POINTS),
    "a.pcd": pcd(POINTS),
}


def read(name, content):
    return read_file(READER, write(name, content))


@pytest.mark.parametrize("name", MESHES)
def test_each_spelling_of_a_mesh_gives_the_same_points(name):
    assert np.array_equal(read(name, MESHES[name]).values, read("clean.off", OFF).values)


def test_all_of_the_surface_is_sampled_by_area():
    shape = FORMATS[".off"](write("a.off", OFF))
    points = sample_surface(shape.points, shape.triangles, 20_000)
    shares = np.bincount(points[:, 2].round().astype(int)) / len(points)
    assert shares == pytest.approx([0.5, 0.4, 0.1], abs=0.015)
    assert (points[:, 1] > 2).mean() == pytest.approx(0.1, abs=0.015)  # the pentagon's gable


@pytest.mark.parametrize("name", CLOUDS)
def test_each_spelling_of_a_cloud_gives_the_same_points(name):
    expected = read("clean.xyz", lines(POINTS, " "))
    assert np.array_equal(read(name, CLOUDS[name]).values, expected.values)


def test_thinning_ignores_the_order_of_rows_and_favours_no_part_of_the_file():
    points = np.column_stack([cloud(1, 3000).round(), np.arange(3000) + 0.5])  # shared places
    kept = read("a.npy", npy(points)).values
    shuffled = np.random.default_rng(0).permutation(points)
    assert np.array_equal(read("b.npy", npy(shuffled)).values, kept)
    assert np.histogram(kept[:, 3], 4, (0, 3000))[0].min() >= 6


def test_survey_coordinates_are_centred_before_they_lose_precision():
    near, far = (read("a.xyz", lines(POINTS[:30] / 100 + s, " ")) for s in (0, 5_000_000))
    assert np.sort(far.values, 0) == pytest.approx(np.sort(near.values, 0), abs=1e-6)


def test_nan_points_are_dropped_and_counted():
    write("d/a/0.xyz", lines(POINTS[:50], " ") + "nan nan nan\n" * 3 + lines(POINTS[50:], " "))
    write("d/b/0.csv", lines(POINTS))
    data = dataset("sets", "d")
    assert data.signal.values[0].equal(data.signal.values[1])
    assert data.warnings["NaN points dropped"] == "3, from 1 files"


def test_clouds_of_any_length_share_the_columns_that_all_have_and_keep_their_size():
    write("d/a/0.csv", lines([("x", "y", "z", "heat", "r"), *cloud(0, 9, 5)]))
    write("d/b/0.csv", lines([("heat", "x", "y", "z"), *cloud(0, 9, 5)[:, [3, 0, 1, 2]] * 1e6]))
    write("d/b/1.csv", lines([("x", "y", "z", "heat"), *cloud(0, 40, 4)]))
    data = dataset("sets", "d", "data.log_size=true")
    assert data.notes["features"] == "x, y, z, heat, log size" and data.measured == [3, 4]
    assert data.warnings["not used"].startswith("r (")
    assert data.signal.present.sum(1).tolist() == [9, 9, 40]
    small, large, _ = data.signal.values[:, :9].sort(1).values.numpy()
    assert large[:, :3] == pytest.approx(small[:, :3], abs=1e-6)
    assert large[:, 4] - small[:, 4] == pytest.approx(np.log(1e6), abs=1e-3)


BROKEN = {
    "empty.stl": ("", "empty"),
    "line.off": ("OFF\n3 1 0\n0 0 0\n1 1 1\n2 2 2\n3 0 1 2\n", "no area"),
    "cut.off": (OFF[:-12], "cut short"),
    "boast.off": ("OFF\n999999999999 1 0\n0 0 0\n", "cut short"),
    "stray.off": (OFF.replace("3 9 10 11", "3 9 10 -1"), "beyond"),
    "cut.obj": (MESHES["objects.OBJ"][:-7], "cut short"),
    "cut.ply": (MESHES["little.ply"][:-3], "cut short"),
    "cut_text.ply": (MESHES["text.ply"][:-10], "cut short"),
    "boast.ply": (MESHES["big.ply"].replace(b"face 3", b"face 99999999999"), "cut short"),
    "wide.ply": (MESHES["text.ply"].replace(b"face 3", b"face 0"), "more rows or columns"),
    "undeclared.ply": (
        ply("ascii").replace(b"face 3", b"face 0").replace(BODY.encode(), b"1 2 3 9\n" * 12),
        "more rows or columns",
    ),
    "long.ply": (MESHES["big.ply"].replace(b"face 3", b"face 2"), "more rows or columns"),
    "twice.ply": (MESHES["big.ply"].replace(b"float z", b"float y"), "repeated line"),
    "long.stl": (MESHES["binary.STL"] + MESHES["binary.STL"][-50:], "more than the 6"),
    "units.csv": ("x,y,z\n1,2,3 mm\n4,5,6 mm\n", "line 2: '3 mm'"),
    "twice.csv": ("x,y,z,z\n1,2,3,4\n", "two columns are named 'z'"),
    "doubt.csv": ("1.500;2.250;3\n4.125;5;6\n", "could be 1.5 or 1500"),
    "cut.stl": (MESHES["binary.STL"][:-50], "cut short"),
    "cut_text.stl": (MESHES["solids.stl"][:-11], "cut short"),
    "cut.pcd": (pcd(POINTS)[:-24], "promises"),
    "boast.pcd": (pcd(POINTS, 10**12), "limit"),
    "cut.npy": (npy(POINTS)[:-24], "file size"),
    "pickle.npy": (npy(np.array([[None] * 3])), "Python objects"),
    "cut.xyz": ("1 2 3\n4 5 6\n7 8", "line 3: 2 cells"),
    "counted.xyz": ("3\n1 2 3\n4 5 6\n", "cut short"),
    "word.xyz": ("1 2 3\n4 oops 6\n", "line 2"),
    "first.xyz": ("1 oops 3\n4 5 6\n7 8 9\n", "line 1"),
    "error.csv": ("x,y,z\n#DIV/0!,1,2\n4,5,6\n", "line 2: '#DIV/0!'"),
    "nan.xyz": ("nan nan nan\n", "no finite points"),
}


@pytest.mark.parametrize("name", BROKEN)
def test_a_broken_file_is_refused_whole(name):
    content, why = BROKEN[name]
    with pytest.raises(ValueError, match=why):
        read(name, content)


def test_real_meshes_load_with_the_area_that_trimesh_finds(real_data):
    import trimesh

    files = [file for file in real_data("meshes").iterdir() if file.suffix != ".md"]
    assert len(files) == 14
    for file in files:
        assert np.isfinite(read_file(READER, file).values).all()
        shape = FORMATS[file.suffix.lower()](file)
        if shape.triangles is not None:
            ours = trimesh.Trimesh(shape.points, shape.triangles).area
            assert ours == pytest.approx(trimesh.load_mesh(file, skip_materials=True).area), file


@pytest.mark.parametrize(
    ("header", "unused"),
    [
        ("id,pos_x,pos_y,pos_z", "id"),
        ("point_id,x,y,z", "point_id"),
        ("Nr,X_mm,Y_mm,Z_mm", "nr"),
        ("id,east,north,up", "id"),
        ("", "column 1"),
    ],
)
def test_a_column_that_numbers_the_rows_is_neither_an_axis_nor_a_feature(header, unused):
    numbered = read("a.csv", f"{header}\n" + lines((n, *p) for n, p in enumerate(POINTS)))
    assert np.array_equal(numbered.values, read("b.csv", lines(POINTS)).values)
    assert numbered.unused == (unused,)


@pytest.mark.parametrize("name", ["label", "Class", "class_id", "target"])
def test_the_answer_is_never_a_feature(name):
    for label in (0, 1):
        write(f"d/{label}/a.csv", lines([(*"xyz", name), *((*p, label) for p in cloud(label))]))
    data = dataset("sets", "d", "data.log_size=false")
    assert data.notes["features"] == "x, y, z"
    assert data.warnings["columns dropped"].startswith(name.lower())


def test_extra_columns_are_matched_by_place_only_without_names():
    def headed(header):
        return read("a.csv", f"{header}\n" + lines(cloud(0, 9, 6)))

    normals, colours = headed("x,y,z,nx,ny,nz"), headed("x,y,z,red,green,blue")
    reader = READER.fitted([normals])
    for header in ("", "pos_x,pos_y,pos_z,normal_x,normal_y,normal_z"):
        assert np.array_equal(reader.conform(headed(header)), reader.conform(normals))
    with pytest.raises(ValueError, match=r"lacks .* nx, ny, nz"):
        reader.conform(colours)
    assert READER.fitted([normals, colours]).channels == []
    with pytest.raises(ValueError, match="a_x and b_x could each be x"):
        headed("a_x,a_y,a_z,b_x,b_y,b_z")


def area(name, content):
    shape = FORMATS[name[-4:]](write(name, content))
    first, second, third = shape.points[shape.triangles.T]
    return np.linalg.norm(np.cross(second - first, third - first), axis=1).sum() / 2


@pytest.mark.parametrize("start", range(8))
def test_a_concave_face_is_covered_exactly(start):
    outline = [(0, 0), (10, 0), (10, 10), (9, 10), (9, 1), (1, 1), (1, 10), (0, 10)]
    vertices = lines([("v", 0.6 * x, y, 0.8 * x) for x, y in outline], " ")
    face = lines([("f", *np.roll(range(1, 9), start))], " ")
    assert area("u.obj", vertices + face) == pytest.approx(100 - 8 * 9)


def test_triangle_strips_are_faces():
    header = ply("ascii").decode().replace("face 3", "tristrips 1").removesuffix(BODY)
    strips = "14 0 1 4 2 3 -1 5 6 8 7 -1 9 10 11"
    assert area("a.ply", header + lines(VERTICES, " ") + strips) == pytest.approx(5 + 4 + 1)


def test_compressed_pcd_reads_like_the_plain_one():
    from pypcd4 import Encoding, PointCloud

    points = np.tile(POINTS.round(), (9, 1))
    PointCloud.from_xyz_points(points).save("a.pcd", Encoding.BINARY_COMPRESSED)
    assert np.array_equal(
        read_file(READER, Path("a.pcd")).values, read("b.pcd", pcd(points)).values
    )


def test_a_cloud_has_its_numbers_read_as_any_table():
    shape = FORMATS[".csv"](write("a.csv", "x;y;z\n-610,94;-1.500,00;92,88\n1.475;2;3,5\n"))
    assert shape.points.tolist() == [[-610.94, -1500, 92.88], [1475, 2, 3.5]]
    bare = FORMATS[".csv"](write("b.csv", "-1,5;-2.500,00;3,25\n4,5;1.000,50;6,75\n"))
    assert bare.points.tolist() == [[-1.5, -2500, 3.25], [4.5, 1000.5, 6.75]]


def saved(form, vertices, triangles):
    """As programs save a shape: binary in float32, and text with six digits."""
    text = [[f"{value:.6g}" for value in vertex] for vertex in vertices]
    counts = len(vertices), len(triangles)
    faces = np.insert(triangles, 0, 3, axis=1)
    if form == "xyz":
        return lines(text, " ")
    if form == "off":
        return lines([["OFF"], [*counts, 0], *text, *faces], " ")
    if form == "obj":
        return lines([*(("v", *row) for row in text), *(("f", *t) for t in triangles + 1)], " ")
    if form == "stl":
        rows = (bytes(12) + np.float32(vertices[t]).tobytes() + bytes(2) for t in triangles)
        return bytes(80) + struct.pack("<I", counts[1]) + b"".join(rows)
    header = ply("binary_little_endian").partition(b"end_header")[0].replace(b"uchar", b"int")
    header = header.replace(b"vertex 12", b"vertex %d").replace(b"face 3", b"face %d") % counts
    return header + b"end_header\n" + np.float32(vertices).tobytes() + np.int32(faces).tobytes()


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize(
    ("faces", "forms"), [(200, ["off", "obj", "stl", "ply"]), (0, ["xyz", "obj", "ply"])]
)
def test_one_shape_gives_the_same_points_in_any_place_units_order_and_format(seed, faces, forms):
    random = np.random.default_rng(seed)
    # Odd seeds have round coordinates, with all the ties of a made thing.
    vertices = random.integers(0, 9, (300, 3)) if seed % 2 else random.normal(size=(300, 3))
    triangles = random.integers(0, 250, (faces, 3))
    expected = read("a.off", saved("off", vertices, triangles)).values
    for form in forms:
        order = random.permutation(len(vertices))
        other = (vertices[order] + random.normal(0, 5, 3)) * random.choice([1e-3, 25.4, 1e3])
        listed = random.permuted(random.permutation(order.argsort()[triangles]), axis=1)
        found = read(f"b.{form}", saved(form, other, listed)).values
        assert found == pytest.approx(expected, abs=1e-4), form


def test_size_is_for_numbers_and_other_units_are_then_an_error():
    metres, millimetres = (read("a.npy", npy(POINTS * factor)) for factor in (1, 1000))
    auto = CloudReader(points=32, pool=64, log_size="auto")
    classes, numbers = (
        auto.for_task(SimpleNamespace(depends_on_size=size)).fitted([metres])
        for size in (False, True)
    )
    assert classes.conform(millimetres) == pytest.approx(classes.conform(metres), abs=1e-6)
    assert numbers.conform(read("a.npy", npy(POINTS * 2))).shape == (64, 4)
    with pytest.raises(ValueError, match="other units"):
        numbers.conform(millimetres)


def test_colours_have_one_scale_and_other_columns_on_another_are_an_error():
    def coloured(colours, header="x,y,z,r,g,b"):
        return read("a.csv", f"{header}\n" + lines(np.hstack([POINTS, colours])))

    colours = np.random.default_rng(0).integers(0, 256, (100, 3))
    reader = READER.fitted([coloured(colours)])
    for factor in (1 / 255, 257):
        found = reader.conform(coloured(colours * factor))
        assert found == pytest.approx(reader.conform(coloured(colours)), abs=1e-4)
    with pytest.raises(ValueError, match=r"largest red .* other units"):
        reader.conform(coloured(colours / 255, header=""))
    properties = lines([("property uchar", name) for name in ("x", "y", "z", *COLOURS)], " ")
    dark = f"ply\nformat ascii 1.0\nelement vertex 1\n{properties}end_header\n1 2 3 1 0 1"
    assert reader.conform(read("dark.ply", dark))[0, 3:].tolist() == [1, 0, 1]


def test_a_depth_cameras_zeros_are_dropped_and_counted_but_a_point_at_the_origin_stays():
    write("d/a/0.xyz", lines(POINTS, " ") + "0 0 0\n" * 40)
    write("d/b/0.xyz", lines(POINTS, " "))
    write("d/b/1.xyz", lines(POINTS[:9], " ") + "0 0 0\n")
    data = dataset("sets", "d")
    assert data.signal.values[0].equal(data.signal.values[1])
    assert data.signal.present.sum(1).tolist() == [100, 100, 10]
    assert data.warnings["points at (0, 0, 0) dropped"] == "40, from 1 files"


@pytest.mark.parametrize("odd", ["train", "test"])
def test_one_file_that_lacks_a_column_is_skipped_and_the_column_stays(odd):
    for n in range(24):
        rows = [("x", "y", "z", "heat"), *cloud(n, 9, 4)]
        write(f"d/{'train' if n < 20 else 'test'}/{'ab'[n % 2]}/{n}.csv", lines(rows))
    write(f"d/{odd}/a/0dd.csv", lines([("x", "y", "z"), *POINTS]))
    data = dataset("sets", "d")
    assert data.notes["features"].startswith("x, y, z, heat")
    assert data.skipped == {f"{odd}/a/0dd.csv": "it lacks what the training clouds had: heat"}


def test_a_text_file_is_a_cloud_if_it_holds_numbers(cli):
    for n in range(12):
        write(f"d/{'ab'[n % 2]}/{n}.txt", lines(cloud(n)))
    write("d/a/notes.txt", "Scanned on 3 March\nby the night shift\n")
    data = dataset("sets", "d")
    assert (len(data), data.warnings) == (12, {"files ignored": "1 .txt"})
    assert cli("train", *words("sets", "d", *QUICK, "out=run")).status == 0
    rows = table(cli("predict", "run", "d/a/0.txt", "d/a/notes.txt").out)
    assert [bool(row["prediction"]) for row in rows] == [True, False]
