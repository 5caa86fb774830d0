"""The end of a fit, when it is calibrated, tested, checked for its symmetry and stored."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from gdlbench.blueprint import Signal
from gdlbench.data.batches import in_order
from gdlbench.data.dataset import Dataset
from gdlbench.domains import Domain
from gdlbench.domains.subsets import subset_signals
from gdlbench.errors import RunError
from gdlbench.statistics.scores import HeldOut
from gdlbench.storage import replacing, write_json, write_tensors
from gdlbench.symmetry.check import check_symmetry
from gdlbench.tasks.calibration import MIN_CONFORMAL_ROWS
from gdlbench.tasks.familiarity import KNOWN, Familiarity, Views, tapped
from gdlbench.tasks.predictor import Predictor
from gdlbench.text import csv_text
from gdlbench.training.callbacks import History
from gdlbench.training.examples import save_examples, save_worst
from gdlbench.training.fit import Fit


def evaluated(predictor: Predictor, signal: Signal, samples: Tensor) -> tuple[Tensor, ...]:
    """The outputs, the targets and the sample of each row."""
    if signal.in_pieces:  # each sample has as many rows as its pieces condense to
        parts = [predictor.evaluate(in_order(signal, own)) for own in samples[:, None]]
        counts = torch.tensor([len(outputs) for outputs, _ in parts])
        return *map(torch.cat, zip(*parts, strict=True)), samples.repeat_interleave(counts)
    outputs, targets = predictor.evaluate(in_order(signal, samples))
    outputs, targets = outputs[rows := signal.rows_of(samples)], targets[rows]
    if predictor.task.place == "point":
        samples = samples.repeat_interleave(signal.point_counts().cpu()[samples])
    return outputs, targets, samples


def predict_gives_intervals(domain: Domain, dataset: Dataset) -> bool:
    if dataset.one_row_each or not (domain.reader and "reader" in dataset.preparation):
        return True
    reader = domain.reader.of(dataset.preparation["reader"]).for_prediction(dataset.task)
    return not reader.lays_points_anew


def finish(
    fit: Fit,
    domain: Domain,
    dataset: Dataset,
    predictor: Predictor,
    history: History,
    notes: dict[str, str],
) -> None:
    split, config, task = fit.split, fit.config, predictor.task
    trained, tested = subset_signals(config, domain, dataset, predictor.network.device)
    trivial = dataset.task.trivial(dataset.targets(split.train))
    record: dict[str, Any] = {"fold": fit.fold, "seed": fit.seed, "epoch": history.best_epoch}

    familiarity, network, held = Familiarity(), predictor.network, dict[str, HeldOut]()

    def score(name: str, signal: Signal, samples: np.ndarray) -> tuple[Tensor, Tensor, Views]:
        """The outputs, the targets, and the views that tell how familiar the samples are."""
        with tapped(network) as views:
            outputs, targets, owners = evaluated(predictor, signal, torch.from_numpy(samples))
        if not outputs.isfinite().all():
            raise RunError(f"{fit.name} gives NaN or infinity on {name} samples.")
        record[name] = task.scores(outputs, targets, task.metrics)
        own = task(outputs).cpu(), targets.cpu(), trivial, task.radii
        strangeness = familiarity.strangeness(views) if familiarity else None
        held[name] = HeldOut(fit.fold, fit.seed, owners, *own, strangeness)
        held[name].save(fit.folder / f"{name}.pt")
        return outputs.cpu(), targets.cpu(), views

    record["validation"], outputs, targets = {}, torch.zeros(0, task.width), dataset.targets()[:0]
    if len(split.validation):  # scored first, since the calibration is fitted to these very rows
        outputs, targets, views = score("validation", trained, split.validation)
        if views and len(split.validation) >= MIN_CONFORMAL_ROWS:
            with tapped(network) as known:
                predictor.evaluate(in_order(trained, split.train[:: 1 + len(split.train) // KNOWN]))
            familiarity = Familiarity.of(known, views)
            familiarity.save(fit.folder / "familiarity.pt")
    has_intervals = predict_gives_intervals(domain, dataset)
    record["calibrated"] = task.calibrate(outputs, targets, has_intervals)
    score("test", tested, split.test)
    rows, test = held["test"], torch.from_numpy(split.test)
    groups = {name: domain.groups[name] for name in config.domain.groups}
    checks = check_symmetry(predictor, groups, config.model.claims, tested, test)
    record["symmetry"] = {name: check.model_dump() for name, check in checks.items()}
    is_first = (fit.fold, fit.seed) == (config.protocol.fold or 0, config.seed)
    if is_first and task.place == "point":
        save_examples(fit.folder / "examples.pt", domain, predictor, tested, test)
    if task.place == "sample" and domain.draw:
        save_worst(fit.folder / "worst.pt", dataset, task, tested, rows)
    record["spans"], record["notes"] = history.spans, notes
    if config.protocol.optimistic:
        record["test_curve"] = [row[f"test_{task.metrics[0].key}"] for row in history.curve]

    write_tensors(fit.folder / "weights.pt", predictor.cpu().state_dict())
    names = dict.fromkeys(name for row in history.curve for name in row)
    curve = {name: [row.get(name, np.nan) for row in history.curve] for name in names}
    write_table(fit.folder / "curve.csv", curve)
    table = {"sample": rows.samples, **task.table(rows.predictions, rows.targets)}
    if has_intervals:
        ends = task.intervals(rows.predictions, task.radii)
        table |= {name: torch.from_numpy(np.array(own, float)) for name, own in ends.items()}
    write_table(fit.folder / "predictions.csv", table)
    write_json(fit.record, record)


def write_table(path: Path, columns: Mapping[str, Any]) -> None:
    with replacing(path) as file:
        file.write(csv_text([columns]).encode())
        np.savetxt(file, np.column_stack([*columns.values()]), "%.15g", ",")
