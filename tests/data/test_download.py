import gzip
import hashlib
import io
import struct
import zipfile
from pathlib import Path

import pytest
from servers import serving

from gdlbench.config.compose import compose

TU = {
    "TOY/TOY_A.txt": "1, 2\n2, 1\n3, 4\n4, 5\n",
    "TOY/TOY_graph_indicator.txt": "1\n1\n2\n2\n2\n",
    "TOY/TOY_graph_labels.txt": "-1\n1\n",
}
TETRAHEDRON = "OFF\n4 4 0\n0 0 0\n1 0 0\n0 1 0\n0 0 1\n3 0 1 2\n3 0 1 3\n3 0 2 3\n3 1 2 3\n"


def zipped(files):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return buffer.getvalue()


GOOD = zipped(TU)
MIRRORS = {
    "missing": (404, b"no"),
    "page": (200, b"<html>Please sign in</html>"),
    "half": (200, GOOD[: len(GOOD) // 2]),
    "cut": (200, GOOD[:100], len(GOOD)),
    "other": (200, zipped({"README": "something else"})),
    "good": (200, GOOD),
}


@pytest.fixture(autouse=True)
def empty_folders(tmp_path, monkeypatch):
    monkeypatch.setenv("GDLBENCH_DATA", str(tmp_path / "data"))
    monkeypatch.setenv("GDLBENCH_CACHE", str(tmp_path / "cache"))


@pytest.fixture
def toy(cli):
    asked = []

    def answer(path, _):
        asked.append(path)
        return MIRRORS[path.split("/")[1]]

    with serving(answer) as address:

        def run(*mirrors):
            listed = ",".join(f"'{address}/{name}'" for name in mirrors)
            return cli("data", "data=tu", "data.name=TOY", f"data.mirrors=[{listed}]")

        run.asked = asked
        yield run


def stored(folder):
    return sorted(
        path.name for path in Path(folder).rglob("*") if path.is_file() and path.suffix == ".zip"
    )


def test_each_bad_mirror_is_passed_over_and_the_good_file_kept(toy):
    assert toy(*MIRRORS).status == 0
    assert Path("data/TOY/TOY.zip").read_bytes() == GOOD
    assert toy(*MIRRORS).status == 0
    assert toy.asked == [f"/{name}/TOY.zip" for name in MIRRORS]


def test_when_all_mirrors_fail_the_error_says_what_to_do_and_nothing_stays(toy, tmp_path):
    done = toy(*list(MIRRORS)[:-1])
    assert done.status == 2
    for words in ("404", "not a whole zip", "broke off", "0 of 3", "data=motifs"):
        assert words in done.err
    assert f"Put TOY.zip in {tmp_path / 'data' / 'TOY'}" in done.err
    assert stored(".") == []


def test_without_a_network_the_error_names_the_offline_dataset(cli):
    done = cli("data", "domain=grids", "data.mirrors=['http://127.0.0.1:9']")
    assert done.status == 2
    assert "t10k-labels-idx1-ubyte.gz" in done.err
    assert "data=digits" in done.err


def test_a_read_only_data_folder_sends_downloads_to_the_cache(toy):
    Path("data").mkdir(0o555)
    assert toy("good").status == 0
    assert (stored("data"), stored("cache")) == ([], ["TOY.zip"])


def test_a_name_cannot_lead_out_of_the_data_folder(cli):
    done = cli("data", "data=mnist", "data.name=../elsewhere", "data.mirrors=[]")
    assert (done.status, "cannot name a dataset" in done.err) == (2, True)
    assert not Path("elsewhere").exists()


def test_our_mnist_checksums_are_torchvisions():
    from torchvision.datasets import MNIST

    listed = {name.removesuffix("-ubyte.gz"): digest for name, digest in MNIST.resources}
    assert compose(["data=mnist"]).data.options["md5"] == listed


def test_a_file_must_match_its_checksum(cli):
    def idx(*shape):
        content = bytes(number % 2 for number in range(shape[0] * (16 if shape[1:] else 1)))
        return gzip.compress(struct.pack(f">2xBB{len(shape)}I", 8, len(shape), *shape) + content)

    kinds = {"images-idx3": idx(6, 4, 4), "labels-idx1": idx(6)}
    files = {f"{part}-{kind}": data for part in ("train", "t10k") for kind, data in kinds.items()}
    sums = [f"data.md5.{name}='{hashlib.md5(data).hexdigest()}'" for name, data in files.items()]
    with serving(lambda path, _: (200, files[path[1:].removesuffix("-ubyte.gz")])) as address:
        words = "data", "data=mnist", f"data.mirrors=['{address}']"
        assert "wrong checksum" in cli(*words).err
        assert cli(*words, *sums).status == 0


def test_modelnet_is_checked_by_its_count_and_read_from_its_archive(cli):
    names = [
        f"ModelNet10/{c}/{part}/{c}_1.off" for c in ("bed", "desk") for part in ("train", "test")
    ]
    archive = zipped(
        dict.fromkeys(names, TETRAHEDRON) | {"__MACOSX/ModelNet10/bed/test/._bed_1.off": ""}
    )
    with serving(lambda *_: (200, archive)) as address:
        words = "data", "data=modelnet10", f"data.mirrors=['{address}']"
        assert "4 of 4899 files" in cli(*words).err
        done = cli(*words, "data.shapes=4")
    assert done.status == 0
    assert "desk" in done.out
