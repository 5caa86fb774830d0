"""A recorded step on padded batches is the plain step."""

import copy
from pathlib import Path

import numpy as np
import pytest
import torch
from samples import SIGNALS, build, graphs, random_graphs, tied_graphs
from tape import imitate_cuda_graphs
from torch._subclasses.fake_tensor import FakeTensor, FakeTensorMode
from toy import NUMBERS, load, toy, weights

from gdlbench.blueprint.pointwise import ByteDropout
from gdlbench.config.catalogue import entries
from gdlbench.data.batches import Padding
from gdlbench.domains.graphs.padding import GraphPadding
from gdlbench.domains.graphs.signal import Graphs
from gdlbench.domains.sets.augmentations import stretch
from gdlbench.training import descent, module, replay

DATA = {
    "sets": ["data=shapes", "data.samples=90", "data.points=64"],
    "graphs": ["data=motifs", "data.samples=90"],
    "grids": ["data=digits", "protocol.test=0.9"],
}
QUICK = ["protocol=holdout", "trainer.max_epochs=3", "data.batch_size=16", "logger=none"]
MODELS = [
    (d, e.name)
    for d in DATA
    for e in entries("model")
    if e.name not in ("module", "pretrained", "finetuned")
    if e.domain in (d, None) and e.name != "vector_field"
]
GRAPH_MODELS = [f"model={model}" for domain, model in MODELS if domain == "graphs"]


@pytest.mark.parametrize("make", [random_graphs, tied_graphs, lambda: graphs([], [], [], [])])
def test_splitting_graphs_is_taking_them(make):
    signal = make()
    counts = [1, len(signal) - 1]
    for part, index in zip(
        signal.split(counts), torch.arange(len(signal)).split(counts), strict=True
    ):
        ours, taken = part.tensors(), signal.take(index).tensors()
        torch.testing.assert_close(ours, {name: taken[name] for name in ours})


@pytest.mark.parametrize("model", [*GRAPH_MODELS, "model.aggregation=[sum,mean,max,attention]"])
def test_padding_changes_no_output_gradient_or_statistic(model, monkeypatch):
    for dropout in torch.nn.Dropout, ByteDropout:
        monkeypatch.setattr(dropout, "forward", lambda _, rows: rows)
    torch.manual_seed(0)
    signal = random_graphs().cast(torch.float64).take(torch.tensor([3, 1, 2, 0, 2, 2, 1]))
    network = build(["domain=graphs", model], signal)[0].train()
    if not replay.replayable(network):
        pytest.skip("never padded")
    padded = GraphPadding().split(signal, [3, 4])
    assert padded[0].edges.shape == padded[1].edges.shape
    for batches in zip(signal.split([3, 4]), padded, strict=True):
        found = []
        for batch, padding in zip(batches, (Padding(), GraphPadding()), strict=True):
            with padding.masked(batch):
                outputs = (trained := copy.deepcopy(network))(batch).values
            outputs.square().sum().backward()
            found.append([outputs, [w.grad for w in trained.parameters()], trained.state_dict()])
        torch.testing.assert_close(*found, rtol=1e-8, atol=1e-9)


@pytest.mark.parametrize(("domain", "model"), MODELS)
def test_a_replayable_model_reads_no_value_and_stays_on_its_device(domain, model):
    """On tensors that claim to be on a GPU and hold no data, either would raise."""
    signal = SIGNALS[domain][1]()
    network, _, loaded = build([f"domain={domain}", f"model={model}"], signal)
    if not replay.replayable(network.float().train()):
        pytest.skip("never recorded")
    (batch,) = loaded.padding.split(signal.take(torch.arange(len(signal))), [len(signal)])
    network(batch)  # as the first step does, this fills what the dataset remembers
    mode = FakeTensorMode()

    def pretend(tensor):
        return FakeTensor(mode, tensor.detach().to("meta"), torch.device("cuda:0"))

    state = {n: pretend(t) for n, t in [*network.named_parameters(), *network.named_buffers()]}
    if domain == "graphs":
        memory = batch.origin.memory
        memory.update({key: pretend(table) for key, table in memory.items()})
    batch = batch.map(pretend)
    with mode, loaded.padding.masked(batch):
        assert torch.func.functional_call(network, state, (batch,)).values.is_cuda


def train_twice(cli, monkeypatch, *words):
    """On the CPU, with a GPU's batches and operators: replaying tapes, and then not."""
    tapes, batches = imitate_cuda_graphs(monkeypatch), descent.TrainingBatches

    def padded(signal, *arguments, **options):
        padding = GraphPadding() if isinstance(signal, Graphs) else Padding()
        return batches(signal, *arguments, **options | {"padding": padding})

    monkeypatch.setattr(descent, "TrainingBatches", padded)
    monkeypatch.setattr(torch.Tensor, "is_cpu", False, raising=False)
    for name, runner in (("replayed", replay.Replayed), ("plain", lambda step: step)):
        monkeypatch.setattr(module, "Replayed", runner)
        ran = cli("train", *QUICK, *words, "trainer=cpu", f"out={name}")
        assert ran.status == 0, ran.err
    assert tapes
    return weights("replayed"), weights("plain")


@pytest.mark.parametrize(("domain", "model"), MODELS)
def test_replaying_a_models_steps_gives_the_same_weights(cli, monkeypatch, domain, model):
    network = build([f"domain={domain}", f"model={model}"], SIGNALS[domain][1]())[0]
    if not replay.replayable(network):
        pytest.skip("never recorded")
    small = {"grids": ["protocol.test=0.97"], "sets": ["data.samples=48"]}.get(domain, [])
    small += ["model.width=4", "model.features=8"] * (model in ("p4", "p4m", "p4_centred"))
    small += [] if model == "photo_cnn" else ["domain.groups=[]"]  # which augments with them
    words = *DATA[domain], *small, "model.claims=[]", f"model={model}"
    replayed, plain = train_twice(cli, monkeypatch, *words)
    assert replayed == plain


def test_replaying_keeps_clipping_and_a_regressions_scale(cli, monkeypatch):
    words = *toy(NUMBERS), "trainer.gradient_clip_val=0.1"
    replayed, plain = train_twice(cli, monkeypatch, *words)
    assert replayed == plain


def test_a_value_that_python_reads_between_steps_would_be_frozen(cli, monkeypatch):
    """So the tests above can fail."""
    step = module.Learner.step

    def steered(learner, batch):
        learner.lr.fill_(0.01 / (1 + learner.steps_done))
        return step(learner, batch)

    monkeypatch.setattr(module.Learner, "step", steered)
    replayed, plain = train_twice(cli, monkeypatch, *DATA["graphs"])
    assert replayed != plain


def test_user_code_is_never_recorded():
    network, _, domain = build(["domain=graphs"], random_graphs())
    assert replay.replayable(network, random_graphs(), stretch)
    assert not replay.replayable(network, domain.groups["permutation"])
    assert not replay.replayable(network, lambda signal: signal)
    network.head = type("Own", (torch.nn.Identity,), {"__module__": "own"})()
    assert not replay.replayable(network)


@pytest.mark.gpu
@pytest.mark.parametrize(("domain", "model"), MODELS)
@pytest.mark.parametrize("recorded", ["false", "true"])
def test_each_model_trains_on_a_gpu_and_keeps_its_claims(cli, domain, model, recorded):
    words = [f"model={model}", "trainer=gpu", f"trainer.replay={recorded}"]
    ran = cli("train", *DATA[domain], *QUICK, *words, "out=run")
    assert ran.status == 0, ran.err
    assert all(c["holds"] for c in load("run/results.json")["symmetry"].values() if c["claimed"])


@pytest.mark.gpu
@pytest.mark.parametrize("domain", DATA)
def test_replayed_steps_learn_what_plain_ones_do(cli, domain, monkeypatch):
    words = [*DATA[domain], *QUICK, "trainer=gpu", "trainer.precision=32", "optim.lr=0.001"]
    words += ["model.dropout=0"] * (domain == "sets")
    monkeypatch.setattr(torch.backends.cudnn, "allow_tf32", False)
    replays, original = [], torch.cuda.CUDAGraph.replay
    monkeypatch.setattr(torch.cuda.CUDAGraph, "replay", lambda g: replays.append(original(g)))
    assert cli("train", *words, "trainer.replay=true", "out=replayed").status == 0
    assert replays
    replays.clear()
    assert cli("train", *words, "out=plain").status == 0
    assert not replays
    losses = (
        np.genfromtxt(Path(out, "fits/fold0-seed0/curve.csv"), delimiter=",", names=True)
        for out in ("replayed", "plain")
    )
    np.testing.assert_allclose(*(curve["train_loss"] for curve in losses), rtol=5e-3)
