import gc
import os
import sys
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from pathlib import Path

import pytest

REAL_DATA = Path(os.environ.get("GDLBENCH_DATA") or "no real data").absolute()
os.environ["OMP_NUM_THREADS"] = "1"  # tests run side by side
os.environ["OMP_WAIT_POLICY"] = "passive"  # so a test that asks for more must not spin on them


def pytest_configure(config):
    """Many tests expect the same weights twice, and a GPU sums in no fixed order."""
    if config.getoption("markexpr") != "gpu":
        os.environ["CUDA_VISIBLE_DEVICES"] = "-1"


def pytest_collection_finish():
    """The libraries' million objects live on, so no search for garbage need visit them."""
    gc.freeze()


def pytest_runtest_setup(item):
    if item.get_closest_marker("gpu") and not import_module("torch").cuda.is_available():
        if item.config.getoption("markexpr") == "gpu":
            pytest.fail("`make test-gpu` needs a GPU, and torch finds none", pytrace=False)
        pytest.skip("needs CUDA, and `make test-gpu`")


@pytest.fixture(scope="session", autouse=True)
def isolated(tmp_path_factory):
    """No test sees the user's datasets, cache or W&B account, or can reach W&B's server."""
    home = tmp_path_factory.mktemp("home")
    for name in [name for name in os.environ if name.startswith("WANDB_")]:
        del os.environ[name]
    os.environ.update(
        GDLBENCH_DATA=str(home / "data"),
        GDLBENCH_CACHE=str(home / "cache"),
        NETRC=str(home / "netrc"),
        WANDB_CONFIG_DIR=str(home / "wandb"),
        WANDB_CACHE_DIR=str(home / "wandb"),
        WANDB_DATA_DIR=str(home / "wandb"),
        WANDB_BASE_URL="http://127.0.0.1:9",
        WANDB_ERROR_REPORTING="false",
    )


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def seeded():
    import_module("torch").manual_seed(0)


@pytest.fixture
def real_data(monkeypatch):
    """`real_data("MUTAG")` gives that folder of $GDLBENCH_DATA, or skips the test."""

    def find(name):
        if not (REAL_DATA / name).exists():
            pytest.skip(f"$GDLBENCH_DATA does not hold {name}")
        monkeypatch.setenv("GDLBENCH_DATA", str(REAL_DATA))
        return REAL_DATA / name

    return find


@pytest.fixture
def no_report(monkeypatch):
    """A study's report takes longer than a test's fits."""
    monkeypatch.setattr("gdlbench.studying.publish", lambda *_: [])


@dataclass
class Outcome:
    status: int
    out: str
    err: str


@pytest.fixture
def cli(capsys):
    """The real command line, within this process so that torch is imported once."""
    from gdlbench.cli.main import main

    def run(*words):
        capsys.readouterr()
        status = main([str(word) for word in words])
        return Outcome(status, *capsys.readouterr())

    return run


class Python:
    """Runs `python -m …` or `python -c …` as a process of its own, with more in its environment."""

    def __init__(self, server, folder):
        self.server, self.files = server, (folder / "out", folder / "err")

    def __call__(self, *arguments, meanwhile=lambda pid: None, **environment):
        pid = self.server.start([*map(str, arguments)], os.environ | environment, *self.files)
        try:
            meanwhile(pid)
        finally:
            status = self.server.wait()
        return Outcome(status, *(file.read_text("utf-8") for file in self.files))


@pytest.fixture(scope="session")
def python(isolated, tmp_path_factory):
    """Its processes may find torch and Lightning imported already."""
    import warm

    server = warm.Server() if sys.platform == "linux" else warm.ColdServer()
    yield Python(server, tmp_path_factory.mktemp("python"))
    server.stop()


@pytest.fixture
def cli_process(python):
    """The real command line, as a process of its own."""
    return partial(python, "-m", "gdlbench")


@pytest.fixture
def cli_cold(tmp_path_factory):
    """As `cli_process`, for a test of what happens while the libraries are imported."""
    import warm

    return partial(Python(warm.ColdServer(), tmp_path_factory.mktemp("cold")), "-m", "gdlbench")
