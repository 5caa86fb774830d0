"""What an audit found, and how it is printed. Imports no torch."""

from typing import Any

from pydantic import Field

from gdlbench.formatting import counted, table
from gdlbench.runs.schema import AuditRecord, GroupFinding, SymmetryCheck
from gdlbench.storage import finite
from gdlbench.tasks.metrics import MetricInfo

SAMPLES = 100
ELEMENTS = 32  # drawn for each sample, from a group too large to list


def verdict(check: SymmetryCheck) -> str:
    if check.holds:
        return "holds" if check.claimed else "not claimed, but holds"
    return "CLAIM REFUTED" if check.claimed else "not claimed"


def effect(check: SymmetryCheck, metric: MetricInfo) -> str:
    """What the group does to a score."""
    plain, moved = (metric.text(scores.get(metric.key)) for scores in (check.plain, check.moved))
    subset = f"on {check.samples:,} of the test samples, " if check.samples else ""
    return f"{subset}{metric.title} {moved} when transformed, against {plain}"


class Finding(GroupFinding):
    #: Why it proves nothing that the outputs agree. Then the symmetry does not hold.
    inconclusive: str | None = None
    tolerance: float | None = None
    #: Of a user's module: the inputs that the group changed and the rest, how each output was
    #: read, and the layers whose values could not tell.
    transformed: list[str] = Field(default_factory=list)
    untouched: list[str] = Field(default_factory=list)
    outputs: dict[str, str] = Field(default_factory=dict)
    unchecked: list[str] = Field(default_factory=list)
    #: What may explain a break at the output, where no layer is at fault.
    remarks: list[str] = Field(default_factory=list)

    def scope(self) -> str:
        facts = [f"transformed {', '.join(self.transformed)}"]
        if self.untouched:
            facts.append(f"left {', '.join(self.untouched)} alone")
        facts += [f"{name} taken as {kind}" for name, kind in self.outputs.items()]
        if self.unchecked:
            facts.append(f"{counted(len(self.unchecked), 'layer')} not checked")
        return "; ".join(facts)


class Audit(AuditRecord):
    groups: dict[str, Finding]  # type: ignore[assignment]
    #: The metric of each group's scores, if the model was scored.
    metric: MetricInfo | None = None

    @property
    def refuted(self) -> list[str]:
        return [name for name, found in self.groups.items() if found.claimed and not found.holds]

    def plain(self) -> dict[str, Any]:
        return finite(self.model_dump())

    def paragraph(self, name: str, found: Finding) -> str:
        facts = [found.elements, f"error {found.max_error:.1e}"]
        if found.flip_rate is not None:
            changes = f"{100 * found.flip_rate:.3g}% of predictions change"
            facts.append(changes if found.flip_rate else "no prediction changes")
        if found.holds and found.max_error > 1e-9:
            facts.append("within the rounding of float32")
        if found.first_break and found.max_error < 1e-5:
            facts.append("so small an error may be float32 inside the model")
        if self.metric:
            facts.append(effect(found, self.metric))
        where = "" if found.holds else f"; breaks at {found.first_break}"
        said = (
            f"NOT SHOWN, as {found.inconclusive}" if found.inconclusive else verdict(found) + where
        )
        lines = [f"{name} ({found.about}): {said}", "; ".join(facts)]
        return "\n  ".join([*lines, found.scope(), *found.remarks] if found.transformed else lines)

    def __str__(self) -> str:
        errors: dict[tuple[str, str], dict[str, str]] = {}
        for name, found in self.groups.items():
            for layer in found.layers:
                text = f"{layer.error:.0e}" if layer.holds else f"{layer.error:.0e} broken"
                errors.setdefault((layer.stage, layer.layer), {})[name] = text
        rows = [("error after", "layer", *self.groups)]
        for key, row in errors.items():
            rows.append((*key, *(row.get(name, "not checked") for name in self.groups)))
        paragraphs = [self.paragraph(*item) for item in self.groups.items()]
        return "\n".join([table(rows), "", *paragraphs] if errors else paragraphs)
