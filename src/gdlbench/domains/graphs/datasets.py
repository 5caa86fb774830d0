"""The named datasets of graphs."""

import re
from functools import partial

import numpy as np
import torch

from gdlbench.data.dataset import Dataset, Source
from gdlbench.data.download import Download, fetch, holding
from gdlbench.domains.graphs.generated import MOTIFS, motif_graph
from gdlbench.domains.graphs.readers import degree_features, read_tu
from gdlbench.domains.graphs.signal import Graphs
from gdlbench.errors import InputError


def tu(name: str | None, mirrors: list[str], attributes: bool) -> Source:
    """A dataset of the TU collection (Morris et al. 2020), which publishes no checksums."""
    if not re.fullmatch(r"\w[\w.-]*", name or "") or not name:
        raise InputError("data.name must name a TU dataset, as in data=tu data.name=NCI1.")
    needed = rf"(.*/)?{re.escape(name)}_(A|graph_indicator|graph_labels)\.txt"
    archive = Download(f"{name}.zip", mirrors, check=holding(needed, 3))
    path = fetch(name, [archive], unpacked="*_A.txt", offline="motifs")
    return Source(partial(read_tu, path, attributes), [path])


def motifs(samples: int) -> Source:
    def generate() -> Dataset:
        random = np.random.default_rng(0)
        classes = [list(MOTIFS)[number % len(MOTIFS)] for number in range(samples)]
        sizes, parts = zip(*(motif_graph(name, random) for name in classes), strict=True)
        firsts = np.cumsum([0, *sizes[:-1]])
        edges = np.concatenate([part + first for part, first in zip(parts, firsts, strict=True)])
        graphs = Graphs.pack(
            torch.zeros(sum(sizes), 0), torch.from_numpy(edges).T, torch.tensor(sizes)
        )
        return Dataset.of_classes(graphs.with_values(degree_features(graphs.degrees)), classes)

    return Source(generate)
