"""What the user says that a table's columns mean, and what follows for each input."""

from collections.abc import Sequence
from fnmatch import fnmatchcase
from functools import partial
from typing import Any, Literal, Self

from pydantic import Field, field_validator

from gdlbench.data.dataset import NO_TARGET
from gdlbench.data.reader import Inputs, Level, Settings
from gdlbench.data.sources.features import column_cells, feature_rows
from gdlbench.data.sources.layout import SUBSET_NAMES
from gdlbench.errors import InputError
from gdlbench.tasks.labels import Column, Kind, read_column
from gdlbench.text import key


class Columns(Settings):
    target: str | None = None
    level: Level = "auto"
    task: Kind = "auto"
    log_target: bool | Literal["auto"] = "auto"
    split: str | None = None
    group: str | None = None
    features: list[str] = Field(default_factory=list)
    #: The column that holds or names the samples.
    file: str | None = None

    @field_validator("features", mode="before")
    @classmethod
    def listed(cls, value: Any) -> Any:
        return [value] if isinstance(value, str) else value

    @classmethod
    def taken_from(cls, options: dict[str, Any]) -> Self:
        """Removes these settings from `options`, which leaves those of the reader."""
        return cls.of({name: options.pop(name) for name in cls.model_fields if name in options})

    @property
    def listed_targets(self) -> list[str]:
        """`data.target` read as `a,b` or `[a,b]`."""
        text = self.target or ""
        inner = text[1:-1] if text.startswith("[") and text.endswith("]") else text
        return [name.strip() for name in inner.split(",") if name.strip()]

    @property
    def spoken_for(self) -> list[str]:
        names = self.target, *self.listed_targets, self.split, self.group, *self.features
        return [name for name in dict.fromkeys(names) if name]

    def target_names(self, inputs: Inputs) -> list[str]:
        """A column whose name is the whole text wins over a list, and over a pattern with `*`."""
        header = [name for name in inputs.header if name != inputs.column]
        names: list[str] = []
        taken = {key(name) for name in (self.split, self.group, *self.features) if name}
        whole = key(self.target or "") in map(key, header)
        for name in [self.target or ""] if whole else self.listed_targets or inputs.targets:
            patterned = "*" in name and key(name) not in map(key, header)
            matches = [c for c in header if patterned and fnmatchcase(key(c), key(name))]
            names += [column for column in matches if key(column) not in taken] or [name]
        if leaked := [name for name in names if key(name) in map(key, self.features)]:
            raise InputError(f"data.features must not hold the target, {leaked[0]}.")
        return list(dict.fromkeys(names))

    def targets(self, inputs: Inputs, known: list[bool]) -> dict[str, Column]:
        """Each target's column, read as the rows that are `known` in training suggest."""
        how = self.task, self.log_target, inputs.decimal_comma
        names = self.target_names(inputs)

        def column(name: str) -> Column:
            cells = column_cells(inputs, "data.target", name)
            read = partial(
                read_column,
                cells,
                known,
                self.task,
                decimal_comma=inputs.decimal_comma,
                relations=relations(inputs, name),
            )
            if len(names) > 1 and self.log_target is True and not (plain := read(False)).numeric:
                return plain  # the logarithm is meant for the numbers among the targets
            return read(self.log_target)

        if names:
            return {name: column(name) for name in names}
        labels = [entry.label for entry in inputs.entries]
        if not any(labels):
            choices = [name for name in inputs.header if name.strip() and name != inputs.column]
            raise InputError(
                f"Name the column to predict with data.target.\nChoices: {', '.join(choices)}"
                if choices
                else "The data has no targets. Give data.path a folder with a subfolder for each "
                "of two classes or more, or a table and its data.target."
            )
        if inputs.classes and self.task != "regression":
            return {"": Column(labels)}
        return {"": read_column([label or "" for label in labels], known, *how)}


def relations(inputs: Inputs, target: str) -> list[str]:
    """The cells that say whether the target's are bounds, where a table has them as ChEMBL's do.

    `Standard Value` has `Standard Relation`, `value` has `relation`, and `IC50` `IC50 relation`.
    """
    stem = key(target).replace("_", " ").removesuffix("value").strip()
    wanted = [f"{stem} {word}".strip() for word in ("relation", "qualifier")]
    names = [name for name in inputs.header if key(name).replace("_", " ") in wanted]
    return column_cells(inputs, "data.target", names[0]) if names else []


class Annotations:
    """All that is known of each input before it is read: its subset, group, targets, features."""

    def __init__(self, inputs: Inputs, columns: Columns, inside: bool = False) -> None:
        """It has no targets if those lie `inside` the samples."""
        self.columns, self.marks = columns, [entry.subset for entry in inputs.entries]
        if columns.split:
            self.marks = [*column_cells(inputs, "data.split", columns.split)]
        elif inputs.split_error:
            raise InputError(inputs.split_error + (" Or set data.split." if inputs.column else ""))
        self.subsets = given_split([SUBSET_NAMES.get(key(m or "")) for m in self.marks], columns)
        #: Whether training may look at each input, as it may unless a given split tests on it.
        self.known = [subset != "test" for subset in self.subsets or self.marks]
        cells = column_cells(inputs, "data.group", columns.group) if columns.group else []
        self.groups = [key(cell) for cell in cells]
        self.targets: dict[str, Column] = {} if inside else columns.targets(inputs, self.known)
        self.features = feature_rows(inputs, columns.features, self.known)

    def check(self, number: int) -> None:
        """Raises the reason why an input cannot be used, if there is one."""
        targets = [column.values[number] for column in self.targets.values()]
        if targets and all(target is None for target in targets):
            raise ValueError(NO_TARGET)
        for name, cell in zip(self.targets, targets, strict=True):
            if isinstance(cell, ValueError):
                raise ValueError(f"in {name}, {cell}") if len(targets) > 1 else cell
        if isinstance(features := self.features[number], ValueError):
            raise features
        if (mark := self.marks[number]) is not None and key(mark) not in SUBSET_NAMES:
            raise ValueError(
                f"its {self.columns.split}, '{mark}', is not train, validation or test"
            )
        if self.groups and not self.groups[number]:
            raise ValueError(f"its {self.columns.group} is empty")


def given_split(subsets: Sequence[str | None], columns: Columns) -> list[str] | None:
    """If the only held-out subset is for validation, that is the test set."""
    if "test" not in subsets:
        subsets = ["test" if subset == "validation" else subset for subset in subsets]
    settled = [subset or "train" for subset in subsets]
    if {"train", "test"} <= set(settled):
        return settled
    if columns.split:
        raise InputError(f"The column {columns.split} must mark rows as train and others as test.")
    return None
