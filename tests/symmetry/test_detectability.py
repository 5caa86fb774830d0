import json
from dataclasses import replace

import pytest
import torch
from samples import graphs

from gdlbench.config.compose import compose
from gdlbench.data.dataset import Dataset
from gdlbench.data.splits import make_splits, settle_protocol
from gdlbench.domains import load_domain
from gdlbench.domains.grids.signal import Images
from gdlbench.domains.opening import open_data
from gdlbench.symmetry import detectability
from gdlbench.tasks.classification import Classification


def audited(cli, *words):
    done = cli("audit", "--data", "--json", *words)
    assert done.status == 0, done.err
    return json.loads(done.out)["groups"]


def audit_of(monkeypatch, config, dataset, *groups):
    domain = load_domain(config.domain)
    monkeypatch.setattr(detectability, "open_data", lambda _: (domain, None, dataset))
    return detectability.audit_data(config, 1000, list(groups), lambda *_: None)


@pytest.mark.parametrize(
    ("data", "group"),
    [("shapes", "rotation"), ("digits", "quarter_turn")],
)
def test_data_is_aligned_until_it_is_transformed(cli, data, group):
    words = f"data={data}", "--group", group, "--samples", 600
    aligned = audited(cli, *words)[group]
    assert aligned["aligned"]
    assert 0.5 < aligned["interval"][0] < aligned["detectability"] <= aligned["interval"][1] <= 1
    moved = audited(cli, *words, f"data.transform_train={group}")[group]
    assert not moved["aligned"]
    assert 0.5 <= moved["detectability"] < 0.58


def test_graphs_are_aligned_if_their_numbering_follows_their_edges(monkeypatch):
    paths = graphs(*([(node, node + 1) for node in range(4 + n % 5)] for n in range(90)))
    keys = {"random": torch.arange(90)}
    labels = ["a", "b"] * 45
    dataset = Dataset.of(paths, *Classification.of(labels, labels), split_keys=keys)
    for moved, aligned in (("none", True), ("permutation", False)):
        config = compose(["domain=graphs", f"data.transform_train={moved}"])
        assert audit_of(monkeypatch, config, dataset).groups["permutation"].aligned == aligned


def test_blur_and_black_corners_do_not_give_a_copy_away(monkeypatch):
    torch.manual_seed(0)
    noise = torch.rand(900, 12, 12, 1)
    config, labels = compose(["data=digits"]), ["a", "b"] * 450
    for images, aligned in ((noise, False), (noise + torch.arange(12)[:, None] / 6, True)):
        dataset = Dataset.of(
            Images(images),
            *Classification.of(labels, labels),
            split_keys={"random": torch.arange(900)},
        )
        found = audit_of(monkeypatch, config, dataset, "rotation", "zero_shift")
        assert [one.aligned for one in found.groups.values()] == [aligned, aligned]


def test_the_test_subset_is_never_read(monkeypatch):
    config = compose(["data=digits", "protocol=holdout"])
    dataset = open_data(config)[2]
    values = dataset.signal.values.clone()
    values[make_splits(dataset, settle_protocol(config.protocol, dataset))[0].test] = 0
    blanked = replace(dataset, signal=replace(dataset.signal, values=values))
    first, second = (audit_of(monkeypatch, config, d, "mirror") for d in (dataset, blanked))
    assert first == second


def test_the_findings_say_what_follows(cli):
    done = cli("audit", "--data", "data=shapes", "data.samples=200")
    assert "models=MODEL,MODEL+rotation" in done.out
    assert "does not follow that the targets stay the same" in done.out


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("data=digits --group quater_turn", "Did you mean quarter_turn?"),
        ("data=digits --samples 6", "too few"),
        ("data=digits --elements 3", "--elements"),
        ("outputs/run", "no run folder"),
    ],
)
def test_bad_input_is_explained(cli, words, message):
    done = cli("audit", "--data", *words.split())
    assert done.status == 2
    assert message in done.err


def test_real_data_is_upright_and_its_rotated_copy_is_not(cli, real_data):
    real_data("MNIST")
    words = "data=mnist", "--group", "rotation"
    assert audited(cli, *words)["rotation"]["interval"][0] > 0.8
    assert not audited(cli, *words, "data.transform_train=rotation")["rotation"]["aligned"]
