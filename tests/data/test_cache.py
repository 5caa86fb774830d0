import shutil
import site
import struct
import subprocess
import sys
from pathlib import Path

import pytest
from own_files import dataset, image_folders, labels_of, lines, write

from gdlbench.data import cache
from gdlbench.data.sources.archives import unpacked


@pytest.fixture(autouse=True)
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("GDLBENCH_CACHE", str(tmp_path / "cache"))


def test_a_listed_file_that_moves_to_the_test_folder_is_tested():
    files = sorted(image_folders("d", "{part}").rglob("*.png"))
    write("d/t.csv", lines([("file", "y"), *((f.name, "ab"[int(f.stem) % 2]) for f in files)]))
    assert dataset("grids", "d/t.csv", "data.target=y").subsets.count("test") == 4
    shutil.move("d/train/0.png", "d/test")
    assert dataset("grids", "d/t.csv", "data.target=y").subsets.count("test") == 5


def test_the_labels_beside_an_idx_file_are_part_of_the_key():
    path = write("a-images-idx3-ubyte", struct.pack(">2xBB3I", 8, 3, 3, 4, 4) + bytes(range(48)))
    for labels in ([0, 1, 1], [1, 0, 1]):
        write("a-labels-idx1-ubyte", struct.pack(">2xBBI", 8, 1, 3) + bytes(labels))
        assert labels_of(dataset("grids", path)) == [*map(str, labels)]


@pytest.mark.parametrize("edited", ["lab/opener.py", "lab/late.py", "lab_formats/parser.py"])
def test_the_key_covers_each_module_of_a_users_reader(edited, tmp_path, monkeypatch):
    write("lab/opener.py", "import lab_formats.parser\ndef opener():\n    import lab.late\n")
    write("lab/late.py", "")
    write("lab_formats/parser.py", "")
    monkeypatch.syspath_prepend(tmp_path)
    from lab.opener import opener

    before = cache.code_digest(opener)
    write(edited, "# edited")
    after = cache.code_digest(opener)
    for name in ("lab", "lab.opener", "lab_formats", "lab_formats.parser"):
        del sys.modules[name]
    assert before != after


def test_the_key_covers_the_versions_of_libraries(monkeypatch):
    monkeypatch.setattr(site, "getsitepackages", lambda: ["site"])
    write("site/rdkit-2025.3.1.dist-info/METADATA", "")
    before = cache.code_digest(cache.prepare)
    assert cache.code_digest(cache.prepare) == before
    Path("site/rdkit-2025.3.1.dist-info").rename("site/rdkit-2025.9.1.dist-info")
    assert cache.code_digest(cache.prepare) != before


DAMAGE = {
    "cut": lambda whole: whole[: len(whole) // 2],
    "empty": lambda whole: b"",
    "zeroed": lambda whole: whole[: len(whole) // 2] + bytes(64) + whole[len(whole) // 2 + 64 :],
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_entry_is_rebuilt_and_a_whole_one_is_not(damage):
    values = dataset("grids", image_folders("d")).signal.values.clone()
    (entry,) = Path("cache").glob("*.pt")
    made = entry.stat().st_mtime_ns
    dataset("grids", "d")
    assert entry.stat().st_mtime_ns == made
    cache.load.cache_clear()
    entry.write_bytes(DAMAGE[damage](entry.read_bytes()))
    assert dataset("grids", "d").signal.values.equal(values)


KILLED = """
import os, pathlib
from gdlbench.data.sources.archives import unpacked
with unpacked(pathlib.Path("d.zip")):
    os._exit(0)
"""


def test_an_archive_is_unpacked_in_the_cache_and_cleared_even_after_a_kill():
    archive = Path(shutil.make_archive("d", "zip", image_folders("d")))
    subprocess.run([sys.executable, "-c", KILLED], check=True)
    assert len(list(Path("cache").rglob("*.png"))) == 12
    with unpacked(archive) as first, unpacked(archive) as second:
        assert set(filter(Path.is_dir, first.parent.iterdir())) == {first, second}
        assert len(list(Path("cache").rglob("*.png"))) == 24
    assert not list(Path("cache/unpacked").iterdir())
