"""The JSON files of runs and studies. Whoever writes one and whoever reads it use these classes."""

import math
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, Field, NonNegativeInt, ValidationError

from gdlbench.errors import InputError
from gdlbench.runs.migration import FORMAT, migrated
from gdlbench.storage import read_json, write_json
from gdlbench.tasks.metrics import MetricInfo

#: JSON has no infinity, so it holds null or, in format 1, the largest number.
Error = Annotated[float, BeforeValidator(lambda e: math.inf if e is None or e > 1e300 else e)]
#: By metric. One that is undefined on the samples is None.
Scores = dict[str, float | None]
#: The figure of errors that suits a target.
Figure = Literal["confusion", "residuals"] | None


class Document(BaseModel):
    format: int = FORMAT

    @classmethod
    def read(cls, path: Path) -> Self:
        try:
            contents = read_json(path)
            if contents.get("format", 1) > FORMAT:
                raise InputError(f"{path} has format {contents['format']}: upgrade gdlbench.")
            return cls.model_validate(migrated(path.name, contents))
        except ValidationError as error:
            fault = error.errors()[0]
            reason = f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}"
        except (OSError, ValueError, LookupError, TypeError, AttributeError) as error:
            reason = f"{type(error).__name__}: {error}"
        raise InputError(f"{path} is damaged ({reason}). Repeat the command that wrote it.")

    def write(self, path: Path) -> None:
        write_json(path, self.model_dump())


class TargetInfo(BaseModel):
    labels: list[str] | None
    figure: Figure


class TaskInfo(BaseModel):
    """A task as it is stored, with what a report needs to know of it without running any code."""

    spec: dict[str, Any]
    width: int
    metrics: list[MetricInfo] = Field(min_length=1)
    trivial_name: str
    figure: Figure
    #: With several targets, each by its name.
    targets: dict[str, TargetInfo] = Field(default_factory=dict)


class DataInfo(Document):
    name: str
    fingerprint: str
    samples: int
    protocol: str
    test_samples: int
    labels: list[str] | None
    task: TaskInfo
    space: dict[str, Any]
    preparation: dict[str, Any]
    skipped: dict[str, str]


class SymmetryCheck(BaseModel):
    claimed: bool
    holds: bool
    max_error: Error
    #: The share of predicted classes that an element changes.
    flip_rate: float | None
    #: Scores on test samples as they are, and with each transformed by a random element.
    plain: Scores = Field(default_factory=dict)
    moved: Scores = Field(default_factory=dict)
    #: How many test samples those are, where they are not all of them.
    samples: int | None = None


class FitScores(BaseModel):
    fold: NonNegativeInt
    seed: NonNegativeInt
    epoch: int
    validation: Scores
    test: Scores


class Seconds(BaseModel):
    train: float
    total: float


class Intervals(BaseModel):
    method: str
    test: dict[str, tuple[float, float]]


class Results(Document):
    parameters: int
    #: The metric that heads the summary.
    metric: str
    validation: Scores
    test: Scores
    baseline: Scores
    #: With several targets, the test scores of each.
    targets: dict[str, Scores] = Field(default_factory=dict)
    fits: list[FitScores] = Field(min_length=1)
    seconds: Seconds
    symmetry: dict[str, SymmetryCheck]
    intervals: Intervals
    #: What a reader of these scores should know, by heading.
    notes: dict[str, str] = Field(default_factory=dict)
    #: On the test rows: `calibration_error`, `coverage`, and the share that is `out_of_domain`.
    reliability: dict[str, float] = Field(default_factory=dict)
    #: The score at the epoch that is best on the test data, if that was asked for.
    optimistic: dict[str, Any] = Field(default_factory=dict)


class LayerFinding(BaseModel):
    stage: str
    layer: str
    #: The largest distance of f(g·x) from g·f(x), as a share of f(x)'s largest value.
    error: Error
    holds: bool


class GroupFinding(SymmetryCheck):
    about: str = ""
    #: Which elements were tried, in words.
    elements: str = ""
    first_break: str | None = None
    layers: list[LayerFinding] = Field(default_factory=list)


class Orbit(BaseModel):
    sample: int
    target: int
    counts: list[int]


class Orbits(BaseModel):
    """For a few samples, how often each class is predicted as a group transforms them."""

    group: str
    elements: int
    samples: list[Orbit] = Field(min_length=1)


class AuditRecord(Document):
    samples: int
    groups: dict[str, GroupFinding]
    orbits: Orbits | None = None


class PosterRun(BaseModel):
    model: str
    folder: str
    poster_accuracy: float | None = None
    poster_parameters: int | None = None


class SplitScores(BaseModel):
    model: str
    folder: str
    scores: list[float]
    mean: float
    low: float
    high: float


class ManySplits(BaseModel):
    splits: int
    interval: str
    models: list[SplitScores]
    verdict: str


class Experiment(BaseModel):
    domain: str
    data: str
    runs: list[PosterRun]
    many_splits: ManySplits | None = None
    notes: list[str] = Field(default_factory=list)


class Reproduction(Document):
    budget: str
    label: str
    experiments: list[Experiment]


class Winner(BaseModel):
    """The trial that is best on one fold's validation data, and the run that tested it."""

    fold: int
    trial: int
    settings: dict[str, Any]
    validation: float | None
    folder: str


class StudyRecord(Document):
    """What a study was scored on, and how."""

    data: str
    protocol: str
    metric: str
    metric_info: MetricInfo
    interval: str


class Tuning(StudyRecord):
    score: float
    low: float
    high: float
    #: How many ended in each way.
    trials: dict[str, int]
    winners: list[Winner]
    #: The most typical winner's.
    settings: dict[str, Any]
    experiment: str


class ComparedModel(BaseModel):
    model: str
    parameters: int | None
    lr: float | str | None
    epochs: int | str | None
    score: float
    low: float
    high: float
    fits: int
    #: None where each fold's winner has a run of its own.
    folder: str | None
    #: The mean training time of a fit.
    seconds: float | None = None
    #: The most typical of the settings that the folds chose.
    settings: dict[str, Any] = Field(default_factory=dict)
    #: Each fold's winner, if the model was tuned.
    winners: list[Winner] = Field(default_factory=list)
    #: By metric, the score at the epoch that is best on the test data, if that was asked for.
    optimistic: dict[str, Any] = Field(default_factory=dict)


class Pair(BaseModel):
    a: str
    b: str
    difference: float
    low: float
    high: float
    p: float


class Curve(BaseModel):
    title: str
    axis: str
    #: For each model its points: x, the score, and the ends of the score's interval.
    series: dict[str, list[tuple[int, float, float, float]]]
    notes: list[str] = Field(default_factory=list)


class Comparison(StudyRecord):
    rows: list[ComparedModel]
    pairs: list[Pair] = Field(default_factory=list)
    verdict: list[str] = Field(default_factory=list)
    left_out: dict[str, str] = Field(default_factory=dict)
    curves: list[Curve] = Field(default_factory=list)
    #: What became of each model's trials, if the models were tuned.
    tuning_notes: list[str] = Field(default_factory=list)
