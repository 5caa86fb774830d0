"""`model.symmetrize`, which averages any of our models over a group."""

import json
from pathlib import Path

import pytest
import torch
from samples import build, classes, random_clouds, random_graphs, random_images, tied_clouds

import gdlbench
from gdlbench.domains.grids.signal import Images
from gdlbench.domains.sets.signal import Clouds
from gdlbench.errors import InputError
from gdlbench.groups.frames import principal_frames
from gdlbench.groups.permutation import Permutation
from gdlbench.tasks.regression import Regression

pytestmark = pytest.mark.usefixtures("seeded")

PER_POINT = "model.invariant={_target_:convolution,width:4,padding:zeros}"


def error(network, group, signal):
    signal = signal.cast(torch.float64)
    plain, draws = network(signal), [group.draw(signal) for _ in range(3)]
    assert plain.values.std(0).max() > 1e-6
    return max(group.expected(g, plain).gap(network(group.act(g, signal))) for g in draws)


@pytest.mark.parametrize(
    ("words", "name", "task"),
    [
        *(
            (["domain=grids", *model], name, task)
            for name in ("quarter_turn", "mirror", "shift", "even_shift")
            for model, task in (
                (["model=mlp"], None),
                (["model=mlp", PER_POINT], classes(3, place="point")),
            )
        ),
        (["domain=grids", "model=cnn"], "quarter_turn", None),
        (["domain=sets", "model=mlp"], "rotation", None),
        (["model=deepsets"], "rotation_z", None),
        (["model=deepsets"], "rotation", classes(3, place="point")),
        (["model=deepsets"], "rotation", Regression(vectors=True, place="point")),
        (["model=deepsets"], "rotation_z", Regression(vectors=True)),
    ],
)
def test_a_model_gains_the_symmetry_and_keeps_its_own(words, name, task):
    signal = random_images() if "domain=grids" in words else random_clouds()
    plain, config, domain = build(words, signal, task=task)
    assert error(plain, domain.groups[name], signal) > 1e-6
    network, _, _ = build([*words, f"model.symmetrize={name}"], signal, task=task)
    for claim in [name, *config.model.claims]:
        assert error(network, domain.groups[claim], signal) < 1e-11
    assert error(network.train(), domain.groups[name], signal) < 1e-9 or config.model.dropout


def test_the_output_is_the_mean_over_the_group():
    signal = random_images().cast(torch.float64)
    network, _, _ = build(["domain=grids", "model=mlp", "model.symmetrize=quarter_turn"], signal)
    views = [network.invariant.network(Images(signal.values.rot90(k, (1, 2)))) for k in range(4)]
    torch.testing.assert_close(network(signal).values, sum(view.values for view in views) / 4)


def test_frames_do_not_depend_on_the_order_even_where_rounding_picks_them():
    angles = torch.arange(12, dtype=torch.float64) * torch.pi / 6
    ring = Clouds(torch.stack([angles.cos(), angles.sin(), 0 * angles], 1)[None] + 0.3)
    for signal in (ring, tied_clouds().cast(torch.float64)):
        for _ in range(5):
            assert torch.equal(principal_frames(signal), principal_frames(Permutation()(signal)))


@pytest.mark.parametrize(
    ("words", "signal", "message"),
    [
        ("domain=graphs model.symmetrize=permutation", random_graphs(), "no list of them"),
        ("domain=grids model.symmetrize=rotation", random_images(), "lose detail"),
        ("domain=grids model.symmetrize=even_shift", Images(torch.ones(2, 7, 8, 1)), "is odd"),
        ("domain=grids model.symmetrize=shift", Images(torch.ones(2, 40, 40, 1)), "1,600 of"),
        ("domain=grids model.symmetrize=miror", random_images(), "Did you mean mirror"),
    ],
)
def test_what_cannot_be_averaged_is_refused(words, signal, message):
    with pytest.raises(InputError, match=message):
        build([*words.split(), "model=mlp"], signal)


def test_a_users_module_trains_symmetrized_and_its_run_can_be_audited(cli):
    Path("averaged_net.py").write_text(
        "from torch import nn\n\n"
        "def net(in_channels, out_channels):\n"
        "    return nn.Sequential(nn.Flatten(), nn.Linear(256, 32), nn.ReLU(), nn.Linear(32, 10))\n"
    )
    words = "data=digits model=module model._target_=averaged_net.net model.symmetrize=mirror"
    done = cli("train", *words.split(), "protocol=holdout", "logger=none", "out=run")
    assert done.status == 0, done.err
    results = json.loads(Path("run/results.json").read_text())
    assert results["symmetry"]["mirror"]["claimed"]
    assert results["symmetry"]["mirror"]["holds"]
    assert not results["symmetry"]["quarter_turn"]["holds"]
    done = cli("audit", "run", "--trust", "--json", "--group", "mirror", "--samples", 4)
    assert json.loads(done.out)["groups"]["mirror"]["holds"]
    images = torch.rand(2, 1, 16, 16)
    features = [gdlbench.embed("run", x, trust=True) for x in (images, images.flip(3))]
    assert features[0].shape == (2, 32)
    torch.testing.assert_close(*features)
