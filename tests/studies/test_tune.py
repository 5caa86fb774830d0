import csv
from pathlib import Path
from statistics import fmean

import pytest
from toy import NUMBERS, fixed_folds, load, scrambled, toy, weights

from gdlbench.config.compose import compose
from gdlbench.studies.saving import write_experiment
from gdlbench.studies.space import Search

RATES = "optim.lr=tag(log,interval(1e-4,1e-1))"


def trials(out, fold):
    rows = csv.DictReader(Path(out, "trials.csv").read_text().splitlines())
    return [row for row in rows if row["fold"] == str(fold)]


def test_a_folds_search_is_blind_to_its_test_labels(cli):
    protocol, test = fixed_folds()
    for out, targets in (("a", NUMBERS), ("b", scrambled(NUMBERS, test))):
        assert cli("tune", *toy(targets), *protocol, RATES, "trials=2", f"out={out}").status == 0
    assert trials("a", 0) == trials("b", 0)
    assert trials("a", 1) != trials("b", 1)  # there, those samples are validation data
    found = load("a/tuning.json")
    runs = [Path("a", winner["folder"]) for winner in found["winners"]]
    assert [list(weights(run)) for run in runs] == [["fold0-seed0"], ["fold1-seed0"]]
    tested = [load(run / "results.json")["test"]["rmse"] for run in runs]
    assert found["score"] == pytest.approx(fmean(rmse**2 for rmse in tested) ** 0.5)


def test_a_study_prunes_resumes_and_writes_a_config_that_trains_its_winner(cli):
    words = ["tune", *toy(NUMBERS), "protocol=holdout", RATES, "model.depth=range(1,3)"]
    assert cli(*words, "trials=5", "out=resumed").status == 0
    written = {path: path.stat().st_mtime_ns for path in Path("resumed").rglob("fit.json")}
    assert cli(*words, "trials=10", "trainer.workers=2", "out=resumed").status == 0
    assert "can only grow" in cli(*words, "trials=5", "out=resumed").err
    assert all(path.stat().st_mtime_ns == moment for path, moment in written.items())
    ran = cli(*words, "trials=10", "out=straight")
    rows = trials("straight", 0)
    assert rows == trials("resumed", 0)
    assert {row["state"] for row in rows} == {"complete", "pruned"}
    assert not list(Path("straight").rglob("checkpoint.pt"))

    command = ran.out.partition("To train with them: gdlbench ")[2].split()
    assert cli(*command, "out=trained").status == 0
    assert weights("trained") == weights("straight")
    best = min(float(row["validation"]) for row in rows if row["state"] == "complete")
    assert load("trained/results.json")["validation"]["rmse"] == pytest.approx(best)
    assert "the search space was" in cli(*words, "model.depth=1,5", "out=straight").err


def test_a_trial_that_diverges_loses_and_a_study_of_such_trials_fails(cli):
    words = ["tune", *toy(), "protocol=holdout", "trials=4"]
    assert cli(*words, "optim.lr=1e30,0.01", "out=a").status == 0
    assert {row["state"] for row in trials("a", 0)} == {"complete", "diverged"}
    assert load("a/tuning.json")["settings"] == {"optim.lr": "0.01"}
    assert cli(*words, "optim.lr=1e30,1e31").status == 1


def test_the_default_space_skips_what_is_fixed_and_what_a_model_lacks():
    space = Search.parse(["domain=graphs", "model=mlp", "optim.lr=0.1"]).space
    assert list(space) == ["optim.weight_decay", "model.width", "model.depth"]


def test_the_optimiser_can_be_searched():
    probes = Search.parse(["domain=sets", "optim=sgd,adam"]).probes()
    assert [config.optim.target for config in probes.values()] == ["SGD", "Adam"]


def test_a_setting_that_is_added_can_be_searched():
    search = Search.parse(["domain=sets", "+model.invariant.extra=1,2"])
    assert [config.model.invariant["extra"] for config in search.probes().values()] == [1, 2]


def test_a_space_may_be_a_nested_file():
    Path("mine.yaml").write_text(
        "optim:\n  lr: {low: 1e-4, high: 1e-1, log: true}\nmodel.aggregation: [sum, [sum, max]]\n"
    )
    search = Search.parse(["domain=graphs", "search=mine.yaml", "model=gin,gcn"])
    assert search.space["optim.lr"] == {"low": 1e-4, "high": 0.1, "log": True}
    assert search.probes()["model.aggregation=[sum,max]"].model.aggregation == ["sum", "max"]
    assert search.probes()["model=gcn"].model.name == "gcn"


@pytest.mark.parametrize(
    "words",
    [
        ["experiment=poster_graphs_mlp", "model.depth=3", "protocol.validation=0.1"],
        ["domain=sets", "model.blocks.0.repeat=5", "model.width=16", "logger.project=a ${b}"],
        [
            "domain=sets",
            "optim=sgd",
            "optim.momentum=0.5",
            "callbacks=[early_stopping]",
            "init=null",
        ],
    ],
)
def test_a_saved_experiment_composes_to_the_same_config(words):
    name = write_experiment(words, None, Path.cwd())
    saved = compose([f"experiment={name}"], Path.cwd())
    assert saved.updated(code=[]) == compose(words).updated(code=[])


@pytest.mark.parametrize(
    ("word", "message"),
    [
        ("trials=0", "trials must be"),
        ("~model.dropout", "cannot hold ~model.dropout"),
        ("search=nowhere", "Choices: default"),
        ("protocol.seed=0,1", "cannot be searched"),
        ("model.widht=8,16", "Did you mean model.width"),
        ("optim.lr=tag(log,interval(0,1))", "above 0"),
        ("model.dropout=0.5,2", "model.dropout=2"),
        ("protocol.validation=0", "validation data"),
    ],
)
def test_a_wrong_search_is_refused(cli, word, message):
    ran = cli("tune", "data=motifs", "data.samples=60", word, "out=t")
    assert ran.status == 2
    assert message in ran.err
    assert not Path("t").exists()
