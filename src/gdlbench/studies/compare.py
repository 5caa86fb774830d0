"""Several models on the same splits and seeds, each with settings that suit it."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from gdlbench.errors import InputError, RunError
from gdlbench.execution.job import Job
from gdlbench.formatting import shown
from gdlbench.storage import slug
from gdlbench.studies.baselines import Lineup, line_up
from gdlbench.studies.findings import Entry, findings
from gdlbench.studies.frontend import PYTHON, Frontend
from gdlbench.studies.nested import run_searches
from gdlbench.studies.recipes import Candidates, choose_recipes, following, usual
from gdlbench.studies.request import Request
from gdlbench.studies.results import Compared
from gdlbench.studies.space import Search
from gdlbench.studies.study import Study, require_validation
from gdlbench.training.plan import Planner

#: By the name of each plan, its finished runs or else the error that it met.
Outcomes = dict[str, Entry | BaseException]


def run_comparison(request: Request, folder: Path, frontend: Frontend = PYTHON) -> Compared:
    planner = Planner()
    lineups = line_ups(request, planner)
    places = [(condition, model) for condition, lineup in lineups.items() for model in lineup.plans]
    place = {
        f"{n}-{slug(f'{model} {c}'.strip())}": (c, model) for n, (c, model) in enumerate(places)
    }
    titles = {name: f"{model} {condition}".strip() for name, (condition, model) in place.items()}
    plans = {name: lineups[c].plans[model] for name, (c, model) in place.items()}
    first = next(iter(plans.values()))

    lrs, lengths = request.values("optim.lr"), request.values("trainer.max_epochs")
    epochs = int(next((p for p in plans.values() if p.parameters), first).config.trainer.max_epochs)
    candidates = {
        name: Candidates.around(plan.config.optim.lr, epochs, lrs, lengths)
        if plan.parameters
        else Candidates([plan.config.optim.lr], [1])
        for name, plan in plans.items()
    }
    searches = {n: lineups[c].searches[m] for n, (c, m) in place.items() if request.search}
    if searches:
        require_validation(first)
    elif any(own.budget > 1 for own in candidates.values()):
        require_validation(first, ", or fix both optim.lr and trainer.max_epochs")
    settings: dict[str, Any] = {"command": "compare", "runs": [*titles.values()]}
    settings |= {"optim.lr": lrs, "max_epochs": lengths}
    if search := request.search:
        settings |= {
            "the search space": search.space,
            "trials": search.trials,
            "prune": search.prune,
        }
    study = Study(folder, plans, settings, frontend)
    with study.claimed(sum(plan.fit_count for plan in plans.values())):
        if searches:
            outcomes = with_searches(study, planner, titles, searches)
        else:
            outcomes = with_recipes(study, planner, titles, candidates)
        entries: dict[str, dict[str, Entry]] = {condition: {} for condition in lineups}
        errors: dict[str, BaseException] = {}
        for name, (condition, model) in place.items():
            if isinstance(outcome := outcomes[name], Entry):
                entries[condition][model] = outcome
            else:
                errors[titles[name]] = outcome
                lineups[condition].left_out[model] = f"it failed: {outcome}"
        if len(entries[""]) < 2:
            frontend.fail(errors, len(plans))
        left_out = {
            f"{model} {condition}".strip(): reason
            for condition, lineup in lineups.items()
            for model, reason in lineup.left_out.items()
            if not condition or model not in lineups[""].left_out
        }
        found = findings(entries, left_out, folder)
        found.write(folder / "comparison.json")
    notes = [
        f"W&B has a run for each folder in {shown(folder / 'runs')}. The first: {note}"
        for note in study.notes[:1]
    ]
    return Compared(path=folder, findings=found, errors=errors, jobs=len(plans), notes=notes)


def with_recipes(
    study: Study, planner: Planner, titles: Mapping[str, str], candidates: Mapping[str, Candidates]
) -> Outcomes:
    """Each fold chooses a learning rate and a length. A model's folds make one run."""
    chosen, errors = choose_recipes(study, candidates)
    runs = []
    for name, recipes in chosen.items():
        config = study.plans[name].requested.updated(**following(study.plans[name], recipes))
        runs.append((name, planner.plan(config), titles[name], name))
    return errors | {
        name: job.error
        or Entry(study.plans[name], [job], usual(chosen[name]), lengths=candidates[name].lengths)
        for name, job in zip(chosen, study.run(runs), strict=True)
    }


def with_searches(
    study: Study, planner: Planner, titles: Mapping[str, str], searches: Mapping[str, Search]
) -> Outcomes:
    """Each fold chooses among a model's own settings, so each fold's winner is a run."""
    outcomes: Outcomes = {}
    nested, runs = run_searches(study, planner, searches), []
    for name, own in nested.items():
        own.write_trials(study.folder / "trials" / f"{name}.csv")
        if own.errors:  # it has had fewer trials than the others
            outcomes[name] = next(iter(own.errors.values()))
            continue
        try:
            runs += [(name, p, f"{titles[name]} {t}", f"{name}-{f}") for p, t, f in own.runs()]
        except RunError as error:
            outcomes[name] = error
    jobs: dict[str, list[Job]] = {}
    for (name, *_), job in zip(runs, study.run(runs), strict=True):
        jobs.setdefault(name, []).append(job)
    for name, done in jobs.items():
        own = nested[name]
        failure = next((job.error for job in done if job.error), None)
        outcomes[name] = failure or Entry(
            own.base, done, own.typical, own.winners(done), own.states
        )
    return outcomes


def line_ups(request: Request, planner: Planner) -> dict[str, Lineup]:
    """The models of the main comparison, under "", and of each repetition that differs from it."""
    main = line_up(request, planner)
    if len(main.plans) < 2:
        reasons = "".join(f"\n  {name}: {reason}" for name, reason in main.left_out.items())
        raise InputError(f"Fewer than two models are left. Name others in models=.{reasons}")
    first = next(iter(main.plans))
    lineups = {"": main}
    for condition, changes in request.conditions.items():
        if request.config(first, changes=changes) != request.config(first):
            lineups[condition] = line_up(request, planner, changes)
    return lineups
