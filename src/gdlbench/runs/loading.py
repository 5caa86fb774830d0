"""A run's trained fits. A run folder is input, so nothing in it is executed unasked."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from torch import Tensor
from torch.nn.modules.module import register_module_parameter_registration_hook
from torch.nn.parameter import is_lazy

from gdlbench import instantiate
from gdlbench.blueprint import FieldType, Space
from gdlbench.data import named
from gdlbench.data.dataset import Dataset
from gdlbench.domains import Domain, load_domain
from gdlbench.domains.libraries import LIBRARIES
from gdlbench.domains.opening import open_data
from gdlbench.errors import InputError
from gdlbench.runs.folder import RunFolder
from gdlbench.runs.migration import FORMAT, migrated_weights
from gdlbench.storage import read_tensors
from gdlbench.tasks.build import build_task
from gdlbench.tasks.predictor import Predictor

#: Numbers that a model may hold beyond the bytes of its file, as in a cloud's extent.
SPARE = 10**7


def run_domain(run: RunFolder) -> Domain:
    """The run's domain. From here on, the code that the run names can be imported."""
    if run.user_code:
        if not run.trusted:
            raise InputError(
                f"{run.path} names code that is not part of gdlbench: {', '.join(run.user_code)}.\n"
                "Loading the run would execute it. If you trust its source, add --trust."
            )
        instantiate.search([run.path.absolute() / "code", *map(Path, run.config.code)])
        require_stored_code(run.path / "code")
    return load_domain(run.config.domain)


def require_stored_code(folder: Path) -> None:
    """A module of the same name, imported already or earlier on the path, would be run instead."""
    for stored in folder.rglob("*.py"):
        name = ".".join(stored.relative_to(folder).with_suffix("").parts).removesuffix(".__init__")
        origin = getattr(find_spec(name), "origin", None)
        if origin and Path(origin).is_file() and Path(origin).read_bytes() != stored.read_bytes():
            raise InputError(
                f"The run was trained with {stored}, but Python would use {origin}, which differs. "
                "Restore that file, or load the run in a new process from another folder."
            )


def require_known_source(run: RunFolder) -> None:
    """The run's data must be a dataset in the data folder, or files that this user has named."""
    options = run.config.data.options
    names = [options.get("name"), options.get("folder"), *(options.get("md5") or ())]
    strange = [name for name in names if name and not re.fullmatch(r"\w[\w. +-]*", str(name))]
    if (path := options.get("path")) and not named.sources(Path(str(path))):
        strange.append(path)
    if run.config.data.target_ in LIBRARIES:  # whose classes download, and unpickle
        strange.append(f"a class of {run.config.data.target_}")
    if strange:
        raise InputError(
            f"{run.path} takes its data from {strange[0]}, which none of your own commands has "
            "named from here. To let it be read, add --trust."
        )


def run_dataset(run: RunFolder) -> Dataset:
    """The data that the run was trained on, prepared as it was then."""
    options, older = run.config.data.options, run.results["format"] < FORMAT
    if not run.trusted:
        require_known_source(run)
    # A run that we do not trust chooses neither where we import from nor what we download.
    changes: dict[str, Any] = {"mirrors": []} if "mirrors" in options and not run.trusted else {}
    if older and run.config.data.target_ == "files":
        changes["preparation"] = run.data["preparation"]
    _, _, dataset = open_data(run.config.updated(code=[], data=changes), stored=True)
    # Fingerprints of two formats do not compare.
    alike = (len(dataset), dataset.task.labels) == (run.data["samples"], run.data["labels"])
    if not (alike if older else dataset.fingerprint == run.data["fingerprint"]):
        raise InputError(f"{run.data['name']} has changed since {run.path} was trained on it.")
    return dataset


@contextmanager
def at_most_parameters(limit: int) -> Iterator[None]:
    """Stops a model that grows past `limit`, before its parameters are filled in."""

    def count(_module: object, _name: str, parameter: Tensor) -> None:
        nonlocal limit
        if (limit := limit - (0 if is_lazy(parameter) else parameter.numel())) < 0:
            raise ValueError("the model is larger than its stored weights")

    with register_module_parameter_registration_hook(count):
        yield


def largest(value: Any) -> int:
    """The largest whole number in plain values."""
    if isinstance(value, dict | list):
        return max(map(largest, value.values() if isinstance(value, dict) else value), default=0)
    return value if isinstance(value, int) else 0


def stored_space(run: RunFolder, domain: Domain) -> Space:
    stored = run.data["space"]
    type = FieldType(**stored["type"]) if "type" in stored else domain.signal.type
    return Space(stored["width"], tuple(stored["extent"]), stored["edge_width"], type)


def load_predictor(run: RunFolder, domain: Domain, fit_folder: Path) -> Predictor:
    """One fit, on the CPU and in evaluation mode. Its file bounds what is allocated for it."""
    path, stored, spec = fit_folder / "weights.pt", run.data["space"], run.data["task"]["spec"]
    weights = read_tensors(path)
    limit = path.stat().st_size + SPARE
    try:
        if largest([spec, stored]) > limit:
            raise ValueError
        with at_most_parameters(limit):
            task = build_task(spec)
            space = stored_space(run, domain)
            predictor = Predictor(domain.network(run.config.model, space, task), task)
        if run.results["format"] == 1:
            weights = migrated_weights(weights, predictor.state_dict())
        predictor.load_state_dict(weights)
    except (RuntimeError, LookupError, TypeError, ValueError, AttributeError):
        raise InputError(
            f"{path} does not fit the model that config.yaml and data.json describe."
        ) from None
    return predictor.eval()
