"""What is wrong with a dataset: skipped inputs, and duplicates that disagree or cross a split."""

from collections import defaultdict
from collections.abc import Callable

from gdlbench.data.dataset import NO_TARGET, Dataset
from gdlbench.formatting import first_few


def sharing(dataset: Dataset, way: str) -> list[list[int]]:
    """Each set of two or more samples that have one key in `dataset.split_keys[way]`."""
    members = defaultdict(list)
    for sample, number in enumerate(dataset.split_keys[way].tolist()):
        members[number].append(sample)
    return [samples for samples in members.values() if len(samples) > 1]


def conflicts(dataset: Dataset) -> dict[str, list[str]]:
    """A line for each set of samples at fault, under the name of the fault."""

    def differing(way: str, value: Callable[[int], str]) -> list[str]:
        lines = []
        for samples in sharing(dataset, way):
            first = {value(sample): sample for sample in reversed(samples)}
            if len(first) > 1:
                named = (f"{dataset.name(n)} ({value(n)})" for n in sorted(first.values()))
                lines.append(", ".join(named))
        return lines

    found = {"duplicates with conflicting targets": differing("random", dataset.target)}
    if dataset.subsets:
        subset = dataset.subsets.__getitem__
        found["duplicates that overlap the given split"] = differing("random", subset)
        if "group" in dataset.split_keys:
            found["groups that overlap the given split"] = differing("group", subset)
    return {fault: lines for fault, lines in found.items() if lines}


def problems(dataset: Dataset, most: int | None = None) -> str:
    """The skipped inputs and the warnings, with up to `most` lines of each."""
    blank = [name for name, why in dataset.skipped.items() if why == NO_TARGET]
    bad = [f"{name}: {why}" for name, why in dataset.skipped.items() if why != NO_TARGET]
    text = [f"{heading}: {line}" for heading, line in dataset.warnings.items()]
    if blank:
        text.append(f"skipped for a blank target: {first_few(blank)}")
    for heading, lines in ({"skipped as unusable": bad} | conflicts(dataset)).items():
        if lines:
            text += [f"{heading}: {len(lines):,}", *(f"  {line}" for line in lines[:most])]
        if lines[:most] != lines:
            text.append("  … gdlbench data lists them all")
    return "\n".join(text)
