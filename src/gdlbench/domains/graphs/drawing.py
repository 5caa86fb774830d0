"""A graph as a picture, its nodes coloured by their strongest channel."""

from typing import TYPE_CHECKING

from gdlbench.domains.graphs.signal import Graphs

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from matplotlib.gridspec import SubplotSpec

MAX_NODES = 300  # a layout takes quadratic time, and more is a blur anyway


def draw(figure: "Figure", cell: "SubplotSpec", sample: Graphs) -> None:
    import networkx as nx

    graph = nx.empty_graph(min(len(sample.values), MAX_NODES))
    graph.add_edges_from(sample.edges[:, sample.edges.amax(0) < MAX_NODES].T.tolist())
    connected = nx.is_connected(graph)
    layout = nx.kamada_kawai_layout(graph) if connected else nx.spring_layout(graph, seed=0)
    colours = [f"C{kind % 10}" for kind in sample.values[:MAX_NODES].argmax(1).tolist()]
    axes = figure.add_subplot(cell, aspect="equal")
    size = min(70, 1500 / len(graph))
    nx.draw_networkx(graph, layout, ax=axes, with_labels=False, node_size=size, node_color=colours)
    axes.set_axis_off()
