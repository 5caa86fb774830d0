"""A run as a `torch.export` program, which runs without gdlbench."""

import json
from pathlib import Path
from typing import Any
from unittest.mock import patch

import torch
from torch import Tensor, nn
from torch.fx.experimental import _config as shape_config

from gdlbench.blueprint import Signal, Space
from gdlbench.domains.graphs.signal import Graphs
from gdlbench.domains.grids.signal import Images
from gdlbench.domains.objects import ObjectReader
from gdlbench.ensemble import Ensemble
from gdlbench.errors import InputError
from gdlbench.runs.folder import RunFolder
from gdlbench.runs.guard import require_free
from gdlbench.storage import replacing


def of_tensors(reader: ObjectReader, *tensors: Tensor) -> Signal:
    """Like `reader.batched`, but with shapes that follow from `example_inputs`, for tracing."""
    if reader.domain != "graphs":
        return reader.batched(*tensors)
    x, edges, ptr, *rest = tensors
    order, nodes = edges[1].argsort(), torch.arange(len(x) + 1)
    edge_values = rest[0] if rest else x.new_zeros(edges.shape[1], 0)
    owner = torch.searchsorted(ptr, nodes[:-1], right=True) - 1
    starts = torch.searchsorted(edges[1][order], nodes)
    sizes = ptr[1:] - ptr[:-1]
    return Graphs(x, edges[:, order], edge_values[order], sizes, owner, starts, directed=True)


def example_inputs(domain: str, space: Space, count: int) -> dict[str, Tensor]:
    """Random arguments for `of_tensors`, of `count` samples."""
    if domain != "graphs":
        signal = (Images if domain == "grids" else Signal)(
            torch.rand(count, *space.extent, space.width)
        )
        return {"images" if domain == "grids" else "points": signal.native()}
    nodes = torch.arange(0, 3 * count, 3)
    edges = torch.stack([torch.cat([nodes, nodes + 1]), torch.cat([nodes + 1, nodes])])
    own = {"x": torch.rand(3 * count, space.width), "edge_index": edges}
    own["ptr"] = torch.arange(0, 3 * count + 1, 3)
    return own | (
        {"edge_attr": torch.rand(2 * count, space.edge_width)} if space.edge_width else {}
    )


class OnTensors(nn.Module):
    def __init__(self, model: Ensemble) -> None:
        super().__init__()
        self.model = model

    def forward(self, *tensors: Tensor) -> Tensor:
        return self.model(of_tensors(self.model.objects, *tensors))


def symbolic_len(sized: Any) -> Any:
    """Python's `len` would turn a dimension that may vary into a plain number."""
    return type(sized).__len__(sized)


def export(run: RunFolder, output: Path) -> list[str]:
    """Write the program, having checked it on other inputs. Gives the names of its arguments."""
    require_free(output, run.sources)
    module = OnTensors(Ensemble(run)).requires_grad_(False)
    if lost := sorted(module.model.objects.places.keys() - {"x", "edge_attr"}):
        raise InputError(f"A program takes only x and edge_attr, but this run has {lost[0]} too.")
    example, other = (
        example_inputs(module.model.objects.domain, module.model.space, count) for count in (5, 2)
    )
    # Only the number of images may vary, as tracing their sides would take minutes.
    varying = tuple(
        dict.fromkeys(range(1 if t.ndim == 4 else t.ndim), torch.export.Dim.AUTO)
        for t in example.values()
    )
    try:
        expected = module(*other.values())
        # Else torch assumes that a batch has two graphs or more.
        oblivious = shape_config.patch(backed_size_oblivious="ptr" in example)  # type: ignore[attr-defined]
        with patch("builtins.len", symbolic_len), oblivious:
            program = torch.export.export(module, (*example.values(),), dynamic_shapes=(varying,))
        torch.testing.assert_close(
            program.module()(*other.values()), expected, atol=1e-3, rtol=1e-3
        )
    except Exception as error:  # tracing has many kinds
        reason = str(error).strip().partition("\n")[0][:200]
        raise InputError(
            f"torch.export cannot trace {run.config.model.name} for batches of any size: {reason}"
        ) from error
    with replacing(output) as file:
        labels = json.dumps(module.model.labels)
        torch.export.save(program, file, extra_files={"labels.json": labels})
    return list(example)
