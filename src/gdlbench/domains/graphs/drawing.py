"""A graph as a picture, its nodes coloured as given or else by their strongest channel."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import torch

from gdlbench.domains.graphs.signal import Graphs

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from matplotlib.gridspec import SubplotSpec

MAX_NODES = 300  # a layout takes quadratic time, and more is a blur anyway
EXCERPT_NODES = 120


def draw(figure: "Figure", cell: "SubplotSpec", sample: Graphs, colours: Any = None) -> None:
    import networkx as nx

    graph = nx.empty_graph(min(len(sample.values), MAX_NODES))
    graph.add_edges_from(sample.edges[:, sample.edges.amax(0) < MAX_NODES].T.tolist())
    connected = nx.is_connected(graph)
    layout = nx.kamada_kawai_layout(graph) if connected else nx.spring_layout(graph, seed=0)
    if colours is None:
        colours = [f"C{kind % 10}" for kind in sample.values[:MAX_NODES].argmax(1).tolist()]
    axes = figure.add_subplot(cell, aspect="equal")
    inches = axes.bbox.width / figure.dpi
    look = {
        "node_size": inches**2 * min(20, 700 / len(graph)),
        "width": inches * min(0.6, 25 / len(graph)),
        "linewidths": 0,
    }
    nx.draw_networkx(graph, layout, ax=axes, with_labels=False, node_color=colours, **look)
    axes.set_axis_off()


def excerpt(sample: Graphs) -> Graphs:
    """The part that a walk reaches, which prefers the nodes that have a `truth`."""
    known = ~sample.fields["truth"].values.isnan().any(1)
    starts = iter((~known).byte().argsort(stable=True)[:EXCERPT_NODES].tolist())
    reached, waiting = dict[int, int](), list[int]()
    while len(reached) < min(EXCERPT_NODES, len(known)):
        if (node := waiting.pop(0) if waiting else next(starts)) not in reached:
            reached[node] = len(reached)
            near = sample.edges[0, sample.starts[node] : sample.starts[node + 1]][:EXCERPT_NODES]
            waiting = near[known[near]].tolist() + waiting + near[~known[near]].tolist()
    nodes = torch.tensor([*reached])
    places = torch.full_like(sample.owner, -1).index_copy(0, nodes, torch.arange(len(nodes)))
    edges = places[sample.edges]
    part = Graphs.pack(
        sample.values[nodes], edges[:, edges.amin(0) >= 0], torch.tensor([len(nodes)])
    )
    return replace(
        part, fields={n: f.with_values(f.values[nodes]) for n, f in sample.fields.items()}
    )
