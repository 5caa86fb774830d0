"""From inputs to a dataset. The named datasets and users' own files both come this way."""

from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from gdlbench.data.dataset import NO_TARGET, Dataset, Source, numbered
from gdlbench.data.disk_backed import DiskBackedList, Selection
from gdlbench.data.parallel import attempts
from gdlbench.data.reader import Entry, Inputs, Reader, reason
from gdlbench.data.sources.archives import unpacked
from gdlbench.data.sources.columns import Annotations, Columns, given_split
from gdlbench.data.sources.features import feature_scales, with_features
from gdlbench.data.sources.inputs import is_table, list_inputs, require_path
from gdlbench.data.targets import laid_out
from gdlbench.errors import InputError
from gdlbench.numerals import is_number
from gdlbench.tasks.labels import joint_task
from gdlbench.tasks.task import Task
from gdlbench.text import key

#: The share of the inputs with a target that may be unusable.
MAX_BAD = 0.05


def open_files(
    kind: type[Reader], path: str | None, preparation: dict[str, Any] | None = None, **options: Any
) -> Source:
    """`data=files`. The options that are not about columns are the reader's.

    With a stored run's `preparation`, the files are prepared as they were for that run.
    """
    if not path:
        raise InputError("data=files needs data.path: a folder, a zip archive or a table.")
    if column := options.pop(kind.notation or "", None):
        options["file"] = column
    columns = Columns.taken_from(options)
    reader, root = kind.of(preparation["reader"] if preparation else options), Path(path)
    require_path(root)
    if not preparation:
        reader = reader.seeking(columns.listed_targets, columns.level, root, is_table(reader, root))
    self_contained = root.is_dir() or root.suffix.lower() in (".zip", ".npz", *reader.suffixes)
    if self_contained and not is_table(reader, root):
        return Source(lambda: read_path(reader, root, columns, preparation), [root], own=True)
    # Listed now, to learn which other files it draws on.
    inputs = list_inputs(reader, root, columns.file, columns.spoken_for)
    read = partial(assemble, reader, inputs, columns, preparation)
    return Source(read, [root, *inputs.files], own=True)


def read_path(
    reader: Reader,
    path: Path,
    columns: Columns | None = None,
    preparation: dict[str, Any] | None = None,
) -> Dataset:
    columns = columns or Columns()
    with unpacked(path) as root:
        inputs = list_inputs(reader, root, columns.file, columns.spoken_for)
        return assemble(reader, inputs, columns, preparation)


def usable(
    outcomes: Iterable[tuple[int, Any]], inputs: Inputs, skipped: dict[str, str]
) -> tuple[list[int], DiskBackedList]:
    """The numbers and the samples of the inputs that gave one. The others join `skipped`."""
    numbers, samples = [], DiskBackedList()
    for number, outcome in outcomes:
        if isinstance(outcome, ValueError):
            skipped[inputs.entries[number].name] = str(outcome)
        else:
            numbers.append(number)
            samples.append(outcome)
    bad = [f"\n  {name}: {why}" for name, why in skipped.items() if why != NO_TARGET]
    if len(bad) > MAX_BAD * (len(numbers) + len(bad)):
        more = f"\n  and {len(bad) - 10:,} more" if len(bad) > 10 else ""
        raise InputError(
            f"{len(bad):,} of {len(numbers) + len(bad):,} inputs cannot be used, which is over "
            f"{MAX_BAD:.0%}:{''.join(bad[:10])}{more}\nMend or remove them."
        )
    if not numbers:
        raise InputError("No input has a target.")
    return numbers, samples


def assemble(
    reader: Reader,
    inputs: Inputs,
    columns: Columns | None = None,
    preparation: dict[str, Any] | None = None,
) -> Dataset:
    """The dataset of the inputs that can be used. A given test set decides nothing about it."""
    columns, skipped = columns or Columns(), dict[str, str]()
    about = Annotations(inputs, columns, bool(reader.inside))

    def read(number: int) -> Any:
        about.check(number)
        sample = inputs.entries[number].load()
        if reader.inside and all(own.is_blank for own in reader.targets(sample).values()):
            raise ValueError(NO_TARGET)
        return sample

    def conformed(sample: Any) -> Any:
        try:
            return reader.conform(sample)
        except ValueError as error:
            return ValueError(reason(error))

    def task_of(numbers: list[int]) -> tuple[Task, Any]:
        if not reader.inside:
            return joint_task(about.targets, numbers, [n for n in numbers if about.known[n]])
        targets = [*map(reader.targets, among(numbers))]
        known = [place for place, number in enumerate(numbers) if about.known[number]]
        return reader.task(targets, known, columns.task, columns.log_target)

    def among(numbers: list[int]) -> Selection:
        return Selection(samples, np.searchsorted(loaded, numbers).tolist())

    loaded, samples = usable(enumerate(attempts(read, len(inputs.entries))), inputs, skipped)
    if not preparation:
        known = [number for number in loaded if about.known[number]]
        reader = reader.for_labels(among(known), columns.task)
        reader = reader.for_task(task_of(loaded)[0]).fitted(among(known))
    kept, arrays = usable(zip(loaded, map(conformed, samples), strict=True), inputs, skipped)
    findings = reader.findings(among(kept))
    signal, keys = reader.pack(arrays), dict(findings.split_keys)
    if columns.group:
        keys["group"] = [*Selection(about.groups, kept)]
    if columns.features:  # one molecule at two temperatures is still one molecule
        keys["random"] = signal.digests()
    preparation = preparation or {
        "reader": reader.model_dump(),
        "column": inputs.column,
        "features": columns.features,
        "feature_scales": feature_scales([about.features[n] for n in kept if about.known[n]]),
        "baselines": findings.baselines,
    }
    width, (task, targets) = signal.space.width, task_of(kept)
    signal = with_features(signal, Selection(about.features, kept), preparation["feature_scales"])
    return Dataset.of(
        signal,
        task,
        laid_out(signal, targets, task.place) if reader.inside else targets,
        subsets=about.subsets and given_split(Selection(about.subsets, kept), columns),
        names=[inputs.entries[number].name for number in kept],
        ids=id_columns(inputs, kept, columns),
        measured=[*findings.measured, *range(width, width + len(columns.features))],
        split_keys={way: numbered(values) for way, values in keys.items()},
        preparation=preparation,
        skipped=skipped,
        identities=findings.identities,
        notes=findings.notes,
        warnings=findings.warnings | inputs.warnings,
    )


def are_ids(cells: list[str]) -> bool:
    """Measurements hardly repeat either, but they have fractions."""
    fractions = (is_number(cell) and not cell.lstrip("-").isdecimal() for cell in cells)
    return len({*cells}) == len(cells) and sum(fractions) <= len(cells) / 2


def id_columns(inputs: Inputs, kept: list[int], columns: Columns) -> dict[str, list[str]]:
    """The first free column that repeats nothing, and that of the samples. Others stay private."""
    rows, taken = [inputs.entries[n].cells for n in kept], {*map(key, columns.spoken_for)}
    free = (name for name in rows[0] if name != inputs.column and key(name) not in taken)
    unique = (name for name in free if are_ids([row.get(name, "") for row in rows]))
    names = filter(None, [next(unique, None), inputs.column])
    return {name.strip(): [row.get(name, "") for row in rows] for name in names}


def from_samples(reader: Reader, samples: list[Any], labels: list[str]) -> Dataset:
    """A dataset of generated samples, prepared as if they had been read from files."""
    entries = [
        Entry(f"sample {number}", partial(samples.__getitem__, number), label=label)
        for number, label in enumerate(labels)
    ]
    return assemble(reader, Inputs(entries, classes=True))
