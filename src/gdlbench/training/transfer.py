"""Starting from another run's weights. They are read as plain tensors, so none of its code runs."""

import hashlib
import logging
from typing import Any

from torch import Tensor, nn
from torch.nn.modules.batchnorm import _BatchNorm

from gdlbench.blueprint import Blueprint, Signal
from gdlbench.blueprint.dry_run import dry_run
from gdlbench.blueprint.evaluation import last_layer
from gdlbench.config.schema import Config
from gdlbench.data.dataset import Dataset
from gdlbench.data.splits import Split
from gdlbench.errors import InputError
from gdlbench.runs.folder import RunFolder
from gdlbench.runs.migration import migrated_weights
from gdlbench.runs.overlap import samples_met
from gdlbench.storage import read_tensors

log = logging.getLogger(__name__)


class Start:
    """The run that `init` names."""

    def __init__(self, config: Config, dataset: Dataset) -> None:
        self.config, self.dataset, self.run = config, dataset, RunFolder.open(str(config.init))

    def fit_for(self, fold: int, seed: int) -> dict[str, Any]:
        """That of the same fold if there is one: on the same splits, it saw no test sample."""
        return min(self.run.results["fits"], key=lambda f: (f["fold"] != fold, f["seed"] != seed))

    def weights(self, fold: int, seed: int) -> dict[str, Tensor]:
        fit = self.fit_for(fold, seed)
        path = self.run.fit_folder(fit["fold"], fit["seed"]) / "weights.pt"
        stored = read_tensors(path)
        if not isinstance(stored, dict) or not all(isinstance(v, Tensor) for v in stored.values()):
            raise InputError(f"{path} does not hold a model's weights.")
        stored = migrated_weights(stored, {}) if self.run.results["format"] == 1 else stored
        return {name.removeprefix("network."): values for name, values in stored.items()}

    @property
    def digest(self) -> str:
        files = (folder / "weights.pt" for folder in self.run.fit_folders)
        digests = (hashlib.sha256(file.read_bytes()).digest() for file in files if file.exists())
        return hashlib.sha256(b"".join(digests)).hexdigest()

    def load(self, network: Blueprint, batch: Signal, fold: int, seed: int) -> list[str]:
        """Copy what agrees in name and shape, and give the names of the weights left fresh."""
        stored, own = self.weights(fold, seed), network.state_dict()
        last, _ = last_layer(network, lambda: dry_run(network, batch))
        output = f"{last or 'output'}."  # the layer for the labels
        theirs = self.run.data["labels"], self.run.config.data.options.get("target")
        alike = theirs == (self.dataset.task.labels, self.config.data.options.get("target"))
        fitting = {n: stored[n] for n in own if n in stored and stored[n].shape == own[n].shape}
        weights = dict(network.named_parameters())
        if 2 * len(weights.keys() & fitting) < len(weights):
            raise InputError(
                f"Only {len(weights.keys() & fitting)} of this model's {len(weights)} weights are "
                f"in {self.run.path}, by name and shape. Use its model={self.run.config.model.name}"
                ", with the settings in its config.yaml."
            )
        taken = {n: v for n, v in fitting.items() if alike or not n.startswith(output)}
        for name in [n for n in taken if n.startswith("standardise.") and n.endswith("gain")]:
            taken[name] = taken[name].where(taken[name] != 0, own[name])  # new one-hot channels
        network.load_state_dict(taken, strict=False)
        if self.config.freeze:
            body = {n for n in taken if not n.startswith(output) and "head" not in n.split(".")}
            for name in weights.keys() & body:
                weights[name].requires_grad_(False)
            for name, norm in network.named_modules():
                if isinstance(norm, _BatchNorm) and f"{name}.running_mean" in body:
                    norm.register_forward_pre_hook(keep_statistics)
        return [name for name in weights if name not in taken]

    def check(self, network: Blueprint, batch: Signal, splits: list[Split]) -> None:
        fresh = self.load(network, batch, 0, self.config.seed)
        log.info("Starting from %s. Left fresh: %s.", self.run.path, ", ".join(fresh) or "nothing")
        trained = samples_met(self.run, ["train"], self.dataset, self.config.data.title)
        leaked = set[int]()
        for fold, split in enumerate(splits):
            if self.config.protocol.fold in (None, fold):
                leaked |= trained[self.fit_for(fold, self.config.seed)["fold"]] & {*split.test}
        if leaked:
            log.warning(
                "%s was trained on %s of the samples that this run tests on, so the scores will be "
                "too good. Keep them apart with its protocol, or with a split of your own.",
                self.run.path,
                f"{len(leaked):,}",
            )


def keep_statistics(norm: nn.Module, _: Any) -> None:
    norm.training = False
