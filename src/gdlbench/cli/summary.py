"""What is printed when runs have ended."""

from collections.abc import Mapping
from statistics import stdev
from typing import Any

from gdlbench.cli.console import print_table
from gdlbench.formatting import shown
from gdlbench.runs.folder import RunFolder
from gdlbench.runs.schema import SymmetryCheck
from gdlbench.symmetry.findings import effect, verdict
from gdlbench.tasks.metrics import MetricInfo


def tested_text(run: RunFolder, metric: MetricInfo) -> str:
    """A test score, with its interval."""
    return metric.with_interval(*run.tested(metric))


def named_score(metric: MetricInfo, scores: Mapping[str, Any]) -> str:
    score = scores.get(metric.key)
    return "none" if score is None else f"{metric.title} {metric.text(score)}"


def symmetry_text(run: RunFolder, group: str) -> str:
    check = SymmetryCheck(**run.results["symmetry"][group])
    text = f"{verdict(check)}, error {check.max_error:.0e}"
    if check.holds:
        return text
    text += f"; {effect(check, next(iter(run.metrics.values())))}"
    advice = None if group in run.config.data.augment else run.config.domain.advice.get(group)
    return f"{text}. {advice}" if advice else text


def print_summary(run: RunFolder, note: str = "") -> None:
    results, data, metric = run.results, run.data, run.metric
    fits = [score for fit in results["fits"] if (score := fit["test"][metric.key]) is not None]
    headline = tested_text(run, metric)
    if len(fits) > 1:
        headline += f", standard deviation {metric.text(stdev(fits))} over {len(fits)} fits"
    scored = [own for key, own in run.metrics.items() if key in results["intervals"]["test"]]
    rows = [
        (" of ".join(filter(None, [f"test {metric.title}", metric.target])), headline),
        ("protocol", f"{data['protocol']}, {data['test_samples']:,} test samples"),
        ("intervals", f"95%, {results['intervals']['method']}"),
        (data["task"]["trivial_name"], named_score(metric, results["baseline"])),
        *((own.title, tested_text(run, own)) for own in scored if not own.target and own != metric),
        *(
            (
                name,
                ", ".join(f"{m.title} {tested_text(run, m)}" for m in scored if m.target == name),
            )
            for name in results["targets"]
        ),
        *results["notes"].items(),
        ("validation", named_score(metric, results["validation"])),
        *([("parameters", f"{results['parameters']:,}")] if results["parameters"] else []),
        ("time", "{train:.1f} s of training, {total:.1f} s in all".format(**results["seconds"])),
        *((group, symmetry_text(run, group)) for group in results["symmetry"]),
        ("run folder", shown(run.path)),
    ]
    if results["optimistic"]:
        score = metric.with_deviation(results["optimistic"])
        rows.insert(1, ("optimistic", f"{score}, the epoch picked on test data (Xu et al. 2019)"))
    if note:
        rows.append(("W&B", f"offline; to upload: {note}" if " " in note else note))
    print(f"{run.config.model.name} on {data['name']}")
    print_table(rows)


def print_ranking(runs: Mapping[str, RunFolder]) -> None:
    """A table for each dataset and protocol, best validation score first."""
    tables: dict[tuple[str, ...], list[tuple[str, RunFolder]]] = {}
    for name, run in runs.items():
        # One source prepared in two ways can be ranked, as long as its splits are the same.
        key = run.data["name"], run.data["protocol"], run.json("run.json")["splits"]
        tables.setdefault(key, []).append((name, run))
    for members in tables.values():
        first = members[0][1]
        metric, ranked = first.metric, first.merit is not None
        if ranked:
            members.sort(key=lambda member: member[1].merit or (), reverse=True)
        order = f"ranked by validation {metric.title}" if ranked else "unranked: no validation set"
        print(f"{first.data['name']}, {first.data['protocol']}, {order}")
        print_table(
            [("#", "job", "validation", "test (95% interval)", "parameters", "seconds", "folder")]
            + [
                (
                    str(rank) if ranked else "-",
                    name,
                    metric.text(run.results["validation"].get(metric.key)),
                    tested_text(run, metric),
                    f"{run.results['parameters']:,}",
                    f"{run.results['seconds']['train']:.1f}",
                    run.path.name,
                )
                for rank, (name, run) in enumerate(members, 1)
            ]
        )
