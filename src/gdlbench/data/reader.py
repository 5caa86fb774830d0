"""What a domain must say about its files. Tables, folders, labels and `predict` follow from it."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, Literal, Self

from pydantic import Field, ValidationError, create_model
from torch import Tensor

from gdlbench.blueprint import Signal
from gdlbench.config.schema import Section, explain
from gdlbench.data.targets import Log, Target, inner_task
from gdlbench.errors import InputError
from gdlbench.tasks.labels import Kind
from gdlbench.tasks.task import Task

#: Errors that are about the command, not about the input that was being read.
FATAL = InputError, MemoryError

Level = Literal["auto", "sample", "point"]


@dataclass(frozen=True, slots=True)
class Entry:
    """One input, not yet read."""

    #: A file's path, or a place in a file.
    name: str
    load: Callable[[], Any]
    #: Its row, if it comes from a table.
    cells: dict[str, str] = field(default_factory=dict)
    #: Its target and its subset, where the layout itself gives them.
    label: str | None = None
    subset: str | None = None
    #: The file that it lies in, after which `predict` names its output.
    file: Path | None = None

    def within(self, prefix: str) -> Self:
        return replace(self, name=prefix + self.name)


@dataclass(frozen=True)
class Inputs:
    entries: list[Entry]
    #: Whether the entries' labels are classes, whatever they look like.
    classes: bool = False
    #: The column of a table that holds or names the samples.
    column: str | None = None
    #: The columns to predict, unless the user names others.
    targets: list[str] = field(default_factory=list)
    #: The files that a table lists.
    files: list[Path] = field(default_factory=list)
    decimal_comma: bool = False
    #: Why the entries' subsets cannot be relied on. It stops training, but not `predict`.
    split_error: str | None = None
    #: What was ignored or may be wrong, by heading.
    warnings: dict[str, str] = field(default_factory=dict)

    @cached_property
    def header(self) -> list[str]:
        return list(dict.fromkeys(name for entry in self.entries for name in entry.cells))


@dataclass(frozen=True)
class Findings:
    """What a reader can say about the samples that it has read."""

    #: The channels that hold measurements, which each fit standardises. Those of edges are
    #: numbered from their end, as −1, −2, …
    measured: list[int] = field(default_factory=list)
    #: A key for each sample, by the `protocol.split` that keeps equal keys together. The first is
    #: the default split.
    split_keys: dict[str, list[Any]] = field(default_factory=dict)
    #: Lines for `gdlbench data`, by heading.
    notes: dict[str, str] = field(default_factory=dict)
    #: What was dropped or may be wrong, by heading. Each command that trains says it too.
    warnings: dict[str, str] = field(default_factory=dict)
    #: Models that `compare` should add for such data.
    baselines: list[str] = field(default_factory=list)
    #: See `Dataset.identities`.
    identities: list[str] | None = None


class Settings(Section):
    """Settings under `data`, checked."""

    @classmethod
    def of(cls, settings: dict[str, Any]) -> Self:
        try:
            section = create_model("Section", data=(cls, ...))  # so that a fault is named in full
            return dict(section(data=settings))["data"]
        except ValidationError as error:
            raise InputError(explain(error)) from None


class Reader(Settings):
    """Files to a signal: `read` each, become `fitted`, `conform` each, and `pack` them.

    Its fields are its settings and what it has learnt from the dataset. A run stores them, so
    `predict` prepares new inputs in the same way. To refuse one input, raise ValueError.

    For targets that lie inside the samples, as a cloud's column or a frame's forces do, define
    `seeking` and `targets`. To let `predict` write your own format, define `output_suffixes` and
    `write`.
    """

    #: Of the files that hold one sample, in lower case.
    suffixes: ClassVar[tuple[str, ...]]
    #: What a table's cell is called if it can hold a sample itself, as "smiles" can.
    notation: ClassVar[str | None] = None

    #: Whether several results of `write`, one after another, make a valid file, as frames do.
    appends: ClassVar[bool] = False

    #: False where `predict` takes each sample by itself and in float32, as suits large images.
    in_batches: ClassVar[bool] = True

    #: The names of the targets that lie inside each sample. `read` must keep them out of the
    #: channels, and must accept a sample without them, as `predict` brings those.
    inside: list[str] = Field(default_factory=list)
    #: The inputs that are left out, because they would give those targets away.
    twins: list[str] = Field(default_factory=list)

    def seeking(self, names: list[str], level: Level, path: Path, table: bool) -> Self:
        """A copy whose `inside` is set if the targets lie there. Nothing has been read yet.

        `names` is `data.target` as a list, which may be empty, and `level` is `data.level`.
        `table` says whether `path` is a table, whose columns may hold the targets instead.
        """
        if level == "point":
            raise InputError(f"data.level=point: {path} can hold no target for each point.")
        return self

    def listed(self, inputs: Inputs, root: Path) -> Inputs:
        """The inputs that were found at `root`, as this reader wants them, as in pairs."""
        return inputs

    def read(self, path: Path) -> Any:
        """The sample in one file."""
        raise NotImplementedError

    def parse(self, text: str) -> Any:
        """The sample that a cell holds in `notation`."""
        raise NotImplementedError

    def collection(self, path: Path) -> Inputs | None:
        """The samples, if this file or folder is in a format that holds many."""
        return None

    def targets(self, sample: Any) -> Mapping[str, Target]:
        """What the sample holds under the names `inside`. ValueError if it lacks one.

        It is asked before the reader is `fitted`, and never by `predict`.
        """
        raise NotImplementedError

    def for_labels(self, samples: Sequence[Any], kind: Kind) -> Self:
        """A copy that has learnt from the training samples how to read their `targets`."""
        return self

    def task(
        self, targets: Sequence[Mapping[str, Target]], known: Sequence[int], kind: Kind, log: Log
    ) -> tuple[Task, Sequence[Any]]:
        """The task of all samples' `targets`, and each sample's [rows, columns].

        Only the samples that are `known` in training may decide it. `kind` and `log` are
        `data.task` and `data.log_target`. Override it for a task of your own.
        """
        return inner_task(targets, known, kind, log)

    def for_task(self, task: Task) -> Self:
        """A copy in which the settings that depend on what is predicted are settled."""
        return self

    def for_prediction(self, task: Task) -> Self:
        """A copy for `predict`, which may have to keep more of a sample than training did."""
        return self

    def fitted(self, samples: Sequence[Any]) -> Self:
        """A copy that knows whatever the samples must share: a size, a vocabulary.

        Where the data brings its own split, `samples` holds no test sample.
        """
        return self

    def conform(self, sample: Any) -> Any:
        """One sample in the shared form. It must not depend on any other."""
        return sample

    def locate(self, sample: Any) -> dict[str, Sequence[Any]]:
        """Columns that say where each conformed point lies, if its number does not."""
        return {}

    def tabulate(self, sample: Any, task: Task, predictions: Tensor) -> dict[str, Sequence[Any]]:
        """`predict`'s columns for one sample's points. A row beyond the shortest is padding."""
        places = self.locate(sample) or {"point": range(len(predictions))}
        return {**places, **task.answers(predictions)}

    def pack(self, conformed: Sequence[Any]) -> Signal:
        raise NotImplementedError

    def findings(self, samples: Sequence[Any]) -> Findings:
        return Findings()

    @property
    def output_suffixes(self) -> tuple[str, ...]:
        """Of the files that `write` makes, the usual one first. Without any, there is the table.

        `predict --output X` writes the table if X ends in .csv, and one file if it ends in one of
        these. Any other X is a folder, which gets a file for each input file.
        """
        return ()

    @property
    def lays_points_anew(self) -> bool:
        """A reader that writes a file for each sample may, and so its points get no intervals."""
        return bool(self.output_suffixes) and not self.appends

    def write(self, sample: Any, task: Task, predictions: Tensor, suffix: str) -> bytes:
        """The sample, as `read` gave it, with its predictions in the format of `suffix`.

        `predictions` is [rows, width], with one row or a row for each conformed point, which
        `task.answers` turns into named columns.
        """
        raise NotImplementedError


def reason(error: Exception) -> str:
    """Why an input cannot be used. Parsers of damaged files raise nearly anything."""
    if isinstance(error, FATAL):
        raise error
    if isinstance(error, OSError) and error.strerror:
        return error.strerror.lower()
    text = str(error).strip().partition("\n")[0][:200].rstrip(".")
    plain = isinstance(error, ValueError | OSError) and text
    return text if plain else f"it is damaged ({type(error).__name__}: {text})"


def refused(why: str) -> Callable[[], Any]:
    """The `load` of an entry that is known to be unusable."""

    def load() -> None:
        raise ValueError(why)

    return load


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """For a file that holds or lists many inputs, so that a fault in it stops the command."""
    try:
        yield
    except Exception as error:
        raise InputError(f"Cannot read {path}: {reason(error)}.") from None
