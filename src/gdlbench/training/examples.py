"""A few test samples for the report to draw: the worst errors, or a prediction at each point."""

from dataclasses import replace
from pathlib import Path

import torch
from torch import Tensor

from gdlbench.blueprint import Field, Signal
from gdlbench.blueprint.evaluation import evaluating
from gdlbench.data.dataset import Dataset
from gdlbench.domains import Domain
from gdlbench.seeding import shuffled
from gdlbench.statistics.scores import HeldOut
from gdlbench.storage import write_tensors
from gdlbench.tasks.predictor import Predictor
from gdlbench.tasks.task import Task

EXAMPLES, WORST = 3, 6


def example(predictor: Predictor, batch: Signal) -> Signal:
    """The batch with the fields `truth` and `prediction`, both blank where nothing is scored."""
    task = predictor.task
    with evaluating(predictor.network) as network:
        predictions = task(network(batch).values.flatten(0, -2)).cpu()
    truth, guess = task.pictured(predictions, task.targets(batch).cpu())
    fields = {
        name: Field(own.float().view(*batch.values.shape[:-1], -1), "point", is_target=True)
        for name, own in (("truth", truth), ("prediction", guess.where(~truth.isnan(), torch.nan)))
    }
    return replace(batch, fields={}).to("cpu").with_fields(**fields)


def save_examples(
    path: Path, domain: Domain, predictor: Predictor, signal: Signal, test: Tensor
) -> None:
    """They are drawn at random, so they are the same for each model, and flatter none."""
    if not domain.excerpt:
        return
    drawn = shuffled(test)[:EXAMPLES, None] if signal.separable else test[None]
    batches = (next(signal.covering(index)) for index in drawn.to(signal.values.device))
    # Copies, since a view would bring all that it was cut from into the file.
    parts = [domain.excerpt(example(predictor, batch)).map(Tensor.clone) for batch in batches]
    write_tensors(path, [part.contents() for part in parts])


def save_worst(path: Path, dataset: Dataset, task: Task, signal: Signal, rows: HeldOut) -> None:
    """The samples that are missed most badly, with the lines below their pictures, if any are."""
    errors, found = task.errors(rows.predictions, rows.targets), []
    for row in errors.argsort(descending=True, stable=True)[: min(WORST, int((errors > 0).sum()))]:
        sample = int(rows.samples[row])
        own = signal.take(torch.tensor([sample], device=signal.values.device)).presented()
        lines = task.error_text(rows.predictions[row], rows.targets[row])
        found.append(
            {
                "sample": sample,
                "error": errors[row].item(),
                "lines": [dataset.name(sample), *lines],
                "signal": own.without_targets().to("cpu").map(Tensor.clone).contents(),
            }
        )
    if found:
        write_tensors(path, found)
