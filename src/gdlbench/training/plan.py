"""From a config to all that its run needs, checked before anything is written."""

import copy
import hashlib
import math
import shutil
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch

from gdlbench import instantiate
from gdlbench.blueprint import Signal
from gdlbench.blueprint.dry_run import dry_run
from gdlbench.blueprint.estimator import with_estimator
from gdlbench.blueprint.stages import stages
from gdlbench.config.schema import Config
from gdlbench.data.batches import batch_count, in_order
from gdlbench.data.dataset import Dataset
from gdlbench.data.locations import objects_folder
from gdlbench.data.splits import Split, has_own_split, make_splits, settle_protocol, units
from gdlbench.domains import Domain
from gdlbench.domains.opening import open_data
from gdlbench.errors import InputError
from gdlbench.runs.schema import DataInfo, TargetInfo, TaskInfo
from gdlbench.tasks.metrics import Metric
from gdlbench.training.parts import check_parts
from gdlbench.training.transfer import Start

MIN_AUTO_EPOCHS = 3
#: A tiny dataset gets about so many, whatever `trainer.auto_epochs` says.
FEW_STEPS = 200


@dataclass(frozen=True, eq=False)
class Plan:
    #: As the user asked for it, `auto` and all.
    requested: Config
    #: With the protocol and the number of epochs settled.
    config: Config
    data: Path
    dataset: Dataset
    splits: list[Split]
    #: Those that gradient descent trains. A model with none has no learning rate and no epochs.
    parameters: int
    #: The model's E, θ, P and I, with the size of the signal after each.
    stages: list[dict[str, Any]]
    #: The user's own modules that the run imports, by their path under their folder.
    code: dict[str, Path]

    @property
    def folds(self) -> dict[int, Split]:
        """The splits that the run trains on."""
        only = self.config.protocol.fold
        return {n: split for n, split in enumerate(self.splits) if only in (None, n)}

    @property
    def metric(self) -> Metric:
        """The one that chooses among recipes."""
        return self.dataset.task.metrics[0]

    @property
    def fit_count(self) -> int:
        return len(self.folds) * self.config.seeds

    @property
    def test_ratio(self) -> float:
        """Test samples for each one that a fit could learn from."""
        fraction = self.config.protocol.fraction
        known = sum(len(split.train) / fraction + len(split.validation) for split in self.splits)
        return sum(len(split.test) for split in self.splits) / known

    @property
    def units(self) -> np.ndarray:
        """A number for each sample, shared by those that splits keep together."""
        return units(self.dataset, self.config.protocol.split)

    @property
    def identity(self) -> dict[str, Any]:
        """All that decides the run's results."""
        splits = hashlib.sha256(repr([split.plain() for split in self.splits]).encode())
        code = {n: hashlib.sha256(p.read_bytes()).hexdigest() for n, p in self.code.items()}
        start = {"init": Start(self.config, self.dataset).digest} if self.config.init else {}
        return {
            "requested": self.requested.plain(),
            "data": self.dataset.fingerprint,
            "splits": splits.hexdigest()[:16],
            "code": code | start,
        }

    def copy_code(self, folder: Path) -> None:
        for name, source in self.code.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source, folder / name)

    def describe_data(self) -> DataInfo:
        dataset, data, protocol = self.dataset, self.config.data, self.config.protocol
        official = protocol.name == "holdout" and has_own_split(dataset)
        way = "official test set" if official else f"{protocol.split} holdout"
        if official and len(self.splits) > 1:
            way = f"{len(self.splits)} official splits"
        if protocol.folds:
            way = f"{protocol.folds} {protocol.split} folds"
        if protocol.folds and protocol.repeats > 1:
            way += f", repeated {protocol.repeats} times"
        if protocol.name == "file" and protocol.path:
            count = len(self.splits)
            way = f"{f'{count} folds' if count > 1 else 'the split'} of {Path(protocol.path).name}"
        if protocol.fold is not None and len(self.splits) > 1:
            way = f"fold {protocol.fold} of {way}"
        if protocol.fraction < 1:
            way += f", {100 * protocol.fraction:g}% of the training data"
        for subset, group in (("training", data.transform_train), ("test", data.transform_test)):
            if group:
                way += f", {subset} samples transformed by {group}"
        task = dataset.task
        return DataInfo(
            name=data.title,
            fingerprint=dataset.fingerprint,
            samples=len(dataset),
            protocol=way,
            test_samples=len({n for split in self.folds.values() for n in split.test.tolist()}),
            labels=task.labels,
            task=TaskInfo(
                spec=task.spec(),
                width=task.width,
                metrics=[*task.metrics],
                trivial_name=task.trivial_name,
                figure=task.figure,
                targets={
                    name: TargetInfo(labels=own.labels, figure=own.figure)
                    for name, own in task.by_target.items()
                },
            ),
            space=asdict(dataset.space),
            preparation=dataset.preparation,
            skipped=dataset.skipped,
        )


class Planner:
    """Plans that share a dataset read it once, and split it once."""

    def __init__(self) -> None:
        self.opened: dict[str, tuple[Domain, Path, Dataset]] = {}
        self.splits: dict[Any, list[Split]] = {}

    def open(self, config: Config) -> tuple[Domain, Path, Dataset]:
        key = repr((config.domain.target, config.data.target_, config.data.options))
        if key not in self.opened:
            self.opened[key] = open_data(config)
        return self.opened[key]

    def plan(self, config: Config) -> Plan:
        domain, path, dataset = self.open(config)
        protocol = settle_protocol(config.protocol, dataset)
        if (path, protocol) not in self.splits:
            self.splits[path, protocol] = make_splits(dataset, protocol)
        splits = self.splits[path, protocol]
        validated = all(len(split.validation) for split in splits)
        keep = kept_epoch(config, validated)
        network = domain.build(config.model, dataset.space, dataset.task)
        dry_run(network, batch := next(in_order(dataset.signal, splits[0].train[:2])))
        task = copy.deepcopy(dataset.task)
        check_parts(config, network, task, dataset.targets(splits[0].train), validated)
        if config.init:
            Start(config, dataset).check(network, batch, splits)
        parameters = 0 if with_estimator(network) else sum(map(torch.numel, network.parameters()))
        sized = with_batch_size(config, dataset.signal, splits[0])
        settled = sized.updated(
            protocol=protocol.model_dump(),
            trainer={
                "max_epochs": epochs(sized, dataset, splits[0]) if parameters else 1,
                "keep": keep,
            },
        )
        layers = [stage.plain() for stage in stages(network)]
        return Plan(config, settled, path, dataset, splits, parameters, layers, own_code(config))


def make_plans(configs: list[Config]) -> list[Plan]:
    return list(map(Planner().plan, configs))


def kept_epoch(config: Config, validated: bool) -> str:
    if config.trainer.keep == "best" and not validated:
        raise InputError(
            "trainer.keep=best needs validation samples, and a split has none. "
            "Set trainer.keep=last or, if there are enough samples, raise protocol.validation."
        )
    return "best" if validated and config.trainer.keep != "last" else "last"


def passes(config: Config, dataset: Dataset) -> int:
    """How often an epoch goes through its samples. Fewer nodes do not make for fewer steps."""
    own = config.data.passes * dataset.signal.passes
    return own * (config.protocol.passes if dataset.signal.separable else 1)


def epochs(config: Config, dataset: Dataset, split: Split) -> int:
    if config.trainer.max_epochs != "auto":
        return config.trainer.max_epochs
    steps = batch_count(len(split.train), int(config.data.batch_size)) * passes(config, dataset)
    enough = config.trainer.auto_steps / steps
    most = max(config.trainer.auto_epochs, FEW_STEPS // steps)
    return max(MIN_AUTO_EPOCHS, min(math.ceil(enough), most))


def with_batch_size(config: Config, signal: Signal, split: Split) -> Config:
    """`auto` fills a batch with a fixed amount of work. Heavier samples get fewer steps instead."""
    if config.data.batch_size != "auto":
        return config
    trainer, sampled = config.trainer, torch.from_numpy(split.train[:: 1 + len(split.train) // 500])
    fitting = trainer.auto_load * len(sampled) / signal.take(sampled).load
    steps = math.ceil(trainer.auto_steps * min(1, fitting / 2))
    return config.updated(
        data={"batch_size": max(2, round(fitting))}, trainer={"auto_steps": steps}
    )


def own_code(config: Config) -> dict[str, Path]:
    if not any(instantiate.user_code(config.plain())):
        return {}
    return instantiate.imported_from([*map(Path, config.code), objects_folder()])
