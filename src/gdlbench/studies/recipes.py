"""A learning rate and a training length for each model and fold, by the same search for all."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from statistics import mode

from gdlbench.config.schema import Recipe
from gdlbench.errors import RunError
from gdlbench.studies.study import Study, merit
from gdlbench.training.fit import Fit
from gdlbench.training.plan import Plan

LR_FACTORS = (0.1, 0.3, 1, 3)
EPOCH_FACTORS = (1 / 3, 1, 3)


@dataclass(frozen=True)
class Candidates:
    """Each learning rate is tried at the middle length, and then the best at the other lengths."""

    lrs: list[float]
    lengths: list[int]

    @classmethod
    def around(cls, lr: float, epochs: int, lrs: list[float], lengths: list[int]) -> "Candidates":
        """Those given, or else multiples of the recipe's own."""
        return cls(
            lrs or [float(f"{lr * factor:.3g}") for factor in LR_FACTORS],
            lengths or sorted({math.ceil(epochs * factor) for factor in EPOCH_FACTORS}),
        )

    @property
    def middle(self) -> int:
        return self.lengths[(len(self.lengths) - 1) // 2]

    @property
    def budget(self) -> int:
        return len(self.lrs) + len(self.lengths) - 1


def choose_recipes(
    study: Study, candidates: Mapping[str, Candidates]
) -> tuple[dict[str, dict[int, Recipe]], dict[str, BaseException]]:
    """For each of the study's plans, the best recipe in each fold or else the error that it met."""
    chosen = {
        name: dict.fromkeys(study.plans[name].folds, Recipe(lr=c.lrs[0], epochs=c.middle))
        for name, c in candidates.items()
    }
    tried: dict[tuple[str, int], dict[Recipe, Fit]] = {
        (name, fold): {} for name in chosen if candidates[name].budget > 1 for fold in chosen[name]
    }
    errors: dict[str, BaseException] = {}

    def add(name: str, fold: int, lrs: list[float], lengths: list[int]) -> None:
        plan = study.plans[name]
        for recipe in (Recipe(lr=lr, epochs=epochs) for lr in lrs for epochs in lengths):
            label = f"lr{recipe.lr}-epochs{recipe.epochs}"
            trial = study.trial(name, plan, plan.config.following(recipe), fold, label)
            tried[name, fold][recipe] = trial

    def everything() -> list[Fit]:
        return [t for (name, _), ts in tried.items() if name not in errors for t in ts.values()]

    def judge(failed: Mapping[Path, BaseException]) -> None:
        for (name, fold), trials in tried.items():
            for trial in trials.values():
                if trial.folder in failed:
                    errors.setdefault(name, failed[trial.folder])
            if name not in errors:
                merits = {r: merit(trial, study.plans[name].metric) for r, trial in trials.items()}
                chosen[name][fold] = best = max(merits, key=merits.__getitem__)
                if merits[best][0] == -math.inf:
                    errors[name] = RunError(
                        "It diverged at each learning rate. Try a lower optim.lr."
                    )

    for name, fold in tried:
        add(name, fold, candidates[name].lrs, [candidates[name].middle])
    with study.workers(everything(), sum(candidates[name].budget for name, _ in tried)) as workers:
        judge(workers.run(everything()))
        for name, fold in tried:
            add(name, fold, [chosen[name][fold].lr], candidates[name].lengths)
        judge(workers.run(everything()))
    return {name: recipes for name, recipes in chosen.items() if name not in errors}, errors


def usual(recipes: Mapping[int, Recipe]) -> dict[str, float]:
    """The settings that most folds chose."""
    recipe = mode(recipes.values())
    return {"optim.lr": recipe.lr, "trainer.max_epochs": recipe.epochs}


def following(plan: Plan, recipes: Mapping[int, Recipe]) -> dict[str, object]:
    """The changes that make a config follow each fold's recipe."""
    first, *others = set(recipes.values())
    if others:
        return {"recipes": [recipes[fold].model_dump() for fold in range(len(plan.splits))]}
    return {"optim": {"lr": first.lr}, "trainer": {"max_epochs": first.epochs}}
