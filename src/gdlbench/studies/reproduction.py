"""Our runs of the poster's experiments, set beside its figures."""

import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from gdlbench.config.poster import Poster, folder_name
from gdlbench.execution.cores import taking_turns
from gdlbench.execution.job import Job
from gdlbench.execution.runner import Runner, make_jobs
from gdlbench.runs.folder import RunFolder
from gdlbench.runs.guard import require_only
from gdlbench.runs.schema import Experiment, ManySplits, PosterRun, Reproduction, SplitScores
from gdlbench.statistics.estimates import ALPHA
from gdlbench.statistics.scores import interval
from gdlbench.studies.findings import compared, verdict
from gdlbench.studies.frontend import Frontend
from gdlbench.studies.results import Reproduced
from gdlbench.symmetry.findings import SAMPLES
from gdlbench.symmetry.models import audit_run, save_audit
from gdlbench.training.results import headline


def run_reproduction(plan: Poster, folder: Path, frontend: Frontend) -> Reproduced:
    singles, repeated = plan.configs(), plan.configs(many_splits=True)
    require_only(folder, [folder / name for name in plan.folder_names])
    frontend.announce(f"Expect about {minutes_left(plan, folder)} min on two CPU cores.")
    # In two rounds, so that the many small fits do not cost the large ones their threads.
    jobs: dict[str, Job] = {}
    for configs in filter(None, (singles, repeated)):
        configs = {name: frontend.with_workers(config) for name, config in configs.items()}
        batch = make_jobs(configs, [folder / name for name in configs], frontend.started)
        Runner(batch, folder.name).run(frontend.display)
        frontend.fail({job.name: job.error for job in batch if job.error}, len(batch))
        jobs |= {job.name: job for job in batch}
    with frontend.display() as show, taking_turns():
        for done, name in enumerate(singles):
            show(done / len(singles), f"auditing {name}")
            audit_once(folder / name, plan)
    return Reproduced(path=folder, findings=conclude(folder, plan, jobs), jobs=len(jobs))


def minutes_left(plan: Poster, folder: Path) -> int:
    return math.ceil(
        0.5
        + sum(
            plan.settings["minutes"][domain] / len(experiment["runs"])
            for domain, experiment in plan.experiments.items()
            for run in experiment["runs"]
            if not RunFolder(folder / folder_name(run)).finished
        )
    )


def audit_once(folder: Path, plan: Poster) -> None:
    if not (folder / "audit.json").exists():
        # A short budget also audits fewer samples.
        samples = SAMPLES if plan.budget == "poster" else SAMPLES // 10
        run = RunFolder.open(folder, trust=True)
        save_audit(folder, *audit_run(run, samples=samples))


def many_splits(jobs: Mapping[str, Job], runs: list[dict[str, Any]]) -> ManySplits:
    models, scores = [], {}
    for run in runs:
        job = jobs[name := folder_name(run, many_splits=True)]
        metric, found = headline(job.plan, job.fits)
        scores[run["model"]], (low, high) = found, interval(metric, found)
        by_fit = np.array([fit["test"][metric.key] for fit in job.run.results["fits"]])
        by_split = by_fit.reshape(found.values.shape).mean(0).tolist()
        mean = found.estimate().mean
        models.append(
            SplitScores(
                model=run["model"], folder=name, scores=by_split, mean=mean, low=low, high=high
            )
        )
    return ManySplits(
        splits=len(by_split),
        interval=f"{1 - ALPHA:.0%}, {found.method}",
        models=models,
        verdict=f"Over {len(by_split)} splits, {verdict(compared(scores), metric)[0]}",
    )


def conclude(folder: Path, plan: Poster, jobs: Mapping[str, Job]) -> Reproduction:
    """Write reproduction.json, which the report reads, from the finished jobs."""
    published = plan.budget != "offline"  # on other data, the poster's figures say nothing
    experiments = [
        Experiment(
            domain=domain,
            data=jobs[folder_name(experiment["runs"][0])].run.data["name"],
            runs=[
                PosterRun(
                    model=run["model"],
                    folder=folder_name(run),
                    poster_accuracy=run["accuracy"] if published else None,
                    poster_parameters=run.get("parameters") if published else None,
                )
                for run in experiment["runs"]
            ],
            many_splits=many_splits(jobs, experiment["runs"])
            if "many_splits" in experiment
            else None,
            notes=experiment["notes"] if published else [],
        )
        for domain, experiment in plan.experiments.items()
    ]
    found = Reproduction(budget=plan.budget, label=plan.label, experiments=experiments)
    found.write(folder / "reproduction.json")
    return found
