"""Hashes by which a sample is known again in another dataset, such as one with other targets."""

from collections.abc import Iterable

import numpy as np
import torch
from torch import Tensor
from xxhash import xxh3_64_intdigest

from gdlbench.data.dataset import Dataset


def sample_hashes(dataset: Dataset, digests: list[bytes], title: str, files: str) -> Tensor:
    """[samples, 2]: a hash of each sample's origin, and one of its content.

    `digests` are those of the samples, and `files` is that of the files they came from, if any.
    """
    if files and dataset.names:
        origins = hashed(ascii((files, name)).encode() for name in dataset.names)
    else:
        whole = hashed([ascii((files, title, len(dataset))).encode()])
        origins = whole ^ torch.arange(len(dataset))
    digests = [text.encode() for text in dataset.identities or ()] or digests
    # A node has no content apart from its graph.
    return torch.stack([origins, hashed(digests) if dataset.signal.separable else origins], 1)


def hashed(keys: Iterable[bytes]) -> Tensor:
    return torch.from_numpy(np.fromiter(map(xxh3_64_intdigest, keys), np.uint64).view(np.int64))
