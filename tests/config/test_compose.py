import subprocess
import sys
from pathlib import Path

import pytest

from gdlbench.config.catalogue import PACKAGED, entries
from gdlbench.config.compose import compose
from gdlbench.config.overrides import sweep
from gdlbench.domains import load_domain


@pytest.mark.parametrize(
    ("words", "domain", "data", "model"),
    [
        ("domain=sets", "sets", "ModelNet10", "deepsets"),
        ("domain=graphs", "graphs", "MUTAG", "gin"),
        ("domain=grids model=mlp", "grids", "MNIST", "mlp"),
        ("model=gat", "graphs", "MUTAG", "gat"),
        ("data=digits", "grids", "digits", "cnn"),
        ("experiment=poster_graphs data=tu data.name=NCI1", "graphs", "NCI1", "poster_gin"),
    ],
)
def test_a_domain_picks_its_dataset_and_model_and_may_follow_from_them(words, domain, data, model):
    config = compose(words.split())
    assert (config.domain.name, config.data.title, config.model.name) == (domain, data, model)


def test_each_domains_yaml_lists_what_its_code_has():
    for entry in entries("domain"):
        config = compose([f"domain={entry.name}"]).domain
        domain = load_domain(config)
        only_audited = ("translation", "reflection") if entry.name == "sets" else ()
        measured = [name for name in domain.groups if name not in only_audited]
        assert (config.groups, config.augmentations) == (measured, [*domain.augmentations])


def test_each_experiment_composes_for_its_own_domain():
    for entry in entries("experiment"):
        assert compose([f"experiment={entry.name}"]).domain.name == entry.domain


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("", "domain=graphs"),
        ("domain=graph", "Did you mean graphs"),
        ("domian=graphs", "Did you mean domain"),
        ("domain=graphs model=gta", "gcn, gin"),
        ("domain=graphs model=cnn", "is for domain=grids"),
        ("domain=graphs data=mnist", "mutag"),
        ("domain=graphs experiment=poster_sets", "poster_graphs"),
        ("domain=graphs trainer=tpu", "auto, cpu"),
        ("domain=graphs optim.lrr=1", "Did you mean optim.lr"),
        ("domain=graphs +typo=1", "Unknown setting 'typo'"),
        ("domain=graphs +model.widht=1", "Did you mean model.width"),
        ("domain=graphs optim.lr.x=1", "Unknown setting"),
        ("domain=graphs optim.lr=0", "greater than 0"),
        ("domain=graphs optim.lr=nan", "finite"),
        ("domain=graphs optim.lr=fast", "number"),
        ("domain=graphs optim.lr=", "number"),
        ("domain=graphs optim.lr=1,2", "train -m"),
        ("domain=graphs optim.lr=${nothing}", "Cannot resolve"),
        ("domain=graphs optim.schedule=cosine", "'one_cycle'"),
        ("domain=graphs trainer.max_epochs=0", "greater than or equal to 1"),
        ("domain=graphs trainer.precision=8", "bf16-mixed"),
        ("domain=graphs data.batch_size=-4", "greater than or equal to 2"),
        ("domain=graphs protocol.folds=1", "greater than or equal to 2"),
        ("domain=graphs seed=1.5", "integer"),
        ("domain=graphs model.width=0", "model.width=0"),
        ("domain=graphs model.dropout=1", "less than 1"),
        ("domain=graphs model.aggregation=median", "sum, mean, max, attention"),
        ("domain=graphs model.aggregation=[]", "sum, mean, max, attention"),
        ("domain=graphs model=gat model.heads=5", "multiple"),
        ("domain=sets model.features=0", "model.features=0"),
        ("domain=grids model.stem=wide", "model.stem='wide'"),
        ("domain=sets data.augment=rotaton", "Did you mean rotation"),
        ("domain=sets model.claims=[shift]", "permutation"),
        ("domain=sets gat", "key=value"),
        ("-m domain=graphs model=gcn,gta", "Did you mean gat"),
    ],
)
def test_a_wrong_command_exits_2_with_the_choices_and_leaves_nothing(cli, words, message):
    done = cli("train", *words.split())
    assert done.status == 2
    assert message in done.err
    assert not list(Path().iterdir())


@pytest.mark.parametrize("words", ["--help", "list", "train --help", "train domain=sets seed=x"])
def test_help_and_config_errors_need_no_torch(words):
    code = f"""
import sys
from gdlbench.cli.main import main
try:
    main({words.split()})
finally:
    print("torch" in sys.modules)"""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert done.stdout.splitlines()[-1] == "False"


@pytest.mark.parametrize(
    "text", ["data (1)", "données", "a,b", "epoch=9", "1e3", "${HOME}", "it's"]
)
def test_a_path_needs_only_the_shells_quoting(text):
    assert compose(["domain=sets", f"out={text}"]).out == text
    assert sweep([f"out={text}"]) == [([f"out={text}"], [])]


def test_a_sweep_is_the_product_of_its_lists():
    jobs = sweep(["model=gcn,gin", "seed=range(2)", "model.aggregation=[sum,max]"])
    assert [own for _, own in jobs] == [
        [f"model={m}", f"seed={s}"] for m in ("gcn", "gin") for s in (0, 1)
    ]
    assert compose(jobs[0][0]).model.aggregation == ["sum", "max"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_a_users_file_wins_over_ours_of_the_same_name(tmp_path, encoding):
    (tmp_path / "model").mkdir()
    text = "defaults: [gcn, _self_]\r\nname: mine # é\r\nwidth: 8\r\n"
    (tmp_path / "model" / "gin.yaml").write_text(text, encoding)
    model = compose(["domain=graphs"], tmp_path).model
    assert (model.name, model.width) == ("mine", 8)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("name: [", "mine.yaml is not valid YAML"),
        ("- a list", "must hold a mapping"),
        ("defaults: [cnn, _self_]", "is for domain=grids"),
        ("defaults: [gin, _self_]\nclaim: []", "Did you mean model.claims"),
        ("defaults: [gin, _self_]\nHead: []", "Did you mean model.head"),
        ("defaults: [gin, _self_]\nhead: [{_target_: gin, width: 4}]", "after the invariant layer"),
        ("defaults: [gin, _self_]\nhead: [{_target_: parallel, branches: 3}]", "list of layers"),
        ("defaults: 3", "defaults must be a list"),
        ("domain: [graphs]", "domain must be one name"),
        ("defaults: [gin, _self_]\noptim: {lr: 0.5}", "# @package _global_"),
        ("# @package _global_\nmodel: 3", "model must be a mapping"),
        ("name: mine", "model.invariant must leave one point"),
        ("defaults: [gni]", "gni"),
        ("defaults: [gin, _self_]\nwidht: 8", "model.widht"),
    ],
)
def test_a_users_wrong_yaml_is_named(cli, tmp_path, text, message):
    (tmp_path / "model").mkdir()
    (tmp_path / "model" / "mine.yaml").write_text(text)
    done = cli("train", "--config-dir", ".", "data=motifs", "model=mine")
    assert (done.status, message in done.err) == (2, True)


def test_a_derived_model_has_its_parents_domain_and_its_own_name(tmp_path):
    (tmp_path / "model").mkdir()
    (tmp_path / "model" / "child.yaml").write_text("defaults: [gin, _self_]")
    config = compose(["model=child"], tmp_path)
    assert (config.domain.name, config.model.name) == ("graphs", "child")


def test_a_file_in_the_wrong_place_is_pointed_out(cli):
    Path("mine.yml").write_text("name: mine")
    assert str(Path("model/mine.yaml")) in cli("train", "-cd", ".", "data=motifs", "model=mine").err


def test_a_test_share_asks_for_a_holdout():
    assert compose(["data=motifs", "protocol.test=0.5"]).protocol.name == "holdout"


def test_an_edit_to_a_users_file_shows_at_once(tmp_path):
    (tmp_path / "model").mkdir()
    for width in (8, 16):
        (tmp_path / "model" / "mine.yaml").write_text(f"defaults: [gin, _self_]\nwidth: {width}")
        assert compose(["domain=graphs", "model=mine"], tmp_path).model.width == width


def test_a_users_broken_file_does_not_stop_other_models(tmp_path):
    (tmp_path / "model").mkdir()
    (tmp_path / "model" / "draft.yaml").write_text("name: [")
    assert compose(["model=gat"], tmp_path).model.name == "gat"


@pytest.mark.parametrize("name", [e.name for e in entries("experiment") if "best" in e.name])
def test_a_best_recipe_runs_on_whichever_data_is_chosen(name):
    own = compose([f"experiment={name}"])
    others = {
        "sets": "modelnet40",
        "graphs": "mutag",
        "grids": "fashion_mnist",
        "atoms": "clusters",
    }
    other = others[own.domain.name]
    moved = compose([f"experiment={name}", f"data={other}"])
    assert moved.data.title == compose([f"data={other}"]).data.title
    assert (moved.optim, moved.trainer.max_epochs) == (own.optim, own.trainer.max_epochs)
    files = compose([f"experiment={name}", "data=files", "data.path=mine"])
    assert "name" not in files.data.options


def test_published_folds_follow_the_name_of_the_data():
    config = compose(["experiment=best_nci1", "data.name=DD"])
    assert config.protocol.path.endswith("splits/DD.json")


def test_no_cache_hides_a_change_of_the_users_files_or_environment(monkeypatch):
    def out(*words):
        return compose(["data=motifs", "experiment=mine", *words], "own").out

    Path("own/experiment").mkdir(parents=True)
    file = Path("own/experiment/mine.yaml")
    file.write_text("# @package _global_\nout: lr${optim.lr}")
    assert [out("optim.lr=0.1"), out("optim.lr=0.2")] == ["lr0.1", "lr0.2"]
    file.write_text("# @package _global_\nout: ${oc.env:PLACE}")
    for place in "ab":
        monkeypatch.setenv("PLACE", place)
        assert out() == place


def test_a_renamed_file_is_noticed():
    Path("own/protocol").mkdir(parents=True)
    file = Path("own/protocol/mine.yaml")
    file.write_text(PACKAGED.joinpath("protocol/holdout.yaml").read_text() + "\nseed: 7")
    assert compose(["data=motifs", "protocol=holdout"], "own").protocol.seed == 0
    file.rename("own/protocol/holdout.yaml")
    assert compose(["data=motifs", "protocol=holdout"], "own").protocol.seed == 7
