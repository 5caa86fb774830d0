"""What one would write with stock libraries in place of each of gdlbench's functions."""

import copy
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

import networkx
import numpy as np
import optuna
import pandas as pd
import torch
from matplotlib.figure import Figure
from scipy.stats import special_ortho_group, ttest_rel
from torch import Tensor, nn
from torch.nn import functional as F
from torch_geometric.data import Batch, Data
from torch_geometric.loader import DataLoader
from torch_geometric.nn import GraphConv, global_add_pool
from torch_geometric.utils import to_networkx
from torchvision import datasets, transforms

CLASSES, BATCH_SIZE = 10, 64


def cnn(in_channels: int, out_channels: int) -> nn.Sequential:
    return nn.Sequential(
        *(nn.Conv2d(in_channels, 16, 3, 2, 1), nn.ReLU(), nn.Conv2d(16, 32, 3, 2, 1), nn.ReLU()),
        *(nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(32, out_channels)),
    )


class DeepSets(nn.Module):
    def __init__(self, in_channels: int, out_channels: int) -> None:
        super().__init__()
        self.points = nn.Sequential(nn.Linear(in_channels, 64), nn.ReLU(), nn.Linear(64, 64))
        self.head = nn.Linear(64, out_channels)

    def forward(self, x: Tensor) -> Tensor:
        return self.head(self.points(x).amax(1))


class GNN(nn.Module):
    def __init__(self, in_channels: int, out_channels: int, hidden: int = 64) -> None:
        super().__init__()
        self.first, self.second = GraphConv(in_channels, hidden), GraphConv(hidden, hidden)
        self.head = nn.Linear(hidden, out_channels)

    def nodes(self, graphs: Data) -> Tensor:
        x = self.first(graphs.x, graphs.edge_index).relu()
        return self.second(x, graphs.edge_index).relu()

    def forward(self, graphs: Data) -> Tensor:
        return self.head(global_add_pool(self.nodes(graphs), graphs.batch))


class Mean(nn.ModuleList):
    def forward(self, x: Tensor) -> Tensor:
        return torch.stack([model(x).softmax(1) for model in self]).mean(0).log()


def load(make: Callable[[], nn.Module], path: Path) -> nn.Module:
    model = make()
    model.load_state_dict(torch.load(path))
    return model.eval()


@torch.no_grad()
def outputs(model: Callable[[Any], Tensor], batches: Iterable[Any]) -> Tensor:
    return torch.cat([model(batch) for batch in batches])


def predict(model: nn.Module, batches: Iterable[Any]) -> pd.DataFrame:
    table = pd.DataFrame(outputs(model, batches).softmax(1).numpy())
    return table.assign(prediction=table.idxmax(axis=1))


def photos(folder: Path) -> Iterable[Tensor]:
    prepare = transforms.Compose([transforms.Resize((48, 64)), transforms.ToTensor()])
    return (images for images, _ in DataLoader(datasets.ImageFolder(folder, prepare), BATCH_SIZE))


def clouds(folder: Path, points: int = 256) -> Iterable[Tensor]:
    def read(path: str) -> Tensor:
        cloud = torch.from_numpy(np.loadtxt(path, np.float32))
        cloud = cloud[torch.randperm(len(cloud))[:points]] - cloud.mean(0)
        return cloud / cloud.norm(dim=1).max()

    files = datasets.DatasetFolder(folder, read, (".xyz",))
    return (batch for batch, _ in DataLoader(files, BATCH_SIZE))


def export(model: nn.Module, example: Tensor, path: Path) -> None:
    varying = ({0: torch.export.Dim.AUTO},)
    torch.export.save(torch.export.export(model, (example,), dynamic_shapes=varying), path)


def draw_images(images: Tensor, path: Path) -> None:
    figure = Figure(figsize=(8.8, 7.2))
    for axes, image in zip(figure.subplots(3, 4).flat, images, strict=False):
        axes.imshow(image.permute(1, 2, 0))
        axes.set_axis_off()
    figure.savefig(path)


def draw_graphs(graphs: Iterable[Data], path: Path) -> None:
    figure = Figure(figsize=(8.8, 7.2))
    for axes, graph in zip(figure.subplots(3, 4).flat, graphs, strict=False):
        networkx.draw(to_networkx(graph, to_undirected=True), ax=axes, node_size=20)
    figure.savefig(path)


@torch.no_grad()
def largest_error(model: nn.Module, inputs: Tensor, moves: Sequence[Callable]) -> float:
    model, inputs = copy.deepcopy(model).double().eval(), inputs.double()
    plain = model(inputs)
    return max((model(move(inputs)) - plain).abs().max().item() for move in moves)


@torch.no_grad()
def assert_equivariant(model: GNN, graphs: Sequence[Data], draws: int) -> None:
    model, batch = copy.deepcopy(model).double().eval(), Batch.from_data_list(graphs)
    batch.x = batch.x.double()
    plain = model.nodes(batch)
    for _ in range(draws):
        order = torch.randperm(batch.num_nodes)
        renamed = Data(batch.x[order], order.argsort()[batch.edge_index])
        torch.testing.assert_close(model.nodes(renamed), plain[order])


def quarter_turn_mean(model: nn.Module, images: Tensor) -> Tensor:
    return torch.stack([model(images.rot90(turns, (2, 3))) for turns in range(4)]).mean(0)


def frame_mean(model: nn.Module, points: Tensor) -> Tensor:
    centred = points - points.mean(1, keepdim=True)
    axes = torch.linalg.eigh(centred.mT @ centred).eigenvectors
    axes = axes * axes.det()[:, None, None]
    signs = torch.tensor([[1, 1, 1], [-1, -1, 1], [1, -1, -1], [-1, 1, -1]])
    return torch.stack([model(points @ (axes * sign)) for sign in signs]).mean(0)


def detectability(points: Tensor, steps: int = 500) -> float:
    """The accuracy with which a perceptron on random features tells clouds from rotated ones."""
    rotations = torch.from_numpy(special_ortho_group.rvs(3, len(points))).float()
    linear = nn.Linear(3, 128)
    both = torch.cat([points, points @ rotations])
    features = outputs(lambda x: linear(x).relu().mean(1), both.split(BATCH_SIZE))
    features = (features - features.mean(0)) / (features.std(0) + 1e-6)
    is_copy = (torch.arange(len(both)) >= len(points)).float()
    held, train = torch.randperm(len(both)).tensor_split([len(both) // 3])
    classifier = nn.Sequential(nn.Linear(128, 64), nn.ReLU(), nn.Linear(64, 1), nn.Flatten(0))
    adam = torch.optim.AdamW(classifier.parameters(), 1e-2)
    for index in train[torch.randint(len(train), (steps, 256))]:
        adam.zero_grad()
        F.binary_cross_entropy_with_logits(classifier(features[index]), is_copy[index]).backward()
        adam.step()
    return ((classifier(features[held]) > 0) == is_copy[held]).float().mean().item()


def accuracy(model: nn.Module, graphs: Sequence[Data]) -> float:
    found = outputs(model.eval(), DataLoader(graphs, 4 * BATCH_SIZE)).argmax(1)
    return (found == torch.cat([graph.y for graph in graphs])).float().mean().item()


def fit(data: dict[str, list], epochs: int, lr: float, hidden: int = 64) -> tuple[GNN, float]:
    """The model of the best epoch, and its validation accuracy."""
    model, kept = GNN(data["train"][0].num_features, CLASSES, hidden), []
    adam = torch.optim.AdamW(model.parameters(), lr)
    for _ in range(epochs):
        for batch in DataLoader(data["train"], BATCH_SIZE, shuffle=True):
            adam.zero_grad()
            F.cross_entropy(model.train()(batch), batch.y).backward()
            adam.step()
        kept.append((copy.deepcopy(model), accuracy(model, data["validation"])))
    return max(kept, key=lambda pair: pair[1])


def compare(data: dict[str, list], epochs: int, seeds: int) -> float:
    """The p-value of the difference between two widths."""
    scores = [
        [accuracy(fit(data, epochs, 3e-3, hidden)[0], data["test"]) for _ in range(seeds)]
        for hidden in (64, 32)
    ]
    figure = Figure()
    figure.subplots().boxplot(scores)
    figure.savefig("comparison.png")
    return ttest_rel(*scores).pvalue


def tune(data: dict[str, list], epochs: int, trials: int) -> float:
    models = []

    def objective(trial: optuna.Trial) -> float:
        model, score = fit(data, epochs, trial.suggest_float("lr", 1e-4, 1e-2, log=True))
        models.append(model)
        return score

    optuna.logging.set_verbosity(optuna.logging.WARNING)
    study = optuna.create_study(direction="maximize")
    study.optimize(objective, trials)
    return accuracy(models[study.best_trial.number], data["test"])
