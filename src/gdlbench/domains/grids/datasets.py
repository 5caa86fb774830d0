"""The named datasets of images."""

import numpy as np
import torch

from gdlbench.data.dataset import Dataset, Source
from gdlbench.data.download import Download, fetch
from gdlbench.domains.grids.readers import read_idx
from gdlbench.domains.grids.signal import Images


def idx(name: str, mirrors: list[str], md5: dict[str, str]) -> Source:
    """MNIST (LeCun, Cortes and Burges), or a dataset laid out like it."""
    files = [Download(f"{stem}-ubyte.gz", mirrors, md5=digest) for stem, digest in md5.items()]
    folder = fetch(name, files, offline="digits")

    def read() -> Dataset:
        images, labels = (
            [read_idx(folder / f"{part}-{kind}-ubyte.gz") for part in ("train", "t10k")]
            for kind in ("images-idx3", "labels-idx1")
        )
        return Dataset.of_classes(
            Images(torch.from_numpy(np.concatenate(images))[..., None]),
            np.concatenate(labels).astype(str).tolist(),
            parts=["train"] * len(labels[0]) + ["test"] * len(labels[1]),
            measured=[0],
        )

    return Source(read, [folder / file.name for file in files])


def digits() -> Source:
    """The 1,797 handwritten 8×8 digits that scikit-learn ships (Alpaydin and Kaynak 1998)."""

    def read() -> Dataset:
        from sklearn.datasets import load_digits

        source = load_digits()
        # They touch the frame; on a torus they need a margin to keep top and bottom apart.
        images = torch.from_numpy(np.pad(source.images / 16, ((0, 0), (4, 4), (4, 4))))
        classes = source.target.astype(str).tolist()
        return Dataset.of_classes(Images(images.float()[..., None]), classes, measured=[0])

    return Source(read)
