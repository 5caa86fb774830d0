"""Who takes part in a comparison, and at what size."""

from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import torch

from gdlbench.config.schema import Config
from gdlbench.data.dataset import Dataset
from gdlbench.domains import Domain
from gdlbench.errors import InputError
from gdlbench.runs.overlap import samples_met
from gdlbench.studies.experiment import Experiment
from gdlbench.studies.request import Changes, Request
from gdlbench.studies.space import Search
from gdlbench.training.plan import Plan, Planner

WIDTHS = range(16, 65_537)
MAX_FLAT_NUMBERS = 200_000


@dataclass(frozen=True)
class Lineup:
    """The models under one condition. The first is the one that the others are set against."""

    plans: dict[str, Plan]
    left_out: dict[str, str]
    #: Empty unless the models are tuned.
    searches: dict[str, Search]


def model_names(request: Request, planner: Planner) -> list[str]:
    if "models" in request.own:
        return request.named
    config = request.config(request.named[0])
    dataset = planner.open(config)[2]
    if dataset.task.place == "point":
        return list(dict.fromkeys([*request.named, *config.domain.point_baselines]))
    suggested = dataset.preparation.get("baselines", [])
    group = config.domain.groups[0]
    flat = ["mlp"] if group in config.data.augment else ["mlp", f"mlp+{group}"]
    return list(dict.fromkeys([*request.named, *flat, *config.domain.baselines, *suggested]))


def line_up(request: Request, planner: Planner, changes: Changes | None = None) -> Lineup:
    plans: dict[str, Plan] = {}
    left_out, searches = {}, {}
    for name in model_names(request, planner):
        configure: Callable[..., Config] = partial(request.config, name, changes=changes)
        config = configure()
        domain, _, dataset = planner.open(config)
        if config.model.invariant == "flatten" and not config.model.blocks:
            numbers = domain.signal.flat_width(dataset.space)
            if numbers > MAX_FLAT_NUMBERS:
                left_out[name] = (
                    f"a flat input would have {numbers:,} numbers, and the limit is "
                    f"{MAX_FLAT_NUMBERS:,}"
                )
                continue
            sizes = [p.parameters for p in plans.values() if p.parameters]
            if sizes and config.model.width and request.is_matched(name):
                configure = partial(matched, configure, sizes[0], domain, dataset)
        plans[name] = planner.plan(configure())
        if search := request.search_for(name, configure):
            searches[name] = search if plans[name].parameters else search.without_recipe()
        if request.experiment and request.follows_experiment(name):
            require_unseen(plans[name], request.experiment)
    return Lineup(plans, left_out, searches)


def require_unseen(plan: Plan, experiment: Experiment) -> None:
    """Refuse to test tuned settings on samples that helped to choose them."""
    tested, seen = {n for split in plan.folds.values() for n in split.test.tolist()}, set[int]()
    for run in experiment.winners:
        met = samples_met(run, ["train", "validation"], plan.dataset, plan.config.data.title)
        seen.update(*met.values())
    if tested & seen:
        raise InputError(
            f"{len(tested & seen):,} of the {len(tested):,} test samples helped to choose the "
            f"settings of experiment={experiment.name}, so the comparison would not be fair.\n"
            "Repeat gdlbench tune with protocol=holdout, and compare on its split. Or leave out "
            f"experiment={experiment.name}, and each model has the same search in each fold."
        )


def matched(
    configure: Callable[..., Config], target: int, domain: Domain, dataset: Dataset, *words: str
) -> Config:
    """The MLP whose width, from 16 up, comes nearest to `target` parameters, unless it is given."""
    if any(word.startswith("model.width=") for word in words):
        return configure(*words)

    def size(width: int) -> int:
        model = configure(*words, f"model.width={width}").model
        with torch.device("meta"):
            network = domain.build(model, dataset.space, dataset.task)
        return sum(weight.numel() for weight in network.parameters())

    # Each unit has a weight for each input, which bounds the search.
    most = target // domain.signal.flat_width(dataset.space)
    above = bisect_left(WIDTHS, target, hi=min(most, len(WIDTHS)), key=size)
    nearest = min(WIDTHS[max(above - 1, 0) : above + 1], key=lambda w: abs(size(w) - target))
    return configure(*words, f"model.width={nearest}")
