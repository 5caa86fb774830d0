"""The commands, for a notebook or a script. Wrong input raises `gdlbench.errors.InputError`."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from torch import nn

from gdlbench.config.compose import compose
from gdlbench.config.overrides import latest
from gdlbench.domains.in_memory import store
from gdlbench.ensemble import Ensemble, embeddings
from gdlbench.errors import InputError
from gdlbench.prediction import predictions
from gdlbench.runs.folder import RunFolder
from gdlbench.runs.functions import importable_name
from gdlbench.runs.output import output_folder
from gdlbench.studies.frontend import PYTHON

if TYPE_CHECKING:
    from pandas import DataFrame

#: Makes a module from the number of input channels and of outputs.
ModelFactory = Callable[..., nn.Module]


def with_objects(overrides: Sequence[str], model: ModelFactory | None, data: Any) -> list[str]:
    """Overrides that also name these objects, which are kept in the cache."""
    given, words = latest(overrides), []
    for key, value in (("model", model), ("data", data)):
        if value is not None and key in given:
            raise InputError(f"Give {given[key]} or the argument {key}, but not both.")
    if model is not None:
        if isinstance(model, nn.Module) or not callable(model):
            raise InputError(
                "Each fit needs fresh weights, so model must be a class or a function of "
                "(in_channels, out_channels), as in: lambda inputs, outputs: Net(inputs, outputs)."
            )
        words += ["model=module", f"model._target_={importable_name(model)}"]
    if data is not None:
        how = {k: given[f"data.{k}"].value for k in ("task", "log_target") if f"data.{k}" in given}
        key, dataset = store(data, given["domain"].text if "domain" in given else None, **how)
        domain, name = dataset.preparation["objects"]["domain"], getattr(data, "name", None)
        words += [f"domain={domain}", "data=memory", f"data.key='{key}'"]
        words.append(f"data.name={name if isinstance(name, str) else type(data).__name__}")
        if not dataset.signal.separable:
            words.append("data.one_graph=true")
        if domain == "sets" and not dataset.space.type.positions:
            words.append("domain.groups=[permutation]")
    return [*words, *overrides]


def train(
    *overrides: str,
    config_dir: Path | str | None = None,
    model: ModelFactory | None = None,
    data: Any = None,
) -> RunFolder:
    """Train and test a model, as `gdlbench train OVERRIDES` does.

    The fits run one after another in this process, unless `trainer.workers` says otherwise.

    Args:
        overrides: Settings as on the command line, such as `"data=mutag"` or `"optim.lr=0.01"`.
        config_dir: A folder of your own YAML files and Python modules.
        model: A class or a function of `(in_channels, out_channels)` that gives a new module.
        data: A PyG or torch dataset, a list of `Data` or a pair of arrays. A mapping with one of
            those for `"train"`, `"test"` and perhaps `"validation"` gives the split too.

    Returns:
        The finished run, with its `path`, `config` and `results`.
    """
    from gdlbench.execution.runner import Runner, make_jobs

    config = PYTHON.with_workers(compose(with_objects(overrides, model, data), config_dir))
    label = config.data.stem, config.model.name
    with output_folder(config.out, *label) as folder:
        (job,) = make_jobs({"-".join(label): config}, [folder])
        Runner([job]).run(PYTHON.display)
    if job.error:
        raise job.error
    return replace(job.run, trusted=True)


def opened(run: RunFolder | Path | str, trust: bool) -> RunFolder:
    if isinstance(run, RunFolder):
        return RunFolder.open(run.path, trust=trust or run.trusted)
    return RunFolder.open(run, trust=trust)


def load(run: RunFolder | Path | str, *, trust: bool = False) -> Ensemble:
    """Load a run's fits as one `torch.nn.Module`, on the CPU and in evaluation mode.

    Args:
        run: What `train` returned, or the path of a run folder.
        trust: Whether code that the run names may be executed.

    Returns:
        A module that averages the networks in `model.fits`. It maps a tensor, a PyG batch or the
        result of `model.read(*paths)` to `[rows, outputs]`, with a row for each sample or each
        point. The outputs are log-probabilities in the order of `model.labels`, or else numbers.
    """
    return Ensemble(opened(run, trust))


def predict(
    run: RunFolder | Path | str,
    *paths: Any,
    column: str | None = None,
    edges: Path | str | None = None,
    trust: bool = False,
) -> "DataFrame":
    """Predict the targets of new inputs, as `gdlbench predict RUN PATHS` does.

    Args:
        run: What `train` returned, or the path of a run folder.
        paths: Files, folders or tables like those of training, or else objects such as arrays and
            PyG graphs. A table may be a `DataFrame`, or a list of SMILES or of files.
        column: The column of a table that holds the inputs, if its name differs from training.
        edges: The table of edges that goes with a table of new nodes.
        trust: Whether code that the run names may be executed.

    Returns:
        A table with a row for each input, or for each of its points. An input that cannot be used
        keeps its row, and has the reason in the column `error`. A `DataFrame` keeps its index.
    """
    from pandas import DataFrame, Series

    found = predictions(opened(run, trust), paths, column=column, edges=edges)
    is_indexed = isinstance(paths[0], DataFrame | Series) and len(paths[0]) == len(found.rows)
    return DataFrame(found.rows, paths[0].index if is_indexed else None, found.header)


def embed(run: RunFolder | Path | str, *paths: Any, trust: bool = False) -> np.ndarray:
    """Compute the features that the head of a run's first fit gets for each input.

    Args:
        run: What `train` returned, or the path of a run folder.
        paths: Inputs, as for `predict`. One that cannot be used is an error.
        trust: Whether code that the run names may be executed.

    Returns:
        An array `[inputs, features]`. For a task on nodes, it has a row for each node.
    """
    return embeddings(opened(run, trust), paths).numpy()
