import pytest

from gdlbench.config.compose import compose
from gdlbench.config.overrides import sweep
from gdlbench.studies.saving import write_experiment
from gdlbench.studies.space import Search

FILES = ["domain=graphs", "data=files", "data.path=t.csv"]


def features(words, config_dir=None):
    return compose(words, config_dir).plain()["data"]["features"]


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("dose (mg)", ["dose (mg)"]),
        ("temp,ph", ["temp", "ph"]),
        ("[temp, ph]", ["temp", "ph"]),
        ("[dose (mg),450]", ["dose (mg)", "450"]),
        ("T [°C],5' end,${x}", ["T [°C]", "5' end", "${x}"]),
        ("['a,b',c]", ["a,b", "c"]),
        ("[]", []),
    ],
)
def test_feature_names_need_no_quotes_in_train_a_sweep_or_tune(tmp_path, text, names):
    words = [*FILES, f"data.features={text}"]
    assert features(words) == names
    assert [features(job) for job, _ in sweep([*words, "seed=0,1"])] == [names, names]
    search = Search.parse([*words, "optim.lr=0.1,0.2"])
    assert list(search.space) == ["optim.lr"]
    name = write_experiment(search.fixed, None, tmp_path)
    assert features([f"experiment={name}"], tmp_path) == names


def test_only_bracketed_lists_of_features_are_swept():
    jobs = sweep([*FILES, "data.features=[],[dose (mg)],[a,b]"])
    assert [features(job) for job, _ in jobs] == [[], ["dose (mg)"], ["a", "b"]]


def test_a_bracketed_list_of_targets_is_one_run_of_a_sweep():
    assert len(sweep([*FILES, "data.target=[a,b],c"])) == 2
