"""Each function and command but `train`, against stock/functions.py with the very same module."""

import io
import os
import tempfile
import time
from argparse import Namespace
from collections.abc import Callable
from contextlib import chdir, redirect_stderr, redirect_stdout
from functools import cache, partial
from pathlib import Path
from statistics import median
from typing import Any
from unittest.mock import patch

import numpy as np
import torch
from PIL import Image
from torch import Tensor, nn
from torch_geometric.data import Batch, Data
from torch_geometric.datasets import TUDataset
from torch_geometric.loader import DataLoader
from torch_geometric.nn import global_add_pool
from torchvision.models import resnet18

import gdlbench
from benchmarks.timing import Rows, picked
from gdlbench.cli.main import dispatch
from stock import functions as stock
from stock.functions import BATCH_SIZE, CLASSES

QUIET = "logger=none", "protocol=holdout", f"data.batch_size={BATCH_SIZE}"
EPOCHS, SEEDS, TRIALS, DRAWS = 4, 3, 6, 32
#: A quicker job is repeated for so long.
LEAST_SECONDS = 0.1

#: Our job and its twin.
Pair = tuple[Callable[[], object], Callable[[], object]]


def images(count: int) -> Tensor:
    return torch.rand(count, 1, 32, 32)


def clouds(count: int) -> Tensor:
    return torch.randn(count, 256, 3) * torch.tensor([1.0, 2, 3])


def graphs(count: int, nodes: int = 30) -> list[Data]:
    ends = torch.randint(nodes, (count, 2, 2 * nodes))
    return [
        Data(torch.randn(nodes, 8), torch.cat([e, e.flip(0)], 1), y=torch.tensor([n % CLASSES]))
        for n, e in enumerate(ends)
    ]


def class_folders(count: int, suffix: str, write: Callable[[Path], None]) -> Path:
    if not (root := Path(f"{count}-{suffix}")).exists():
        for number in range(count):
            (folder := root / str(number % CLASSES)).mkdir(parents=True, exist_ok=True)
            write(folder / f"{number}.{suffix}")
    return root


def photos(count: int) -> Path:
    def write(path: Path) -> None:
        coarse = torch.randint(256, (60, 80, 3), dtype=torch.uint8)
        Image.fromarray(coarse.numpy()).resize((640, 480)).save(path)

    return class_folders(count, "jpg", write)


def cloud_files(count: int) -> Path:
    return class_folders(count, "xyz", lambda p: np.savetxt(p, torch.randn(2048, 3), "%.5f"))


def tu_folder(count: int) -> Path:
    batch, folder = Batch.from_data_list(graphs(count)), Path(f"{count}-tu/TU/raw")
    parts = {
        "A": batch.edge_index.T + 1,
        "graph_indicator": batch.batch + 1,
        "graph_labels": batch.y,
        "node_labels": batch.x.argmax(1),
    }
    folder.mkdir(parents=True)
    for name, numbers in parts.items():
        np.savetxt(folder / f"TU_{name}.txt", numbers, "%d", ", ")
    return folder


#: For each kind of input: its domain, the module and its channels, and the twin's batches.
KINDS: dict[Callable[[int], Any], tuple[str, Callable[..., nn.Module], int, Callable]] = {
    images: ("grids", stock.cnn, 1, partial(torch.split, split_size_or_sections=BATCH_SIZE)),
    clouds: ("sets", stock.DeepSets, 3, partial(torch.split, split_size_or_sections=BATCH_SIZE)),
    graphs: ("graphs", stock.GNN, 8, partial(DataLoader, batch_size=BATCH_SIZE)),
    photos: ("grids", stock.cnn, 3, stock.photos),
    cloud_files: ("sets", stock.DeepSets, 3, stock.clouds),
}


def fresh() -> str:
    return tempfile.mkdtemp(dir=Path.cwd())


@cache
def trained(kind: Callable[[int], Any], *words: str) -> tuple[Any, Callable[[], Any]]:
    """A run on 100 such inputs, and how the twin loads such a module."""
    (domain, make, channels, _), data = KINDS[kind], kind(100)
    if isinstance(data, Path):
        words, data = (*words, f"domain={domain}", "data=files", f"data.path={data}"), None
    elif isinstance(data, Tensor):
        data = data, torch.arange(100) % CLASSES
    settings = *QUIET, "trainer.max_epochs=1", *words, f"out={fresh()}"
    torch.save(make(channels, CLASSES).state_dict(), weights := Path(fresh(), "weights.pt"))
    load = partial(stock.load, partial(make, channels, CLASSES), weights)
    return gdlbench.train(*settings, model=make, data=data), load


def predict(kind: Callable[[int], Any], count: int) -> Pair:
    (run, load), inputs, batches = trained(kind), kind(count), KINDS[kind][3]
    return partial(gdlbench.predict, run, inputs), lambda: stock.predict(load(), batches(inputs))


def embed(count: int) -> Pair:
    (run, load), inputs = trained(graphs), graphs(count)

    def twin() -> Tensor:
        model, batches = load(), DataLoader(inputs, BATCH_SIZE)
        return stock.outputs(lambda x: global_add_pool(model.nodes(x), x.batch), batches)

    return partial(gdlbench.embed, run, inputs), twin


def load(fits: int) -> Pair:
    run, twin = trained(graphs, *(["protocol=kfold", f"protocol.folds={fits}"] if fits > 1 else []))
    return partial(gdlbench.load, run), lambda: [twin() for _ in range(fits)]


def call(kind: Callable[[int], Any], count: int) -> Pair:
    (run, load), inputs = trained(kind), kind(count)
    batch = Batch.from_data_list(inputs) if kind is graphs else inputs
    return tuple(partial(stock.outputs, model, [batch]) for model in (gdlbench.load(run), load()))


def export(fits: int) -> Pair:
    run, load = trained(images, *(["protocol=kfold", f"protocol.folds={fits}"] if fits > 1 else []))
    return (
        lambda: dispatch(["export", str(run.path), "--trust", "-o", f"{fresh()}/model.pt2"]),
        lambda: stock.export(stock.Mean([load() for _ in range(fits)]), images(5), Path("a.pt2")),
    )


def audit(side: int) -> Pair:
    model, inputs = resnet18(), torch.rand(2, 3, side, side)
    turns = [partial(torch.rot90, k=k, dims=(2, 3)) for k in range(4)]
    return (
        partial(gdlbench.audit, model, inputs, "quarter_turn"),
        partial(stock.largest_error, model, inputs, turns),
    )


def assert_invariant(count: int) -> Pair:
    model, inputs = stock.DeepSets(3, CLASSES), clouds(count)
    shuffles = [lambda x: x[:, torch.randperm(x.shape[1])]] * DRAWS
    return (
        partial(gdlbench.assert_invariant, model, inputs, "permutation", elements=DRAWS),
        partial(stock.largest_error, model, inputs, shuffles),
    )


def assert_equivariant(count: int) -> Pair:
    model, inputs = stock.GNN(8, CLASSES), graphs(count)
    how = {"elements": DRAWS, "call": stock.GNN.nodes}
    return (
        partial(gdlbench.assert_equivariant, model, inputs, "permutation", **how),
        partial(stock.assert_equivariant, model, inputs, DRAWS),
    )


def audit_data(count: int) -> Pair:
    """Both sides find the clouds on disk, prepared."""
    words = "audit", "--data", "data=shapes", f"data.samples={2 * count}", "--group", "rotation"
    torch.save(clouds(count), path := f"{count}.pt")
    ours = partial(dispatch, [*words, "--samples", str(count)])
    ours()
    return ours, lambda: stock.detectability(torch.load(path))


def symmetrize(kind: Callable[[int], Tensor], group: str, twin: Callable, count: int) -> Pair:
    _, make, channels, _ = KINDS[kind]
    model, batches = make(channels, CLASSES).eval(), [kind(count)]
    sides = gdlbench.symmetrize(model, group), partial(twin, model)
    return tuple(partial(stock.outputs, side, batches) for side in sides)


def describe(domain: str, folder: Path) -> None:
    with patch.dict(os.environ, GDLBENCH_CACHE=fresh()):
        dispatch(["data", f"domain={domain}", "data=files", f"data.path={folder}"])


def data_of_photos(count: int) -> Pair:
    def twin() -> None:
        torch.save(pixels := torch.cat([*stock.photos(folder)]), "photos.pt")
        stock.draw_images(pixels[:12], Path("photos.png"))

    return partial(describe, "grids", folder := photos(count)), twin


def data_of_graphs(count: int) -> Pair:
    def twin() -> None:
        dataset = TUDataset(folder.parents[1], "TU", force_reload=True)
        stock.draw_graphs(dataset[:12], Path("graphs.png"))

    return partial(describe, "graphs", folder := tu_folder(count)), twin


def study(function: Callable[..., Any], words: list[str], twin: Callable, count: int) -> Pair:
    data = {"train": graphs(count), "validation": graphs(count // 5), "test": graphs(count // 5)}
    words = [*words, "logger=none", f"data.batch_size={BATCH_SIZE}", f"trainer.max_epochs={EPOCHS}"]
    return (
        lambda: function(*words, f"out={fresh()}", model=stock.GNN, data=data),
        partial(twin, data, EPOCHS),
    )


COMPARED = ["models=module,module+args.hidden=32", "optim.lr=3e-3", f"seeds={SEEDS}"]
SEARCHED = ["optim.lr=tag(log,interval(1e-4,1e-2))", f"trials={TRIALS}", "prune=false"]
#: Each case, and its small and large size.
CASES: dict[str, tuple[Callable[[int], Pair], int, int]] = {
    "`predict`, photos": (partial(predict, photos), 10, 500),
    "`predict`, files of clouds": (partial(predict, cloud_files), 10, 500),
    "`predict`, PyG graphs": (partial(predict, graphs), 10, 10_000),
    "`predict`, images in a tensor": (partial(predict, images), 10, 10_000),
    "`predict`, clouds in a tensor": (partial(predict, clouds), 10, 4000),
    "`embed`, PyG graphs": (embed, 10, 10_000),
    "`load`, fits": (load, 1, 10),
    "a loaded model, graphs": (partial(call, graphs), 1, 1000),
    "a loaded model, images": (partial(call, images), 1, 1000),
    "`export`, fits": (export, 1, 5),
    "`audit` of ResNet-18, pixels a side": (audit, 32, 160),
    "`assert_invariant`, clouds": (assert_invariant, 4, 100),
    "`assert_equivariant`, graphs": (assert_equivariant, 4, 200),
    "`audit --data`, clouds": (audit_data, 100, 4000),
    "`symmetrize` over quarter turns, images": (
        partial(symmetrize, images, "quarter_turn", stock.quarter_turn_mean),
        *(1, 1000),
    ),
    "`symmetrize` over frames, clouds": (
        partial(symmetrize, clouds, "rotation", stock.frame_mean),
        *(1, 250),
    ),
    "`data`, photos": (data_of_photos, 20, 500),
    "`data`, graphs in a TU folder": (data_of_graphs, 100, 5000),
    "`compare`, graphs": (
        partial(study, gdlbench.compare, COMPARED, partial(stock.compare, seeds=SEEDS)),
        *(100, 1000),
    ),
    "`tune`, graphs": (
        partial(study, gdlbench.tune, SEARCHED, partial(stock.tune, trials=TRIALS)),
        *(100, 1000),
    ),
}
#: What our side does beyond its twin, by the start of a case's name.
MORE = {
    "`predict`": "runs in float64, checks each input, and marks unfamiliar ones",
    "`embed`": "checks each input",
    "`load`": "checks the files, and builds each module twice",
    "`export`": "runs the program on other inputs",
    "`audit` of": "measures each layer",
    "`assert": "measures each layer, and tests that the inputs matter",
    "`data`": "checks each input, and finds duplicates",
    "`compare`": "stores each fit, checks its symmetry, and writes a report",
    "`tune`": "stores each trial, and fits the winner again",
}


def seconds(job: Callable[[], object]) -> float:
    start, calls = time.perf_counter(), 0
    while (spent := time.perf_counter() - start) < LEAST_SECONDS:
        job()
        calls += 1
    return spent / calls


def cells(pair: Pair, repeats: int) -> tuple[str, str]:
    pairs = [[*map(seconds, pair)] for _ in range(repeats)]
    sides = (1e3 * median(side) for side in zip(*pairs, strict=True))
    times = " / ".join(f"{ms:,.{0 if ms >= 10 else 2}f}" for ms in sides)
    return times, f"{median(plain / own for own, plain in pairs):.2g}×"


def rows(options: Namespace) -> Rows:
    yield "job", "sizes", "small, ms", "ratio", "large, ms", "ratio", "ours also"
    with (
        tempfile.TemporaryDirectory() as folder,
        chdir(folder),
        patch.dict(os.environ, GDLBENCH_CACHE=fresh(), CUDA_VISIBLE_DEVICES="-1"),
    ):
        for name in picked(CASES, options):
            case, *sizes = CASES[name]
            torch.manual_seed(0)
            with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):
                small, large = map(case, sizes)
                cells(small, 1)  # so that neither side is timed while it imports
                found = [*cells(small, options.repeats), *cells(large, options.repeats)]
            more = "".join(text for start, text in MORE.items() if name.startswith(start))
            yield name, "{:,} and {:,}".format(*sizes), *found, more
