"""The layers of the cited graph models agree with their formulas, and count what they claim."""

from collections import Counter
from dataclasses import replace
from math import perm

import networkx as nx
import pytest
import torch
from samples import build, graphs, random_graphs, ring
from torch_geometric import nn as pyg

from gdlbench.blueprint import Space
from gdlbench.domains.graphs.layers.attention import Attention
from gdlbench.domains.graphs.layers.convolutions import GAT, GCN, GINE
from gdlbench.domains.graphs.layers.diffpool import SAGE, DiffPool
from gdlbench.domains.graphs.layers.encodings import Cycles, RandomWalks, cycle_counts
from gdlbench.domains.graphs.layers.fingerprint import Fingerprint
from gdlbench.domains.graphs.padding import GraphPadding
from gdlbench.domains.graphs.signal import Graphs
from gdlbench.errors import InputError

pytestmark = pytest.mark.usefixtures("seeded")


def uneven(edge_width=2):
    """Graphs without loops, whose sizes put them on several buckets, out of order."""
    sizes = (70, 5, 140, 12, 100)
    lists = [[*nx.gnm_random_graph(n, 2 * n, seed=n).edges, (0, n - 1)] for n in sizes]
    signal = graphs(*lists, [], values=torch.randn, edge_width=edge_width).cast(torch.float64)
    signal.values.requires_grad_()
    return signal


def agree(ours, reference, signal):
    torch.testing.assert_close(ours, reference)
    gradients = (torch.autograd.grad(y.sin().sum(), signal.values)[0] for y in (ours, reference))
    torch.testing.assert_close(*gradients)


def complete(size):
    return Graphs.pack(torch.ones(size, 1), torch.triu_indices(size, size, 1), torch.tensor([size]))


def test_cycle_counts_are_those_that_networkx_lists():
    drawn = [nx.gnp_random_graph(9, tenths / 10, seed=tenths) for tenths in range(2, 10)]
    drawn += [nx.petersen_graph(), nx.star_graph(5), nx.complete_bipartite_graph(3, 4)]
    expected = []
    for graph in drawn:
        cycles = nx.simple_cycles(graph, length_bound=6)
        found = Counter((node, len(cycle)) for cycle in cycles for node in cycle)
        expected += [[found[node, length] for length in (3, 4, 5, 6)] for node in graph]
    with_a_loop = ([*graph.edges, (len(graph) - 1,) * 2] for graph in drawn)
    assert cycle_counts(graphs(*with_a_loop)).tolist() == expected
    assert cycle_counts(graphs([])).tolist() == [[0, 0, 0, 0]]


def test_cycle_counts_are_exact_where_there_are_too_many_to_list():
    assert cycle_counts(complete(200))[7].tolist() == [perm(199, n) // 2 for n in (2, 3, 4, 5)]


@pytest.mark.parametrize(
    ("words", "tells"),
    [
        ("model=gin", False),
        ("model=gine model.encodings=none", False),
        ("model=gin model.encodings=cycles", True),
        ("model=gine", True),
    ],
)
def test_only_cycle_counts_tell_a_six_ring_from_two_triangles(words, tells):
    pair = graphs(ring(6), [*ring(3), (3, 4), (4, 5), (5, 3)]).cast(torch.float64)
    network = build(["domain=graphs", *words.split()], random_graphs())[0]
    hexagon, triangles = network(pair).values
    gap = (hexagon - triangles).abs().max()
    assert gap > 1e-3 if tells else gap < 1e-12


def test_random_walks_are_the_diagonals_of_dense_powers():
    signal = random_graphs()
    step = signal.adjacency(signal.space.extent[0])
    step = step / step.sum(2, keepdim=True).clamp(min=1)
    plain = torch.stack([step.matrix_power(n).diagonal(0, 1, 2) for n in range(1, 9)], dim=2)
    found = RandomWalks(signal.space).encode(signal)[:, 1:]
    torch.testing.assert_close(found, plain[signal.owner, signal.places])


@pytest.mark.parametrize("encoding", [Cycles, RandomWalks])
def test_a_batch_looks_up_the_encodings_that_it_would_compute(encoding):
    batch = uneven().take(torch.tensor([3, 0, 5, 3]))
    layer = encoding(batch.space)
    torch.testing.assert_close(layer(batch).values, layer(replace(batch, origin=None)).values)


def test_a_fingerprint_is_looked_up_only_for_the_labels_that_are_stored():
    stored = graphs(ring(5), ring(3), [(0, 1)], values=lambda *shape: torch.rand(shape).round())
    batch, layer = stored.take(torch.tensor([2, 0])), Fingerprint(stored.space, bits=64)
    for signal in batch, batch.with_values(1 - batch.values):
        assert layer(signal).gap(layer(replace(signal, origin=None))) == 0
        assert layer(signal).values.expm1().sum(1).tolist() == pytest.approx([2 * 3, 5 * 3])
    assert stored.as_origin.memory


@pytest.mark.parametrize("edge_width", [0, 2])
def test_gine_is_pygs(edge_width):
    signal = uneven(edge_width)
    ours = GINE(signal.space, 8).double()
    edges = ours.edge(signal.edge_values) if edge_width else torch.zeros(signal.edges.shape[1], 3)
    reference = pyg.GINEConv(ours.update)
    agree(ours(signal).values, reference(signal.values, signal.edges, edges), signal)


def test_gcn_is_pygs():
    signal = uneven()
    ours, reference = GCN(signal.space, 8).double(), pyg.GCNConv(3, 8)
    reference.lin.weight, reference.bias = ours.linear.weight, ours.linear.bias
    agree(ours(signal).values, reference(signal.values, signal.edges), signal)


@pytest.mark.parametrize("edge_width", [0, 2])
def test_gat_is_pygs(edge_width):
    signal = uneven(edge_width)
    ours = GAT(signal.space, 8, heads=2).double()
    reference = pyg.GATConv(3, 4, heads=2, edge_dim=edge_width or None)
    reference.lin, reference.lin_edge, reference.bias = ours.linear, ours.edge, ours.bias
    for name, vector in zip(("att_src", "att_dst", "att_edge"), ours.scores, strict=False):
        setattr(reference, name, torch.nn.Parameter(vector[None]))
    edges = signal.edge_values if edge_width else None
    agree(ours(signal).values, reference(signal.values, signal.edges, edges), signal)


def test_attention_is_that_of_each_graph_alone():
    signal = uneven()
    ours = Attention(signal.space, heads=3).double()
    reference = torch.nn.MultiheadAttention(3, 3)
    reference.in_proj_weight, reference.in_proj_bias = ours.project.weight, ours.project.bias
    reference.out_proj = ours.merge
    alone = [reference(x, x, x)[0] for x in signal.values.split(signal.sizes.tolist())]
    agree(ours(signal).values, torch.cat(alone), signal)


def test_diffpool_and_sage_are_pygs_dense_ones():
    def dense(sage):
        reference = pyg.DenseSAGEConv(3, sage.space.width)
        reference.lin_root, reference.lin_rel = sage.own, sage.neighbours
        return reference

    signal = uneven()
    pool = DiffPool(signal.space, clusters=4).double()
    after = SAGE(pool.space, 8).double()
    x, adjacency = signal.padded(signal.values, 140), signal.adjacency(140)
    real = torch.arange(140) < signal.sizes[:, None]
    pooled = pyg.dense_diff_pool(x, adjacency, dense(pool.assign)(x, adjacency), real)[:2]
    coarse = pool(signal)
    assert coarse.space == pool.space
    agree(after(coarse).values, dense(after)(*pooled).flatten(0, 1), signal)
    packed = Graphs.pack(coarse.values, coarse.edges, coarse.sizes, coarse.edge_values)
    torch.testing.assert_close(coarse.contents(), packed.contents())


@pytest.mark.parametrize(
    "words",
    [
        "model=gine",
        "model=fingerprint",
        "model=gin model.layer._target_=gat +model.layer.heads=4",
        "model=gin model.layer._target_=gcn model.encodings=cycles",
    ],
)
def test_padding_changes_no_output_in_training(words):
    signal = random_graphs().cast(torch.float64)
    network = build(["domain=graphs", "model.dropout=0", *words.split()], signal)[0].train()
    (padded,) = GraphPadding().split(signal.take(torch.arange(len(signal))), [len(signal)])
    assert len(padded.values) > len(signal.values)
    with GraphPadding().masked(padded):
        outputs = network(padded).values
    torch.testing.assert_close(outputs, network(signal).values)


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: Cycles(Space(1, (6001,))), "6000 nodes"),
        (lambda: RandomWalks(Space(3, (5,)))(graphs(ring(6001))), "6000 nodes"),
        (lambda: Attention(Space(3, (5,)), heads=1)(graphs(ring(6001))), "6000 nodes"),
        (lambda: cycle_counts(complete(600)), "150,000 edges"),
        (lambda: RandomWalks(Space(1, (5,)), steps=0), "from 1 to 100"),
        (lambda: DiffPool(Space(1, (5,)), clusters=1000), "from 1 to 256"),
    ],
)
def test_what_is_past_a_limit_is_refused(attempt, message):
    with pytest.raises(InputError, match=message):
        attempt()
