"""A search in each fold, a fair score from the folds' own winners, and one config to train."""

from collections.abc import Sequence
from pathlib import Path

from gdlbench.config.catalogue import user_folder
from gdlbench.config.overrides import Override
from gdlbench.errors import InputError
from gdlbench.execution.job import Job
from gdlbench.runs.claim import refuse
from gdlbench.runs.schema import Tuning
from gdlbench.statistics.scores import interval
from gdlbench.storage import read_json
from gdlbench.studies.frontend import PYTHON, Frontend
from gdlbench.studies.nested import NestedSearch, run_searches
from gdlbench.studies.results import Tuned
from gdlbench.studies.saving import write_experiment
from gdlbench.studies.search import ROUND
from gdlbench.studies.space import Search
from gdlbench.studies.study import Study, require_validation
from gdlbench.training.plan import Planner
from gdlbench.training.results import headline, study_record

BASE = "search"


def run_tuning(search: Search, folder: Path, frontend: Frontend = PYTHON) -> Tuned:
    planner = Planner()
    probes = {word: planner.plan(config) for word, config in search.probes().items()}
    base = next(iter(probes.values()))
    require_validation(base)
    if not (base.parameters or search.without_recipe().space):
        raise InputError(
            f"model={base.config.model.name} has no learning rate or epochs to search. "
            "Give one of its own settings several values, as a,b,c."
        )
    settings = {"command": "tune", "the search space": search.space, "prune": search.prune}
    study = Study(folder, {BASE: base} | probes, settings, frontend)
    count = len(base.folds) * (search.trials + 1)
    with study.claimed(min(search.trials, ROUND) * len(base.folds)):
        if (folder / "tuning.json").exists():
            done = sum(read_json(folder / "tuning.json")["trials"].values()) // len(base.folds)
            if search.trials < done:
                refuse(folder, [f"trials was {done} and can only grow"])
        nested = run_searches(study, planner, {BASE: search})[BASE]
        nested.write_trials(folder / "trials.csv")
        jobs = study.run([(BASE, *run) for run in nested.runs()])
        if errors := {job.name: job.error for job in jobs if job.error}:
            frontend.fail(errors | nested.errors, count)
        words = [word for word in search.words(nested.typical) if Override.parse(word).key != "out"]
        name = write_experiment(words, user_folder(search.config_dir), folder)
        planner.plan(search.config(nested.typical)).copy_code(folder)
        found = findings(nested, jobs, name)
        found.write(folder / "tuning.json")
    return Tuned(path=folder, findings=found, overrides=words, errors=nested.errors, jobs=count)


def findings(nested: NestedSearch, jobs: Sequence[Job], experiment: str) -> Tuning:
    metric, scores = headline(nested.base, [fit for job in jobs for fit in job.fits])
    low, high = interval(metric, scores)
    return Tuning(
        **dict(study_record(nested.base, metric, scores)),
        score=scores.estimate().mean,
        low=low,
        high=high,
        trials=nested.states,
        winners=nested.winners(jobs),
        settings=nested.typical,
        experiment=experiment,
    )
