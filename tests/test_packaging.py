import subprocess
import sys
from pathlib import Path

PROJECT = Path(__file__).parents[1]


def test_a_wheel_holds_all_that_the_commands_need(cli_process, tmp_path):
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
    subprocess.run(build, cwd=PROJECT, check=True, capture_output=True)
    (wheel,) = tmp_path.glob("*.whl")
    install = [
        sys.executable,
        "-m",
        "pip",
        "install",
        "--no-deps",
        "--no-index",
        "-t",
        "site",
        wheel,
    ]
    subprocess.run(install, check=True, capture_output=True)

    # A model that only the installed copy has shows that it, not the checkout, is running.
    models = tmp_path / "site" / "gdlbench" / "configs" / "model"
    (models / "gat.yaml").rename(models / "installed.yaml")
    site = {"PYTHONPATH": str(tmp_path / "site")}
    words = "data=motifs data.samples=40 model=installed protocol=holdout trainer.max_epochs=1"
    assert cli_process("train", *words.split(), "logger=none", "out=run", **site).status == 0
    assert cli_process("report", "run", **site).status == 0
