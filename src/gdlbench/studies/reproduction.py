"""Our runs of the poster's experiments, set beside its figures."""

from pathlib import Path
from typing import Any

import numpy as np

from gdlbench.config.poster import FOLDS, Reproduction, folder_name
from gdlbench.evaluation.audit.findings import ELEMENTS, SAMPLES
from gdlbench.evaluation.audit.models import audit_run, save_audit
from gdlbench.evaluation.statistics import ALPHA, Scores
from gdlbench.storage import write_json
from gdlbench.training.run_folder import RunFolder


def audit_once(folder: Path, plan: Reproduction) -> None:
    if not (folder / "audit.json").exists():
        # A short budget also audits fewer samples.
        samples = SAMPLES if plan.budget == "poster" else SAMPLES // 10
        run = RunFolder.open(folder)
        save_audit(folder, *audit_run(run, samples=samples, elements=ELEMENTS, trust=True))


def many_splits(folder: Path, runs: list[dict[str, Any]]) -> dict[str, Any]:
    models, scores = [], []
    for run in runs:
        name = folder_name(run, many_splits=True)
        opened = RunFolder.open(folder / name)
        accuracies = [fit["test"]["accuracy"] for fit in opened.results["fits"]]
        scores.append(Scores(np.reshape(accuracies, (opened.config.seeds, -1)), 1 / (FOLDS - 1)))
        estimate = scores[-1].estimate()
        low, high = np.clip(estimate.interval, 0, 1).tolist()
        models.append(
            {"model": run["model"], "folder": name, "scores": scores[-1].values.mean(0).tolist()}
            | {"mean": estimate.mean, "low": low, "high": high}
        )
    lead, splits = scores[0].estimate(minus=scores[1]), scores[0].values.shape[1]
    ahead, behind = (run["model"] for run in (runs if lead.mean > 0 else runs[::-1]))
    low, high = sorted(100 * end * (1 if lead.mean > 0 else -1) for end in lead.interval)
    outcome = "beats" if lead.p < ALPHA else "cannot be told apart from"
    return {
        "splits": splits,
        "interval": f"{1 - ALPHA:.0%}, {scores[0].method}",
        "models": models,
        "verdict": f"Over {splits} splits, {ahead} {outcome} {behind}: it leads by "
        f"{100 * abs(lead.mean):.1f} points ({low:.1f} to {high:.1f}; p = {lead.p:.2g}).",
    }


def conclude(folder: Path, plan: Reproduction) -> dict[str, Any]:
    """Write reproduction.json, which the report reads, from the finished runs in `folder`."""
    published = plan.budget != "offline"  # on other data, the poster's figures say nothing
    experiments = [
        {
            "domain": domain,
            "data": RunFolder.open(folder / folder_name(experiment["runs"][0])).data["name"],
            "runs": [
                {
                    "model": run["model"],
                    "folder": folder_name(run),
                    "poster_accuracy": run["accuracy"] if published else None,
                    "poster_parameters": run.get("parameters") if published else None,
                }
                for run in experiment["runs"]
            ],
            "many_splits": many_splits(folder, experiment["runs"])
            if experiment.get("many_splits")
            else None,
            "notes": experiment["notes"] if published else [],
        }
        for domain, experiment in plan.experiments.items()
    ]
    found = {"format": 1, "budget": plan.budget, "label": plan.label, "experiments": experiments}
    write_json(folder / "reproduction.json", found)
    return found
