"""An experiment's settings stay with its model, and tested samples choose nothing."""

from pathlib import Path

from gdlbench.config.compose import compose
from gdlbench.runs.folder import RunFolder
from gdlbench.studies.request import Request
from gdlbench.studies.saving import write_experiment

DATA = ["data=motifs", "data.samples=40", "trainer.max_epochs=1", "logger=none"]
TUNE = ["tune", *DATA, "model=gcn", "model.width=5,7", "optim.weight_decay=0.7,0.9", "trials=1"]
COMPARE = ["compare", "-cd", "tuning", "experiment=tuned", "models=gin,gcn", "seeds=1"]
COMPARE += ["optim.lr=0.01", "trainer.max_epochs=1", "out=compared"]


def test_other_models_keep_their_own_settings_beside_an_experiments_model():
    request = Request.parse(["experiment=best_enzymes", "models=gin,gine,gat+depth=2"])
    assert request.config("gine").model == compose(["experiment=best_enzymes"]).model
    for name, words in {
        "gin": ["model=gin"],
        "gat+depth=2": ["model=gat", "model.depth=2"],
    }.items():
        own, other = compose(["data=enzymes", *words]), request.config(name)
        assert other.model == own.model
        assert other.optim.weight_decay == own.optim.weight_decay
        assert other.protocol == request.config("gine").protocol


def test_an_experiments_module_stays_out_of_the_other_models():
    words = ["data=motifs", "model=module", "model._target_=own_models.TakesBatch"]
    write_experiment([*words, "model.args.hidden=4", "model.standardise=true"], None, Path.cwd())
    request = Request.parse(["experiment=tuned", "models=module,gin"], Path.cwd())
    assert request.config("module").model.args == {"hidden": 4}
    gin = compose(["data=motifs", "model=gin"]).model
    assert request.config("gin").model.model_dump() == gin.model_dump()


def test_only_the_tuned_model_gets_the_tuned_settings(cli, no_report):
    assert cli(*TUNE, "protocol=holdout", "out=tuning").status == 0
    assert "helped to choose" in cli(*COMPARE, "protocol.seed=1").err
    done = cli(*COMPARE)
    assert done.status == 0, done.err
    gin, gcn = (RunFolder.open(f"compared/runs/{name}").config for name in ("0-gin", "1-gcn"))
    own = compose([*DATA, "model=gin"])
    assert gcn.model.width in (5, 7) and gcn.optim.weight_decay in (0.7, 0.9)
    assert (gin.model, gin.optim.weight_decay) == (own.model, own.optim.weight_decay)


def test_settings_are_not_compared_on_the_folds_that_chose_them(cli):
    assert cli(*TUNE, "protocol=kfold", "protocol.folds=2", "out=tuning").status == 0
    done = cli(*COMPARE)
    assert done.status == 2 and "protocol=holdout" in done.err
    assert not Path("compared").exists()
