"""The typed values that everything below the config layer receives.

The `#:` comments are the manual's reference of settings: see scripts/reference.py.
"""

from importlib.util import find_spec
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator, model_validator

from gdlbench.config.equivalents import refuse_habit
from gdlbench.errors import InputError, unknown

Count = Annotated[int, Field(ge=1)]
Seed = Annotated[int, Field(ge=0, lt=2**32)]
Share = Annotated[float, Field(ge=0, lt=1)]
Positive = Annotated[float, Field(gt=0)]
#: A class as its `_target_`, beside its arguments.
Spec = dict[str, Any]

LOGGERS = ("wandb", "csv", "tensorboard")
MAX_TREES = 10_000


class Section(BaseModel):
    model_config = ConfigDict(
        extra="forbid", frozen=True, strict=True, allow_inf_nan=False, populate_by_name=True
    )


class OpenSection(Section):
    """A section whose YAML adds settings of its own, and may list the `choices` for each."""

    model_config = ConfigDict(extra="allow")

    about: str = ""
    domain: str | None = None
    choices: dict[str, list[Any]] = Field(default_factory=dict)


class DomainConfig(Section):
    name: str
    target: str = Field(alias="_target_")
    about: str = ""
    #: The groups that each run measures, the domain's own symmetry first.
    groups: list[str]
    #: What `data.augment` may name beside the groups.
    augmentations: list[str] = Field(default_factory=list)
    #: What a summary suggests for a model that a group throws off, by group.
    advice: dict[str, str] = Field(default_factory=dict)
    #: The models that `compare` adds to the MLPs.
    baselines: list[str] = Field(default_factory=list)
    #: Those that it takes instead, where each point has a target.
    point_baselines: list[str] = Field(default_factory=lambda: ["point_mlp"])
    #: The setting that `compare sizes=…` varies.
    dimension: str | None = None


class DataConfig(OpenSection):
    """Settings not declared here, and `samples`, go to the dataset's reader."""

    target_: str = Field(alias="_target_")
    #: The samples in a batch. An epoch's batches are made nearly equal in size. `auto` takes as
    #: many samples as hold `trainer.auto_load` input numbers.
    batch_size: Annotated[int, Field(ge=2)] | Literal["auto"]
    #: How often an epoch goes through the training data.
    passes: Annotated[int, Field(ge=1, le=10_000)] = 1
    #: Groups or augmentations that transform a training sample afresh at each use.
    augment: list[str] = Field(default_factory=list)
    #: A group that transforms each training and validation sample once, by an element that
    #: `protocol.seed` draws.
    transform_train: str | None = None
    #: A group that transforms each test sample in the same way.
    transform_test: str | None = None
    #: The size of a generated dataset.
    samples: Annotated[int, Field(ge=4, le=10_000_000)] | None = None

    @field_validator("augment", mode="before")
    @classmethod
    def listed(cls, value: Any) -> Any:
        return [value] if isinstance(value, str) else value

    @field_validator("transform_train", "transform_test")
    @classmethod
    def unless_none(cls, value: str | None) -> str | None:
        return None if value == "none" else value

    @property
    def options(self) -> dict[str, Any]:
        sizes = self.model_dump(include={"samples"}, exclude_none=True)
        return sizes | (self.model_extra or {})

    @property
    def title(self) -> str:
        return str(self.options.get("name") or Path(self.options.get("path") or self.target_).name)

    @property
    def stem(self) -> str:
        """The title without a file's suffix, for naming folders."""
        return Path(self.title).stem


class ForestConfig(Section):
    #: How many trees are grown for each target.
    trees: Annotated[int, Field(ge=1, le=MAX_TREES)]
    #: The invariant layer that describes a graph to them.
    features: Any


class ModelConfig(OpenSection):
    name: str
    #: The groups that the model should be invariant or equivariant to. Each run measures them.
    claims: list[str] = Field(default_factory=list)
    blocks: Any = None
    invariant: Any = None
    head: Any = None
    #: The channels of a hidden layer.
    width: Annotated[int, Field(ge=1, le=65_536)] | None = None
    #: The number of hidden layers.
    depth: Annotated[int, Field(ge=1, le=1000)] | None = None
    #: The attention heads, which must divide the width.
    heads: Count | None = None
    #: The rate of dropout.
    dropout: Share | None = None
    #: For `model=module`: a class or a function that makes an `nn.Module`.
    target: str | None = Field(None, alias="_target_")
    #: The further arguments of `model._target_`.
    args: dict[str, Any] = Field(default_factory=dict)
    #: Whether measured input channels are scaled to mean 0 and standard deviation 1.
    standardise: bool = True
    #: A group to average the model over, which makes it invariant or equivariant.
    symmetrize: str | None = None
    #: For graphs: a random forest whose probabilities are averaged with the network's, as in
    #: `molecule_net`. `null` leaves the network alone.
    forest: ForestConfig | None = None

    @model_validator(mode="before")
    @classmethod
    def claiming_its_average(cls, values: Any) -> Any:
        if not isinstance(values, dict) or not (group := values.get("symmetrize")):
            return values
        if group == "none":
            return values | {"symmetrize": None}
        claims = values.get("claims", [])
        is_new = isinstance(group, str) and isinstance(claims, list) and group not in claims
        return values | {"claims": [*claims, group]} if is_new else values


class OptimConfig(Section):
    """Settings not declared here go to the optimiser."""

    model_config = ConfigDict(extra="allow")

    #: An optimiser class in place of AdamW. Give its arguments as `+optim.NAME=VALUE`.
    target: str | None = Field(None, alias="_target_")
    #: Whether AdamW leaves the matrices to Muon. Any other optimiser takes them all.
    muon: bool = False
    #: The learning rate.
    lr: Positive
    #: The optimiser's weight decay.
    weight_decay: Annotated[float, Field(ge=0)] = 0.0
    #: How the learning rate changes: by name, or as a scheduler class with its arguments.
    schedule: Literal["one_cycle", "exponential", "constant"] | Spec = "constant"
    #: The factor on the learning rate in each epoch, for `optim.schedule=exponential`.
    decay: Annotated[float, Field(gt=0, le=1)]
    #: The label smoothing of the loss for classes.
    label_smoothing: Share = 0.0
    #: The weight of a loss that makes all predictions more confident, those of unlabelled nodes too
    #: (after Feng et al. 2020). It uses no held-out label.
    sharpening: Annotated[float, Field(ge=0)] = 0.0
    #: A loss in place of the task's own, such as `HuberLoss`.
    loss: str | Spec | None = None
    #: `balanced` makes each class weigh the same. `"{rare:5}"` gives weights by name.
    class_weights: Literal["balanced"] | dict[str, Positive] | None = None

    @field_validator("class_weights", mode="before")
    @classmethod
    def by_name(cls, value: Any) -> Any:
        return {str(k): v for k, v in value.items()} if isinstance(value, dict) else value

    @model_validator(mode="after")
    def suits_adamw(self) -> Self:
        for key in {} if self.target else self.model_extra or {}:
            if key not in (own := ("betas", "eps", "amsgrad")):
                known = [*OptimConfig.model_fields, *own][1:]
                raise unknown("setting", f"optim.{key}", (f"optim.{name}" for name in known))
        return self


class ProtocolConfig(Section):
    name: Literal["auto", "holdout", "kfold", "file"]
    #: The seed of the splits. `seed` never changes them.
    seed: Seed = 0
    #: What a split keeps together: `random`, `group`, or a way that the dataset offers, such as
    #: `scaffold`. `auto` takes the dataset's own.
    split: str = "auto"
    #: The share of each fold's other samples that is set aside for validation.
    validation: Share = 0.1
    #: The share that is held out, if there is no official test set. It implies `protocol=holdout`.
    test: Annotated[float, Field(gt=0, lt=1)] = 0.2
    #: The number of folds. It implies k-fold cross-validation.
    folds: Annotated[int, Field(ge=2)] | None = None
    #: How often the folds are drawn afresh.
    repeats: Annotated[int, Field(ge=1, le=100)] = 1
    #: For `protocol=file`: a JSON file that is laid out like a run's `splits.json`.
    path: str | None = None
    #: The one fold to run, counted from 0. It gives the result that it has among the others.
    fold: Annotated[int, Field(ge=0)] | None = None
    #: The share of the training data that is used. An epoch goes through it 1/fraction times.
    fraction: Annotated[float, Field(ge=1e-4, le=1)] = 1.0
    #: Whether the test set is scored after each epoch, for the curves only.
    test_curve: bool = False
    #: Whether to add the score of Xu et al. 2019, whose epoch is picked on test data.
    optimistic: bool = False

    @property
    def passes(self) -> int:
        """How often an epoch goes through a fraction, to take as many steps as on all the data."""
        return round(1 / self.fraction)


class TrainerConfig(Section):
    #: Where fits run. `auto` takes a CUDA GPU if there is one.
    accelerator: Literal["auto", "cpu", "gpu"]
    #: The length of a fit. `auto` takes enough epochs for `trainer.auto_steps` steps, from 3 to
    #: `trainer.auto_epochs`; a tiny dataset still gets 200 steps.
    max_epochs: Count | Literal["auto"]
    #: The steps that `trainer.max_epochs=auto` aims at.
    auto_steps: Count
    #: The most epochs that `trainer.max_epochs=auto` takes.
    auto_epochs: Count = 200
    #: The input numbers in a batch, for `data.batch_size=auto`.
    auto_load: Count = 100_000
    #: The epoch whose weights are kept: the last, or the best by validation loss. `auto` takes
    #: the best if there are validation samples.
    keep: Literal["last", "best", "auto"]
    #: The precision of training. `auto` takes bfloat16 where the hardware has it, and `32` and
    #: `bf16` are short forms. Evaluation is in float32.
    precision: Literal["auto", "32-true", "bf16-mixed", "16-mixed"]
    #: The threads of each fit. `auto` divides the cores among the fits.
    threads: Count | Literal["auto"]
    #: The fits that run side by side. `auto` puts one on each GPU, or fills the cores.
    workers: Count | Literal["auto"]
    #: The largest norm of the gradient.
    gradient_clip_val: Positive | None = None
    #: The epochs before a callback may stop the fit.
    min_epochs: Count | None = None
    #: The batches for each step of the optimiser. An epoch's last step takes those that are left.
    accumulate_grad_batches: Count = 1
    #: The batches of each epoch: a number or, as a float, a share.
    limit_train_batches: Count | Annotated[float, Field(gt=0, le=1)] | None = None
    #: Train one fit on one batch, or on this many, and log nothing.
    fast_dev_run: bool | Count = False
    #: Whether autograd looks for the operation that made a NaN.
    detect_anomaly: bool = False
    #: Whether torch must use deterministic algorithms.
    deterministic: bool = False
    #: A checkpoint is written at the end of an epoch once this many seconds have passed.
    checkpoint_seconds: Annotated[float, Field(ge=0)]
    #: Whether a GPU records a step as a CUDA graph, where the model allows it.
    replay: bool = False
    #: The processes that share each fit through DDP, or a list of GPUs such as `[0,1]`.
    devices: Annotated[int, Field(ge=1, le=1024)] | Literal["auto"] = 1
    #: The GPUs, where `devices` was a list of them.
    cards: list[Annotated[int, Field(ge=0)]] = Field(default_factory=list)
    #: The command's overrides for Hydra's launcher, if its fits run on a cluster.
    launcher: list[str] = Field(default_factory=list)

    @field_validator("precision", "accelerator", mode="before")
    @classmethod
    def spelt_out(cls, value: Any) -> Any:
        names = {"32": "32-true", "bf16": "bf16-mixed", "16": "16-mixed", "cuda": "gpu"}
        return names.get(str(value), value)

    @model_validator(mode="before")
    @classmethod
    def counted(cls, values: Any) -> Any:
        devices = values.get("devices") if isinstance(values, dict) else None
        if isinstance(devices, list):
            if values.get("accelerator") == "cpu" or len({*map(str, devices)}) < len(devices):
                raise InputError("A list in trainer.devices names GPUs, each of them once.")
            return values | {"devices": len(devices), "cards": devices}
        return values | {"devices": "auto"} if devices == -1 else values


class LoggerConfig(Section):
    wandb: bool = False
    csv: bool = False
    tensorboard: bool = False
    #: The name of the W&B run. By default `WANDB_NAME`, or else the data and the model.
    name: str | None = None
    #: The W&B project. By default `WANDB_PROJECT`, or else `gdlbench`.
    project: str | None = None
    #: The W&B team. By default `WANDB_ENTITY`, or else your account's own.
    entity: str | None = None
    #: Tags for the W&B run, which are added to `WANDB_TAGS`.
    tags: list[Annotated[str, Field(min_length=1, max_length=64)]] = Field(default_factory=list)

    @model_validator(mode="before")
    @classmethod
    def one_by_name(cls, values: Any) -> Any:
        """As runs of format 1 store their logger."""
        if isinstance(values, dict) and values.get("name") in (*LOGGERS, "none"):
            return values | {kind: kind == values["name"] for kind in LOGGERS} | {"name": None}
        return values

    def checked(self) -> Self:
        """For a new command. A stored run opens whatever its project was called."""
        if self.tensorboard and not find_spec("tensorboard"):
            raise InputError("logger=tensorboard is an extra: pip install tensorboard")
        if self.project and (len(self.project) > 128 or set(self.project) & set("/\\#?%:")):
            raise InputError(
                f"'{self.project}' cannot name a W&B project, which takes up to 128 characters "
                "and none of / \\ # ? % :. A team goes in WANDB_ENTITY or logger.entity."
            )
        return self


class Recipe(Section):
    lr: Annotated[float, Field(gt=0)]
    epochs: Count


class Config(Section):
    domain: DomainConfig
    data: DataConfig
    model: ModelConfig
    protocol: ProtocolConfig
    optim: OptimConfig
    trainer: TrainerConfig
    logger: LoggerConfig
    #: The seed of the weights, the order of samples, augmentation and dropout.
    seed: Seed
    #: How many seeds to train in each fold, counting up from `seed`.
    seeds: Annotated[int, Field(ge=1, le=1000)]
    #: The run folder; by default a new one under `outputs/`. The same command and `out` resume.
    out: str | None = None
    #: Lightning's callbacks, each under a name of your choice. `null` switches one off.
    callbacks: dict[str, Spec | None] = Field(default_factory=dict)
    #: A run whose weights each fit starts from.
    init: str | None = None
    #: Whether the weights from `init` stay as they are, but for those of the head.
    freeze: bool = False
    #: The folders that hold the user's own code.
    code: list[str] = Field(default_factory=list)
    #: What `compare` chose for each fold, in place of optim.lr and trainer.max_epochs.
    recipes: list[Recipe] = Field(default_factory=list)

    @classmethod
    def parse(cls, values: Any) -> Self:
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            raise InputError(explain(error)) from None

    def plain(self) -> dict[str, Any]:
        return self.model_dump(by_alias=True, exclude_unset=True)

    def updated(self, **changes: Any) -> Self:
        """A copy with other values; a mapping changes only the keys that it names."""
        values = self.plain()
        for key, change in changes.items():
            values[key] = values[key] | change if isinstance(change, dict) else change
        return self.parse(values)

    def following(self, recipe: Recipe) -> Self:
        return self.updated(optim={"lr": recipe.lr}, trainer={"max_epochs": recipe.epochs})

    @model_validator(mode="after")
    def names_are_known(self) -> Self:
        for name, section in (("data", self.data), ("model", self.model)):
            for key, choices in section.choices.items():
                require(f"{name}.{key}", getattr(section, key, None), choices)
        require("model.symmetrize", self.model.symmetrize or [], self.domain.groups)
        require("group in model.claims", self.model.claims, self.domain.groups)
        require("data.augment", self.data.augment, self.domain.groups + self.domain.augmentations)
        for key in ("transform_train", "transform_test"):
            require(f"data.{key}", getattr(self.data, key) or [], self.domain.groups)
        classes: dict[str, Any] = {
            f"callbacks.{name}": spec for name, spec in self.callbacks.items()
        }
        classes |= {"optim.schedule": self.optim.schedule, "optim.loss": self.optim.loss}
        for key, spec in classes.items():
            if isinstance(spec, dict) and not isinstance(spec.get("_target_"), str):
                raise InputError(f"{key} needs a _target_, which names its class.")
        if self.freeze and not self.init:
            raise InputError("freeze=true needs weights to keep: add init=RUN.")
        if self.model.heads and self.model.width and self.model.width % self.model.heads:
            raise InputError(
                f"model.width={self.model.width} must be a multiple of "
                f"model.heads={self.model.heads}."
            )
        return self


def require(kind: str, value: Any, choices: list[Any]) -> None:
    for name in value if isinstance(value, list) else [value]:
        if name not in choices:
            raise unknown(kind, name, choices)


def explain(error: ValidationError) -> str:
    """A line for each key at fault, with what it should be."""
    rules: dict[str, list[str]] = {}
    for fault in error.errors():
        key = ".".join(map(str, fault["loc"][:2]))
        if fault["type"] == "missing":
            rules[f"{key} is missing"] = []
        elif fault["type"] == "extra_forbidden":
            refuse_habit(key)
            rules[f"{key} is not a setting"] = []
        else:
            rule = fault["msg"].removeprefix("Input should be ")
            rules.setdefault(f"{key}={fault['input']!r} is not allowed", []).append(rule)
    return "\n".join(
        f"{fault}: it should be {' or '.join(rule)}." if rule else f"{fault}."
        for fault, rule in rules.items()
    )
