"""A tiny dataset of clouds, whose targets a test can set, and ways to look at what was trained."""

import json
from pathlib import Path

import numpy as np
import torch

from gdlbench.data.dataset import Dataset, Source
from gdlbench.domains.sets.signal import Clouds
from gdlbench.tasks.classification import Classification
from gdlbench.tasks.regression import Regression

#: One folder for all tests, since Hydra composes anew for each folder.
CONFIGS = str(Path(__file__).with_name("toy_configs"))
SAMPLES = 60
CLOUDS = np.random.default_rng(0).normal(size=(SAMPLES, 8, 3)).astype("float32")
NUMBERS = CLOUDS[:, :, 0].mean(1)
CLASSES = (NUMBERS > 0).astype(int)


def read(path):
    def dataset():
        targets, signal = np.load(path), Clouds(torch.from_numpy(CLOUDS))
        if targets.dtype.kind == "f":
            return Dataset.of(signal, Regression(), torch.from_numpy(targets)[:, None])
        labels = targets.astype(str).tolist()
        return Dataset.of(signal, *Classification.of(labels, labels))

    return Source(dataset, [Path(path)])


def toy(targets=CLASSES):
    """The words of a quick command on these targets."""
    np.save("targets.npy", targets)
    return [
        *("--config-dir", CONFIGS, "data=toy", "data.path=targets.npy", "logger=none"),
        *("trainer.max_epochs=3", "trainer.precision=32", "protocol.validation=0.25"),
        *("model.width=8", "model.features=8"),
    ]


def load(path):
    def refuse(constant):
        raise ValueError(f"{constant} is not JSON")

    return json.loads(Path(path).read_bytes(), parse_constant=refuse)


def weights(folder):
    """The bytes of each fit's weights, by the fit's name."""
    found = {path.parent.name: path.read_bytes() for path in Path(folder).rglob("weights.pt")}
    assert found
    return found


def fixed_folds():
    """The words for two folds from a file, and the first fold's test samples."""
    first, second, rest = list(range(20)), list(range(20, 40)), list(range(40, SAMPLES))
    folds = [
        {"train": second, "validation": rest, "test": first},
        {"train": rest, "validation": first, "test": second},
    ]
    Path("folds.json").write_text(json.dumps(folds))
    return ["protocol=file", "protocol.path=folds.json"], first


def scrambled(targets, samples):
    changed = targets.copy()
    changed[samples] = np.random.default_rng(1).permutation(targets[samples])
    return changed
