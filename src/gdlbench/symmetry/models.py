"""Auditing our own models on their dataset's test samples, trained or not."""

import copy
from contextlib import suppress
from pathlib import Path

import torch
from torch import Tensor

from gdlbench.adapters import adapter_for
from gdlbench.blueprint import Group, Signal
from gdlbench.blueprint.dry_run import dry_run
from gdlbench.blueprint.module import Module
from gdlbench.config.schema import Config, require
from gdlbench.data.batches import in_order
from gdlbench.data.dataset import Dataset
from gdlbench.data.fold_files import read_folds
from gdlbench.data.splits import make_splits, settle_protocol
from gdlbench.domains import BUILT_IN, Domain
from gdlbench.domains.opening import open_data
from gdlbench.domains.subsets import subset_signals
from gdlbench.errors import InputError
from gdlbench.runs.folder import RunFolder
from gdlbench.runs.loading import load_predictor, run_dataset, run_domain
from gdlbench.runs.schema import Orbit, Orbits
from gdlbench.seeding import seeded, shuffled
from gdlbench.storage import write_tensors
from gdlbench.symmetry.findings import Audit, Finding
from gdlbench.symmetry.measure import TRACED_SAMPLES, measure
from gdlbench.symmetry.subject import Subject
from gdlbench.symmetry.survey import Survey
from gdlbench.symmetry.trial import Trials
from gdlbench.tasks.predictor import Predictor

ORBIT_SAMPLES = 4
ORBIT_ELEMENTS = 500


def audit_run(
    run: RunFolder, *, samples: int, elements: int | None = None, groups: list[str] | None = None
) -> tuple[Audit, Signal]:
    """The audit of a run's first fit, and the samples of its orbits."""
    domain, config, dataset = run_domain(run), run.config, run_dataset(run)
    predictor = load_predictor(run, domain, run.fit_folders[0])
    folds = read_folds(str(run.path / "splits.json"), len(dataset))
    if (fold := run.results["fits"][0]["fold"]) not in range(len(folds)):
        raise InputError(f"The run folder is damaged: {run.path / 'splits.json'} lacks a fold.")
    test = torch.from_numpy(folds[fold]["test"])
    _, tested = subset_signals(config, domain, dataset)
    signal = tested.take(shuffled(test)[:samples]).presented()
    found = audit_network(predictor, config, domain, signal, elements, groups)
    found.metric = run.metric
    metrics = [metric for metric in predictor.task.metrics if metric.key == run.metric.key]
    plain = predictor.task.scores(*predictor.evaluate(in_order(tested, test)), metrics)
    for name, finding in found.groups.items():
        with seeded(0):
            outputs = predictor.evaluate(map(domain.groups[name], in_order(tested, test)))
        finding.plain, finding.moved = {**plain}, {**predictor.task.scores(*outputs, metrics)}
    shown = one_of_each_stratum(dataset, test)
    signal = tested.take(shown).presented()
    if dataset.task.labels and dataset.task.place == "sample":
        name = config.domain.groups[0]
        found.orbits = orbits(predictor, name, domain.groups[name], signal, shown)
    return found, signal.without_targets()


def save_audit(folder: Path, found: Audit, signal: Signal) -> None:
    write_tensors(folder / "audit-samples.pt", signal.contents())
    found.write(folder / "audit.json")


def audit_untrained(
    config: Config, *, samples: int, elements: int | None = None, groups: list[str] | None = None
) -> Audit:
    """Symmetry comes from the architecture, so random weights show it as well as trained ones."""
    domain, _, dataset = open_data(config)
    with seeded(config.seed):
        network = domain.build(config.model, dataset.space, dataset.task)
        for weight in network.parameters():
            if not weight.any():  # zeros would hide what training will make of it
                torch.nn.init.normal_(weight, std=0.1)
    split = make_splits(dataset, settle_protocol(config.protocol, dataset))[0]
    dry_run(network, next(in_order(dataset.signal, split.train[:2])))
    network.standardise.fit(in_order(dataset.signal, split.train), dataset.measured)
    test = shuffled(torch.from_numpy(split.test))[:samples]
    signal = subset_signals(config, domain, dataset)[1].take(test).presented()
    predictor = Predictor(network, copy.deepcopy(dataset.task))
    return audit_network(predictor, config, domain, signal, elements, groups)


def audit_network(
    predictor: Predictor,
    config: Config,
    domain: Domain,
    signal: Signal,
    elements: int | None,
    groups: list[str] | None,
) -> Audit:
    require("group", groups or [], [*domain.groups])
    findings = {
        name: measure(
            predictor.network,
            domain.groups[name],
            signal,
            claimed=name in config.model.claims,
            most=elements,
            task=predictor.task,
        )
        for name in groups or config.domain.groups
    }
    for layer in predictor.network.modules():
        if isinstance(layer, Module) and config.domain.target in BUILT_IN:
            for name, found in findings.items():
                if found.first_break:
                    look_inside(layer, domain.groups[name], signal, found)
    return Audit(samples=len(signal), groups=findings)


def look_inside(layer: Module, group: Group, signal: Signal, found: Finding) -> None:
    """A user's module is one layer of its network. Name the fault within it, if there is one."""
    adapter = adapter_for(signal.take(torch.arange(len(signal))[:TRACED_SAMPLES]))
    subject = Subject(layer, adapter, lambda model, inputs: model(inputs).values, torch.float64)
    if found.max_error <= subject.limit:
        found.holds, found.first_break, found.tolerance = True, None, subject.limit
        return
    with seeded(0), suppress(InputError):  # the group may leave these few samples as they are
        if (inner := Trials(subject, "auto").measure(group).first_break) != "the output":
            found.first_break = inner or found.first_break


def one_of_each_stratum(dataset: Dataset, test: Tensor) -> Tensor:
    """A few samples, of as many classes as can be, whatever any model makes of them."""
    order = shuffled(test)[:1000]
    strata = torch.from_numpy(dataset.strata(order.numpy()))
    return order[(strata[:, None] == strata).tril().sum(1).argsort(stable=True)[:ORBIT_SAMPLES]]


def orbits(
    predictor: Predictor, name: str, group: Group, signal: Signal, numbers: Tensor
) -> Orbits:
    """For each sample, how often each label is predicted under random elements."""
    task = predictor.task
    survey = Survey(predictor.network, group, signal, ORBIT_ELEMENTS)
    guesses, labels = task(survey.actual).argmax(1), len(task.labels or [])
    samples = [
        Orbit(
            sample=int(numbers[place]),
            target=int(task.targets(signal)[place]),
            counts=guesses[survey.samples == place].bincount(minlength=labels).tolist(),
        )
        for place in range(len(signal))
    ]
    return Orbits(group=name, elements=ORBIT_ELEMENTS, samples=samples)
