"""One group against a user's module: the verdict at its outputs, and then the layer at fault."""

import math
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from itertools import takewhile
from typing import Any

import torch
from torch import Tensor
from tqdm import tqdm

from gdlbench.adapters import leaves, read_output
from gdlbench.adapters.adapter import Readings
from gdlbench.blueprint import Group, Signal
from gdlbench.errors import InputError, unknown
from gdlbench.groups.euclidean import Translation
from gdlbench.groups.lattice import Shift
from gdlbench.runs.schema import LayerFinding
from gdlbench.symmetry.calls import Call, culprit, recording
from gdlbench.symmetry.findings import ELEMENTS, Finding
from gdlbench.symmetry.hidden import UNSUITED, Comparison, gram_error
from gdlbench.symmetry.measure import all_elements, inert, relative
from gdlbench.symmetry.subject import Subject, changed
from gdlbench.symmetry.survey import BATCH_NUMBERS, changed_decisions, output_errors, rows

BATCH_SAMPLES = 8
#: A refuted group meets no more elements once so many weights and activations have been used.
PATIENCE = 100_000_000
MARGIN = 100  # by which an output must answer more to its inputs than to the group


class Trials:
    """What all groups share. With `output` None, no group may change the outputs at all.

    `most` is the number of elements that the user has asked for.
    """

    def __init__(self, subject: Subject, output: Any, most: int | None = None) -> None:
        self.subject, self.adapter = subject, subject.adapter
        self.most, self.draws = most, most or ELEMENTS
        self.output, signal = output, subject.adapter.signal.without_targets().cast(subject.dtype)
        size = min(BATCH_SAMPLES, max(1, BATCH_NUMBERS * len(signal) // signal.values.numel()))
        self.batches = [signal.take(index) for index in torch.arange(len(signal)).split(size)]
        self.plain = [self.read(subject(self.adapter.native(x)), x) for x in self.batches]
        self.first = self.traced(self.batches[0])
        tensors = [x for call in self.first.descendants() for x in call.outputs]
        self.cost = sum(x.numel() for x in [*tensors, *subject.parameters()] if torch.is_tensor(x))

    def traced(self, signal: Signal) -> Call:
        with recording(self.subject.module) as root:
            self.subject(self.adapter.native(signal))
        return root

    def read(self, outputs: dict[str, Any], signal: Signal) -> dict[str, Readings]:
        kinds = leaves(self.output or "scalars")
        if len(outputs) > 1 and (kind := kinds.pop("output", None)):  # one word for several
            threes = [name for name, x in outputs.items() if 3 in getattr(x, "shape", ())[1:]]
            kinds = dict.fromkeys(threes if threes and kind != "any" else outputs, kind)
        elif "output" in kinds:
            kinds = dict.fromkeys(outputs, kinds["output"])
        self.untyped = {name for name, kind in kinds.items() if kind == "any"}
        found = {
            name: read_output(self.adapter, x, signal, kinds.get(name, "auto"))
            for name, x in outputs.items()
        }
        for name, kind in kinds.items():
            if name not in found:
                raise unknown("part of the output", name, found)
            if kind in ("vectors", "positions") and not found[name][0][0].type.spatial_width:
                raise InputError(
                    f"For {name} to hold {kind}, it needs three numbers for each, and the inputs "
                    "need coordinates or vectors."
                )
        return found

    def elements(self, group: Group, listed: Tensor | None) -> Iterator[tuple[int, int, Tensor]]:
        """An element's number, a batch's, and the element for each sample of that batch."""
        order = range(self.draws) if listed is None else torch.randperm(len(listed)).tolist()
        for number, row in enumerate(order):
            for place, batch in enumerate(self.batches[: None if number < self.draws else 1]):
                drawn = group.draw(batch) if listed is None else listed[[row] * len(batch)]
                # One action on the channels can be inferred only if the samples share it.
                shared = not group.relabels and len(drawn) == len(batch)
                yield number, place, drawn[[0] * len(batch)] if shared else drawn

    def compare(
        self, group: Group, elements: Tensor, plain: Readings, actual: Readings, untyped: bool
    ) -> Iterator[tuple[tuple[int, str], float, Tensor | None]]:
        """For each way to read an output: its name, its error, and which predictions change."""
        known = group in self.adapter.groups.values()
        for number, (ours, theirs) in enumerate(zip(plain[0], actual[0], strict=False)):
            if untyped and not (group.relabels or isinstance(group, Translation)):
                error = math.inf
                with suppress(*UNSUITED):  # as where a quarter turn changes the shape
                    error = gram_error(rows(group.expected(elements, ours)), rows(theirs))
                yield (number, "channels that an orthogonal matrix mixes"), error, None
                continue
            kind = "positions" if ours.type.positions else "vectors" if ours.type.vectors else ""
            about = (kind or "scalars") + (" on the domain" if ours.space.extent else "")
            expected: dict[str, Signal | None] = {}
            if self.output is None or not (known or kind or group.relabels):
                expected["unchanged"] = ours
            if self.output is not None:
                expected[about] = None
                with suppress(*() if known else UNSUITED):
                    if plain[1] and ours.values.shape == theirs.values.shape:
                        gap = self.resized_gap(group, elements, ours, theirs)
                        yield (number, "a resized image"), relative(gap, ours.values), None
                    elif not plain[1]:
                        expected[about] = group.expected(elements, ours)
            for name, signal in expected.items():
                if signal is None or signal.values.shape != theirs.values.shape:
                    yield (number, name), math.inf, None
                    continue
                before, after = rows(signal), rows(theirs)
                error = output_errors(before, after).max().item()
                yield (number, name), error, None if kind else changed_decisions(before, after)

    def resized_gap(self, group: Group, elements: Tensor, ours: Signal, theirs: Signal) -> Tensor:
        """Up to a shift, unless the input's shift is a whole number of the output's pixels."""
        if isinstance(group, Shift):
            sides, before = (torch.tensor(s.space.extent[:2]) for s in (ours, self.batches[0]))
            if not (elements * sides % before).any():
                return group.act(elements * sides // before, ours).gap(theirs)
        return group.distance(elements, ours, theirs, coarse=True)

    def measure(self, group: Group) -> Finding:
        subject, listed = self.subject, all_elements(group, self.batches[0], self.most)
        total = self.draws if listed is None else len(listed)
        errors: dict[str, dict[Any, float]] = defaultdict(lambda: defaultdict(float))
        flips: dict[Any, list[Tensor]] = defaultdict(list)
        cases = []
        inputs = [subject.parts(self.adapter.native(batch), batch) for batch in self.batches]
        transformed: set[str] = set()
        with tqdm(desc=group.about, total=total, leave=False, disable=None, delay=0.5) as bar:
            for number, place, elements in self.elements(group, listed):
                signal = group.transformed(elements, self.batches[place])
                parts = subject.parts(native := self.adapter.native(signal), signal)
                moved = {n for n, x in inputs[place].items() if not same(x, parts.get(n))}
                transformed |= moved
                now = {}
                for name, actual in self.read(subject(native), signal).items():
                    for key, error, flipped in self.compare(
                        group, elements, self.plain[place][name], actual, name in self.untyped
                    ):
                        now[name, key], errors[name][key] = error, max(errors[name][key], error)
                        flips[name, key] += [] if flipped is None else [flipped]
                best = {name: min(own, key=own.__getitem__) for name, own in errors.items()}
                error = max(errors[name][key] for name, key in best.items())
                cases.append((now, bool(moved), place, elements))
                bar.update(number + 1 - bar.n)
                whole = place == len(self.batches) - 1 or number >= self.draws
                costly = not self.most and len(cases) * self.cost > PATIENCE
                if whole and costly and error > subject.limit:
                    break
        if not transformed:
            raise inert(group)
        worst = max(cases, key=lambda case: (max(case[0].get(k, 0) for k in best.items()), case[1]))
        decisions = [flipped for key in best.items() for flipped in flips[key]]
        tried = f"{total} random" if listed is None else f"all {total}"
        if number + 1 < total:
            tried = f"stopped after {number + 1} of {tried}"
        found = Finding(
            about=group.about,
            claimed=False,
            holds=error <= subject.limit,
            max_error=error,
            flip_rate=torch.cat(decisions).double().mean().item() if decisions else None,
            elements=f"{tried} elements",
            tolerance=subject.limit,
            transformed=sorted(transformed),
            untouched=sorted(inputs[0].keys() - transformed),
            outputs={name: key[1] for name, key in best.items()},
        )
        self.trace(found, group, *worst[2:])
        if found.holds:
            found.inconclusive = self.why_inconclusive(found, group)
            found.holds = not found.inconclusive
        return found

    def why_inconclusive(self, found: Finding, group: Group) -> str | None:
        """Why it proves nothing that the outputs agree, if it does not."""
        floor = MARGIN * max(found.max_error, torch.finfo(self.subject.dtype).eps)
        if constant := self.subject.unmoved(self.batches[0], None, floor):
            return f"{', '.join(constant)} does not depend on the inputs"
        partly = found.untouched and not group.relabels
        if partly and [*found.outputs] == self.subject.unmoved(
            self.batches[0], found.transformed, floor
        ):
            return "the group moves nothing that the model reads"
        return None

    def trace(self, found: Finding, group: Group, place: int, elements: Tensor) -> None:
        """Add the error after each layer under one element, and name the layer at fault."""
        plain, limit = self.batches[place], self.subject.limit
        transformed = group.transformed(elements, plain)
        comparison = Comparison(self.adapter, group, elements, plain, transformed, limit)
        root = self.traced(plain) if place else self.first
        twins = {call.name: call for call in self.traced(transformed).descendants()}
        known: dict[tuple[int, int], float | None] = {}

        def error(call: Call, side: str) -> float | None:
            errors = []
            for pair in zip(
                getattr(call, side), getattr(twins.get(call.name), side, []), strict=False
            ):
                if (key := (id(pair[0]), id(pair[1]))) not in known:
                    known[key] = comparison.error(*pair)
                errors.append(known[key])
            return max((value for value in errors if value is not None), default=None)

        def holds(call: Call, side: str) -> bool | None:
            return None if (value := error(call, side)) is None else value <= limit

        for call in root.descendants():
            if (value := error(call, "outputs")) is None:
                found.unchecked.append(call.name)
            else:
                names = {"stage": call.name, "layer": call.layer}
                found.layers.append(LayerFinding(**names, error=value, holds=value <= limit))
        found.first_break = None if found.holds else culprit(root, holds)
        if found.first_break != "the output":
            return

        def moves(call: Call) -> bool:
            pairs = zip(call.outputs, getattr(twins.get(call.name), "outputs", []), strict=False)
            return any(torch.is_tensor(x) and changed(x, y, limit) for x, y in pairs)

        # No layer is at fault, so say why their rows and the verdict differ.
        last = [*takewhile(moves, reversed([*root.descendants()]))]
        if last and {*found.outputs.values()} <= {"scalars", "unchanged"}:
            found.remarks.append(
                f"from {last[-1]} on, the values move with the inputs, "
                "as a hidden layer's may but the output's may not"
            )
        if self.output and not (group.relabels or isinstance(group, Translation)):
            found.remarks.append("if the output should transform in another way, set output=")


def same(first: Tensor, second: Tensor | None) -> bool:
    return second is not None and torch.equal(first.nan_to_num(), second.nan_to_num())
