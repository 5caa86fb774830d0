"""The real W&B client, whose run files are read back."""

import csv
import json
import struct
import threading
from pathlib import Path

import pytest
from servers import serving
from wandb.proto.wandb_internal_pb2 import Record

from gdlbench.execution.loggers import CsvTracker

TINY = ["data=motifs", "data.samples=40", "protocol=holdout", "trainer.max_epochs=3"]
BLOCK, HEADER = 32768, 7  # a run file is a LevelDB log, after a header of its own
PROJECT = {"name": "gdlbench", "entity": {"name": "team"}}
ANSWERS = {
    "upsertBucket": {
        "bucket": {"id": "1", "name": "run", "displayName": "run", "project": PROJECT}
    },
    "serverInfo": {"features": []},
    "createRunFiles": {"runID": "1", "uploadHeaders": [], "files": []},
}
WELCOME = 200, json.dumps({"data": ANSWERS}).encode()


def records(folder):
    (path,) = Path(folder).glob("wandb/*run-*/*.wandb")
    data, at, pending, found = path.read_bytes(), HEADER, b"", []
    while at + HEADER <= len(data):
        if BLOCK - at % BLOCK < HEADER:
            at += BLOCK - at % BLOCK
            continue
        length, kind = struct.unpack_from("<4xHB", data, at)
        pending += data[at + HEADER : at + HEADER + length]
        at += HEADER + length
        if kind in (1, 4):  # a whole record, or the last piece of one
            found.append(Record.FromString(pending))
            pending = b""
    return found


def of_kind(folder, kind):
    return [getattr(record, kind) for record in records(folder) if record.HasField(kind)]


def values(items):
    return {item.key or ".".join(item.nested_key): json.loads(item.value_json) for item in items}


def test_not_logged_in_it_sends_nothing_but_records_the_run_and_says_how_to_sync(cli_cold):
    words, asked = ("train", *TINY, "out=run", "logger.project=mine", "logger.tags=[b]"), []
    with serving(lambda path, _: (asked.append(path), (200, b"{}"))[-1]) as address:
        done = cli_cold(*words, WANDB_BASE_URL=address, WANDB_PROJECT="other", WANDB_TAGS="a")
    assert (done.status, asked) == (0, [])
    assert all(line.startswith("Preparing") for line in done.err.splitlines())  # no library noise
    assert Path(done.out.split("wandb sync ")[1].split()[0]).is_dir()

    (run,) = of_kind("run", "run")
    assert (run.project, list(run.tags), run.host) == ("mine", ["a", "b"], "gdlbench")
    assert not run.git.remote_url
    assert values(run.config.update)["optim"]["lr"] == 0.01
    history = [values(row.item) for row in of_kind("run", "history")]
    with Path("run/fits/fold0-seed0/curve.csv").open() as file:
        losses = [float(row["validation_loss"]) for row in csv.DictReader(file)]
    assert [row["validation_loss"] for row in history] == pytest.approx(losses)
    assert [row["epoch"] for row in history] == [1, 2, 3]
    summary = values(item for part in of_kind("run", "summary") for item in part.update)
    assert summary["test"] == json.loads(Path("run/results.json").read_bytes())["test"]
    assert [ended.exit_code for ended in of_kind("run", "exit")] == [0]
    assert not of_kind("run", "environment") + of_kind("run", "stats")
    assert not list(Path("run").glob("wandb/*run-*/files/*"))


def test_a_sweep_is_a_group_with_a_run_for_each_job_and_marks_the_failed_one(cli_process):
    done = cli_process("train", "-m", *TINY, "optim.lr=1e30,0.01", "out=sweep")
    assert done.status == 1
    folders = sorted(Path("sweep").glob("[01]-*"))
    runs = [of_kind(folder, "run")[0] for folder in folders]
    assert [run.run_group for run in runs] == ["sweep", "sweep"]
    assert runs[0].run_id != runs[1].run_id
    assert [of_kind(folder, "exit")[0].exit_code for folder in folders] == [1, 0]


def test_logged_in_to_a_server_that_hangs_it_records_offline(cli_process):
    over, asked = threading.Event(), []
    with serving(lambda path, _: (asked.append(path), over.wait(60), (200, b""))[-1]) as address:
        done = cli_process(
            "train", *TINY, "out=run", WANDB_BASE_URL=address, WANDB_API_KEY="k" * 40
        )
        over.set()
    assert (done.status, asked) == (0, ["/graphql"])
    assert "wandb sync" in done.out
    assert f"{address} does not answer (ReadTimeout)" in done.err


@pytest.mark.parametrize("welcome", [True, False])
def test_logged_in_to_a_server_that_answers_it_goes_online_unless_refused(cli_process, welcome):
    streamed = []

    def answer(path, body):
        if not welcome:
            return 401, b'{"errors": [{"message": "not logged in"}]}'
        if path.endswith("file_stream"):
            streamed.append(body)
        return WELCOME

    with serving(answer) as address:
        done = cli_process(
            "train", *TINY, "out=run", WANDB_BASE_URL=address, WANDB_API_KEY="k" * 40
        )
    assert done.status == 0
    assert (f"{address}/team/gdlbench/runs/" in done.out) == welcome
    assert ("wandb sync" in done.out) != welcome
    assert (b"validation_loss" in b"".join(streamed)) == welcome


def test_a_fault_in_wandb_does_not_cost_the_training(cli_process):
    done = cli_process("train", *TINY, "out=run", WANDB_MODE="sideways")
    assert (done.status, "W&B failed" in done.err) == (0, True)
    assert Path("run/results.json").exists()


def test_a_report_logs_its_figures_but_none_that_draws_a_sample(cli, cli_process):
    cli("train", *TINY, "logger=none", "out=run")
    cli("audit", "run", "--elements", "2")
    assert cli_process("report", "run", "--wandb").status == 0
    (row,) = of_kind("run", "history")
    sent = {item.key or item.nested_key[0] for item in row.item}
    drawn = {path.stem for path in Path("run/report_files").glob("*.png")}
    assert (
        drawn - sent == {name for name in drawn if name.endswith(("predictions", "worst"))} != set()
    )
    assert any("curves" in name for name in sent)


def test_the_csv_logger_writes_each_epoch_of_each_fit(cli):
    assert cli("train", *TINY, "seeds=2", "logger=csv", "out=run").status == 0
    with Path("run/metrics.csv").open() as file:
        rows = [(row["fit"], row["epoch"]) for row in csv.DictReader(file)]
    assert sorted(rows) == [(f"fold0-seed{seed}", epoch) for seed in "01" for epoch in "123"]
    assert not Path("run/wandb").exists()


def test_the_csv_logger_keeps_its_rows_when_a_job_resumes():
    for epoch in (1, 2):
        CsvTracker(Path()).log("fold0-seed0", {"epoch": epoch})
    assert Path("metrics.csv").read_text().split() == [
        "fit,epoch",
        "fold0-seed0,1",
        "fold0-seed0,2",
    ]


def test_wandbs_own_variables_are_honoured_and_jobs_stay_apart(cli_process):
    given = {"PROJECT": "p", "ENTITY": "e", "TAGS": "a,b", "RUN_GROUP": "g", "NAME": "n"}
    given |= {"NOTES": "words", "JOB_TYPE": "j", "RUN_ID": "one", "DIR": str(Path.cwd())}
    variables = {f"WANDB_{name}": value for name, value in given.items()}
    assert cli_process("train", "-m", *TINY, "seed=0,1", **variables).status == 0
    runs = []
    for number, folder in enumerate(list(Path("wandb").glob("offline-run-*"))):
        Path(f"{number}/wandb").mkdir(parents=True)
        folder.rename(f"{number}/wandb/{folder.name}")
        runs += of_kind(str(number), "run")
    found = [(r.project, r.entity, list(r.tags), r.run_group, r.notes, r.job_type) for r in runs]
    assert found == [("p", "e", ["a", "b"], "g", "words", "j")] * 2
    assert sorted(run.display_name for run in runs) == ["n seed=0", "n seed=1"]
    assert runs[0].run_id != runs[1].run_id


@pytest.mark.parametrize("words", ["report . --wandb a/b", "train data=motifs logger.project=a/b"])
def test_a_name_that_no_project_can_have_is_refused_at_once(cli, words):
    done = cli(*words.split())
    assert (done.status, "cannot name a W&B project" in done.err) == (2, True)
    assert not list(Path().iterdir())


def test_an_upload_that_is_cut_off_says_how_to_complete_it(cli_process):
    over = threading.Event()

    def answer(path, _):
        over.wait(60 if path.endswith("file_stream") else 0)
        return WELCOME

    with serving(answer) as address:
        account = {"WANDB_BASE_URL": address, "WANDB_API_KEY": "k" * 40, "WANDB_RUN_ID": "run"}
        done = cli_process("train", *TINY, "out=run", WANDB_FINISH_TIMEOUT="0.5", **account)
        over.set()
    assert (done.status, "cut off after 0.5 s" in done.err) == (0, True)
    assert Path(done.err.split("wandb sync ")[1].split()[0]).is_dir()


def test_beside_a_callers_open_run_it_goes_online_and_leaves_that_run_open(python):
    code = f"""
import gdlbench, wandb
with wandb.init(settings=wandb.Settings(x_disable_stats=True, x_disable_meta=True)) as own:
    gdlbench.train(*{TINY}, "out=run")
    assert wandb.run is own
    own.log({{"mine": 1}})"""
    with serving(lambda *_: WELCOME) as address:
        account = {"WANDB_BASE_URL": address, "WANDB_API_KEY": "k" * 40, "WANDB_RUN_ID": "own"}
        done = python("-c", code, **account)
    assert done.status == 0, done.err
    assert len(list(Path("run").glob("wandb/run-*"))) == 1
    assert len(of_kind("run", "history")) == 3
    assert len(of_kind(".", "history")) == 1


def test_several_loggers_record_the_same_epochs_and_wandb_takes_a_name(cli_process):
    events = pytest.importorskip("tensorboard.backend.event_processing.event_accumulator")
    words = "logger=[wandb,csv,tensorboard]", "logger.name=my-${model.name}", "out=run"
    assert cli_process("train", *TINY, *words).status == 0
    assert [run.display_name for run in of_kind("run", "run")] == ["my-gin"]
    with Path("run/metrics.csv").open() as file:
        losses = {int(row["epoch"]): float(row["train_loss"]) for row in csv.DictReader(file)}
    board = events.EventAccumulator("run/tensorboard/fold0-seed0").Reload()
    assert len(losses) == 3
    assert {e.step: e.value for e in board.Scalars("train_loss")} == pytest.approx(losses)


def test_a_score_that_comes_late_gets_a_column():
    for row in ({"epoch": 1}, {"late": 5, "epoch": 2}, {"epoch": 3}):
        CsvTracker(Path()).log("fit", row)
    assert Path("metrics.csv").read_text() == "fit,epoch,late\nfit,1\nfit,2,5\nfit,3,\n"
