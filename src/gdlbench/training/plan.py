"""From a config to all that its run needs, checked before anything is written."""

import inspect
import math
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from gdlbench import targets
from gdlbench.blueprint.stages import stages
from gdlbench.config.schema import Config
from gdlbench.data import cache
from gdlbench.data.batches import batch_count
from gdlbench.data.dataset import Dataset
from gdlbench.data.splits import Split, make_splits, settle_protocol
from gdlbench.domains import Domain, load_domain
from gdlbench.errors import InputError

MAX_AUTO_EPOCHS = 200
MIN_AUTO_EPOCHS = 3


@dataclass(frozen=True, eq=False)
class Plan:
    #: As the user asked for it, `auto` and all.
    requested: Config
    #: With the protocol and the number of epochs settled.
    config: Config
    data: Path
    dataset: Dataset
    splits: list[Split]
    parameters: int
    #: The model's E, θ, P and I, with the size of the signal after each.
    stages: list[dict[str, Any]]
    #: The user's own modules that the run imports, by their path under their folder.
    code: dict[str, Path]

    @property
    def fit_count(self) -> int:
        return len(self.splits) * self.config.seeds

    def describe_data(self) -> dict[str, Any]:
        dataset, protocol = self.dataset, self.config.protocol
        official = protocol.name == "holdout" and dataset.parts
        way = "official test set" if official else f"{protocol.split} holdout"
        if protocol.folds:
            way = f"{protocol.folds} {protocol.split} folds"
        return {
            "name": self.config.data.title,
            "fingerprint": dataset.fingerprint,
            "samples": len(dataset),
            "protocol": way,
            "test_samples": len(
                {sample for split in self.splits for sample in split.test.tolist()}
            ),
            "labels": dataset.labels,
            "space": asdict(dataset.signal.space),
            "preparation": dataset.preparation,
            "skipped": dataset.skipped,
        }


def open_data(config: Config) -> tuple[Domain, Path, Dataset]:
    """The config's domain, and its dataset, fetched and prepared if need be."""
    targets.search([Path(folder) for folder in config.code])
    domain = load_domain(config.domain)
    opener = targets.resolve("dataset reader", config.data.target_, domain.datasets)
    try:
        inspect.signature(opener).bind(**config.data.options)
    except TypeError as error:
        raise InputError(f"The settings under data do not fit its reader: {error}.") from None
    path = cache.prepare(config.data.title, opener, config.data.options)
    return domain, path, cache.load(path, domain.signal)


def make_plans(configs: list[Config]) -> list[Plan]:
    """A plan for each config. Those that share a dataset read it once, and split it once."""
    opened: dict[str, tuple[Domain, Path, Dataset]] = {}
    dealt: dict[Any, list[Split]] = {}
    plans = []
    for config in configs:
        key = repr((config.domain.target, config.data.target_, config.data.options))
        if key not in opened:
            opened[key] = open_data(config)
        domain, path, dataset = opened[key]
        protocol = settle_protocol(config.protocol, dataset)
        if (key, protocol) not in dealt:
            dealt[key, protocol] = make_splits(dataset, protocol)
        splits = dealt[key, protocol]
        network = domain.build(config.model, dataset.signal.space, dataset.outputs)
        parameters = sum(weight.numel() for weight in network.parameters())
        settled = config.updated(
            protocol=protocol.model_dump(), trainer={"max_epochs": epochs(config, splits[0])}
        )
        layers = [stage.plain() for stage in stages(network)]
        plans.append(
            Plan(config, settled, path, dataset, splits, parameters, layers, own_code(config))
        )
    return plans


def epochs(config: Config, split: Split) -> int:
    if config.trainer.max_epochs != "auto":
        return config.trainer.max_epochs
    enough = config.trainer.auto_steps / batch_count(len(split.train), config.data.batch_size)
    return max(MIN_AUTO_EPOCHS, min(math.ceil(enough), MAX_AUTO_EPOCHS))


def own_code(config: Config) -> dict[str, Path]:
    if not any(targets.foreign_targets(config.plain())):
        return {}
    return targets.imported_from([Path(folder) for folder in config.code])
