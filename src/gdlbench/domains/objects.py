"""Samples that are Python objects: PyG's graphs, and arrays or pictures that are images or sets."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Literal, Self, get_args

import numpy as np
import torch
from pydantic import Field as Setting
from torch import Tensor

from gdlbench.blueprint import Field, Signal, Space
from gdlbench.blueprint.calling import is_graph
from gdlbench.blueprint.fields import POSITIONS, SCALARS, Place
from gdlbench.data.disk_backed import stacked
from gdlbench.data.reader import Findings, Reader
from gdlbench.domains.graphs.readers.graph import joined_edges
from gdlbench.domains.graphs.readers.reader import degree_features
from gdlbench.domains.graphs.signal import Graphs, offsets
from gdlbench.domains.grids.signal import Images
from gdlbench.domains.sets.readers.packing import pack
from gdlbench.domains.sets.signal import Clouds
from gdlbench.errors import InputError

#: The attributes of a graph that are not features.
STRUCTURE = ("y", "edge_index", "num_nodes", "batch", "ptr")
#: An axis of at most this length may be an image's channels.
COLOURS = 4


def domain_of(sample: Any) -> str:
    """A matrix is a set, [elements, channels], unless it could as well be a grey image."""
    if is_graph(sample):
        return "graphs"
    if len(shape := np.shape(sample)) == 3 or hasattr(sample, "getbands"):
        return "grids"
    if len(shape) == 2 and shape[1] <= 2 * COLOURS - 1:
        return "sets"
    raise InputError(
        f"A sample of shape {list(shape)} could be a set or a grey image: add domain=sets or "
        "domain=grids."
        if len(shape) == 2
        else "A sample must be a PyG Data, an image [channels, height, width] or a set "
        f"[elements, channels], not a {type(sample).__name__} of shape {list(shape)}."
    )


def as_array(sample: Any, domain: str) -> np.ndarray:
    """An image or a set, with its channels last."""
    if getattr(sample, "mode", None) in ("P", "1", "CMYK"):
        sample = sample.convert("RGB")
    array = np.asarray(sample.detach().cpu() if isinstance(sample, Tensor) else sample)
    if array.dtype.kind not in "buif" or array.ndim not in ((2,) if domain == "sets" else (2, 3)):
        raise ValueError(f"a {type(sample).__name__} of shape {list(array.shape)} is no sample")
    if domain == "grids" and array.ndim == 2:
        return array[..., None]
    channels_first = array.ndim == 3 and not array.shape[2] <= COLOURS < array.shape[0]
    return array.transpose(1, 2, 0) if channels_first else array


def array_of(tensor: Tensor) -> np.ndarray:
    """Unlike a tensor, an array is pickled without the rest of the dataset that it lies in."""
    return (tensor.float() if tensor.is_floating_point() else tensor).numpy(force=True)


def place_of(name: str, graphs: Sequence[Any]) -> Place | None:
    """Where an attribute lives, if it has one place in all the graphs."""
    if "index" in name or not all(isinstance(graph.get(name), Tensor) for graph in graphs):
        return None
    rows = [len(graph[name]) if graph[name].ndim else 1 for graph in graphs]
    counts: dict[Place, list[int]] = {
        "point": [-1 if name.startswith("edge") else graph.num_nodes for graph in graphs],
        "edge": [graph.num_edges for graph in graphs],
        "sample": [1] * len(graphs),
    }
    return next((place for place, count in counts.items() if count == rows), None)


def floats(values: Tensor) -> Tensor:
    """[rows, channels]"""
    rows = values.flatten(1) if values.ndim > 1 else values[:, None]
    return rows if rows.is_floating_point() else rows.float()


def graphs_of(batch: Any, places: Mapping[str, Place]) -> Graphs:
    """A PyG batch's edges as they are, and these attributes as fields."""
    own, count = {name: batch[name] for name in places}, batch.num_nodes
    edges = batch.get("edge_index", torch.zeros(2, 0, dtype=torch.long))
    sizes = batch.ptr.diff() if "ptr" in batch else torch.tensor([count])
    values = floats(own["x"]) if "x" in own else degree_features(edges[1].bincount(minlength=count))
    edge_values = floats(own["edge_attr"]).to(values) if "edge_attr" in own else None
    for name in own.keys() & {"x", "edge_attr"}:
        if own[name].is_floating_point() and own[name].ndim == 2:  # else a module wants it as it is
            del own[name]
    positions = own.pop("pos") if "pos" in own and own["pos"].shape[1:] == (3,) else None
    fields = {name: Field(tensor, places[name]) for name, tensor in own.items()}
    return Graphs.pack(
        values, edges, sizes, edge_values, directed=True, positions=positions, fields=fields
    )


def clouds_of(values: Tensor, **more: Any) -> Clouds:
    return Clouds(values, type=POSITIONS if values.shape[-1] >= 3 else SCALARS, **more)


class ObjectReader(Reader):
    """Takes samples as they are. It only makes sure that they are alike."""

    suffixes = ()

    domain: Literal["sets", "graphs", "grids"]
    #: Of an image; of a set's rows; of each attribute's rows in a graph.
    shapes: dict[str, list[int]] = Setting(default_factory=dict)
    places: dict[str, Place] = Setting(default_factory=dict)
    #: The length to which sets are filled up, if those in training differ.
    length: int | None = Setting(None, le=10_000_000)

    @classmethod
    def like(cls, domain: str, space: Space) -> Self:
        """For a run that was trained on files: objects with the channels of its `space`."""
        if domain not in get_args(cls.model_fields["domain"].annotation):
            raise InputError(
                f"A run of domain={domain} takes no plain tensors, and cannot be exported. "
                "In Python, its `read` makes a batch."
            )
        shapes = {"x": [space.width]} | (
            {"edge_attr": [space.edge_width]} if space.edge_width else {}
        )
        places = {name: "point" if name == "x" else "edge" for name in shapes}
        return cls.of({"domain": domain, "shapes": shapes, "places": places})

    @property
    def preparation(self) -> dict[str, Any]:
        """`Dataset.preparation`. Objects have no table that could add features."""
        return {"objects": self.model_dump(), "features": [], "feature_scales": []}

    def from_object(self, sample: Any) -> Any:
        if is_graph(sample) != (self.domain == "graphs"):
            raise ValueError(f"a {type(sample).__name__} is no sample of domain={self.domain}")
        if self.domain != "graphs":
            return as_array(sample, self.domain)
        if hasattr(sample, "node_types") or not sample.num_nodes or "adj_t" in sample:
            raise ValueError(
                "a graph must have nodes, all of one type, and any edges in edge_index"
            )
        sample.validate()
        return sample

    def shapes_of(self, sample: Any) -> dict[str, list[int]]:
        if self.domain != "graphs":
            return {"values": list(sample.shape[self.domain == "sets" :])}
        return {name: list(sample[name].shape[1:]) for name in self.places if name in sample}

    def fitted(self, samples: Sequence[Any]) -> Self:
        names = sorted(set(samples[0].keys()) - {*STRUCTURE}) if self.domain == "graphs" else []
        places = {name: place for name in names if (place := place_of(name, samples))}
        if lost := {"x", "edge_attr"}.intersection(names).difference(places):
            raise InputError(f"{lost.pop()} must have a row for each node or edge of each graph.")
        lengths = {*map(len, samples)} if self.domain == "sets" else ()
        length = max(lengths) if len(lengths) > 1 else None
        placed = self.model_copy(update={"places": places, "length": length})
        return placed.model_copy(update={"shapes": placed.shapes_of(samples[0])})

    def conform(self, sample: Any) -> Any:
        if (shapes := self.shapes_of(sample)) != self.shapes:
            raise ValueError(f"it has {shapes}, where training had {self.shapes}")
        if self.domain == "graphs":
            own = {name: np.atleast_1d(array_of(sample[name])) for name in self.places}
            edges = array_of(sample.edge_index) if "edge_index" in sample else np.zeros((2, 0), int)
            sample, parts = (sample.num_nodes, edges, own), [*own.values()]
        else:
            as_bytes = self.domain == "grids" and sample.dtype == np.uint8
            sample = sample if as_bytes else sample.astype(np.float32)
            parts = [sample]
        if not all(np.isfinite(part).all() for part in parts):
            raise ValueError("it holds a NaN or an infinity")
        return sample

    def pack(self, conformed: Sequence[Any]) -> Signal:
        if self.domain == "grids":
            return Images(torch.from_numpy(stacked(conformed, len(conformed))))
        if self.domain == "sets":
            # A module sees the filling, so no other sample may decide how much there is.
            lengths = {max(len(cloud), self.length or 0) for cloud in conformed}
            if len(lengths) > 1:
                raise InputError(
                    f"Sets of a length that training never had, such as {max(lengths)}, "
                    "cannot share a batch."
                )
            clouds = pack(conformed, *[lengths.pop()] * 2)
            return clouds_of(clouds.values, present=clouds.present)
        from torch_geometric.data import Data

        sizes, edges, own = zip(*conformed, strict=True)
        batch = Data(
            edge_index=torch.from_numpy(joined_edges(edges, np.array(sizes))),
            num_nodes=sum(sizes),
            ptr=offsets(torch.tensor(sizes)),
            **{name: torch.cat([torch.from_numpy(g[name]) for g in own]) for name in self.places},
        )
        return replace(graphs_of(batch, self.places), directed=not is_symmetric(batch))

    def batched(self, batch: Any) -> Signal:
        """A tensor or a PyG batch as a signal, through which a gradient flows."""
        if is_graph(batch):
            if lacking := sorted(self.places.keys() - batch.keys()):
                raise InputError(f"The batch lacks {lacking[0]}, which the training graphs had.")
            return graphs_of(batch, self.places)
        values = torch.as_tensor(batch)
        if values.ndim != (4 if self.domain == "grids" else 3) or self.domain == "graphs":
            raise InputError(
                "A model takes a PyG batch, images [samples, channels, height, width] or sets "
                f"[samples, elements, channels]. This one has domain={self.domain}."
            )
        return (
            Images(values.permute(0, 2, 3, 1)).presented()
            if values.ndim == 4
            else clouds_of(values)
        )

    def findings(self, samples: Sequence[Any]) -> Findings:
        graph = samples[0].to_dict() if self.domain == "graphs" else {}
        tensors = [name for name, value in graph.items() if isinstance(value, Tensor)]
        unused = ", ".join(name for name in tensors if name not in (*self.places, *STRUCTURE))
        why = "which is not one row for each node, edge or graph"
        return Findings(warnings={"not used": f"{unused} ({why})"} if unused else {})


def is_symmetric(batch: Any) -> bool:
    source, target = batch.edge_index
    forth, back = source * batch.num_nodes + target, target * batch.num_nodes + source
    return torch.equal(forth.sort().values, back.sort().values)
