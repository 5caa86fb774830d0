"""One graph whose nodes are the samples: its files, its layers and its held-out labels."""

import pickle
from collections import defaultdict
from pathlib import Path

import networkx as nx
import numpy as np
import pytest
import torch
from scipy.sparse import csr_matrix
from torch_geometric.data import Data
from torch_geometric.nn import APPNP
from toy import load, weights

import gdlbench
from gdlbench.blueprint import wrappers
from gdlbench.blueprint.pointwise import ByteDropout
from gdlbench.config.compose import compose
from gdlbench.domains.graphs.layers.convolutions import PageRank
from gdlbench.domains.graphs.layers.sparse import Embed
from gdlbench.domains.graphs.nodes import Nodes
from gdlbench.domains.graphs.signal import Graphs
from gdlbench.domains.in_memory import packed
from gdlbench.domains.opening import open_data
from gdlbench.errors import InputError
from gdlbench.training.plan import make_plans

COUNT = 240
QUICK = ["logger=none", "trainer.max_epochs=6", "trainer.workers=1"]
SMALL = [*QUICK, "model.depth=2", "protocol=holdout"]
FILES = ["domain=graphs", "data=files"]
TABLES = [*FILES, "data.path=nodes.csv", "data.edges=edges.csv", "data.target=party"]

# Two communities. A node's own features hardly tell which is its own, but its neighbours' do.
random = np.random.default_rng(0)
LABELS = random.permutation(COUNT) % 2
FEATURES = (random.standard_normal((COUNT, 2)) + 0.7 * LABELS[:, None]).round(3)
CHANCES = np.where(LABELS[:, None] == LABELS, 0.12, 0.005)
EDGES = np.argwhere(np.triu(random.random(CHANCES.shape) < CHANCES, 1))
SUBSET = np.arange(COUNT) % 4
MASKS = {"train_masks": SUBSET < 2, "val_masks": SUBSET == 2, "test_masks": SUBSET == 3}


def write_npz(path="graph.npz", **changes):
    parts = {"node_features": FEATURES, "node_labels": LABELS, "edges": EDGES} | MASKS | changes
    np.savez(path, **parts)
    return [*FILES, f"data.path={path}"]


def write_tables(labels=LABELS, more_nodes="", more_edges=""):
    names = np.array(["red", "blue", ""])[labels]
    rows = (f"n{n},{a},{b},{names[n]}\n" for n, (a, b) in enumerate(FEATURES))
    Path("nodes.csv").write_text("id,a,b,party\n" + "".join(rows) + more_nodes)
    ends = "".join(f"n{a},n{b}\n" for a, b in EDGES)
    Path("edges.csv").write_text(f"source,target\n{ends}{more_edges}")


def opened(words):
    return open_data(compose(words))[2]


def assert_is_the_graph(dataset):
    expected = Graphs.pack(torch.zeros(COUNT, 1), torch.from_numpy(EDGES.T), torch.tensor([COUNT]))
    assert len(dataset) == COUNT
    assert torch.equal(dataset.signal.edges, expected.edges)
    numbers = dataset.targets()[:, 0].numpy()
    assert (numbers == LABELS).all() or (numbers == 1 - LABELS).all()
    assert np.corrcoef(dataset.signal.values[:, 0], FEATURES[:, 0])[0, 1] > 0.9999
    assert dataset.space.width == 2


def test_each_kind_of_file_gives_the_same_graph():
    assert_is_the_graph(opened(write_npz()))
    assert_is_the_graph(opened(write_npz("turned.npz", edges=EDGES.T)))

    adjacency = csr_matrix((np.ones(len(EDGES)), EDGES.T), (COUNT, COUNT))
    parts = {
        f"{name}_{part}": getattr(matrix, part)
        for name, matrix in (("adj", adjacency), ("attr", csr_matrix(FEATURES)))
        for part in ("data", "indices", "indptr", "shape")
    }
    np.savez("sparse.npz", labels=LABELS, **parts)
    assert_is_the_graph(opened([*FILES, "data.path=sparse.npz"]))

    write_tables()
    assert_is_the_graph(opened(TABLES))

    graph = nx.Graph()
    for number, (a, b) in enumerate(FEATURES.tolist()):
        graph.add_node(number, a=a, b=b, party=["red", "blue"][LABELS[number]])
    graph.add_edges_from(EDGES.tolist())
    nx.write_graphml(graph, "graph.graphml")
    assert_is_the_graph(opened([*FILES, "data.path=graph.graphml", "data.target=party"]))


@pytest.mark.parametrize("path", ["graphs", "graphs/0.graphml"])
def test_the_target_in_other_words_is_no_input(path):
    Path("graphs").mkdir()
    for number in range(3):
        graph = nx.path_graph(12)
        for n in graph:
            graph.nodes[n].update(party="abc"[n % 3], code=float(n % 3 > 0), age=float(n + number))
        nx.write_graphml(graph, f"graphs/{number}.graphml")
    data = opened([*FILES, f"data.path={path}", "data.target=party"])
    assert (data.notes["node features"], data.warnings["left out"][:5]) == ("age", "code ")


@pytest.mark.parametrize("first", ["", "0.25"])
def test_a_number_for_each_node_is_read_beside_a_feature(first):
    lines = [f"n{n},{n % 5}.5,{n + 0.25 if n else first}" for n in range(30)]
    Path("n.csv").write_text("\n".join(["id,age,y", *lines]))
    Path("e.csv").write_text("\n".join(["source,target", *(f"n{n},n{n + 1}" for n in range(29))]))
    data = opened([*FILES, "data.path=n.csv", "data.edges=e.csv", "data.target=y"])
    assert (data.notes["node features"], data.targets([7]).item()) == ("age", 7.25)


@pytest.mark.parametrize(
    ("labels", "task", "classes", "blanks"),
    [
        ("-1 0 1", "auto", ["0", "1"], 10),
        ("-1.0 0.0 2.0", "classification", ["0.0", "2.0"], 10),
        ("-1 1", "auto", ["-1", "1"], 0),
        ("-2 -1 0", "auto", ["-2", "-1", "0"], 0),
        ("-1 none some", "auto", ["-1", "none", "some"], 0),
        ("-1 0 1", "regression", [], 0),
    ],
)
def test_minus_one_is_no_label_where_the_others_count_from_zero(labels, task, classes, blanks):
    lines = [f"n{n},{n}.5,{label}" for n, label in enumerate((labels.split() * 15)[:30])]
    Path("n.csv").write_text("\n".join(["id,age,y", *lines]))
    Path("e.csv").write_text("source,target\nn0,n1")
    files = "data.path=n.csv", "data.edges=e.csv"
    data = opened([*FILES, *files, "data.target=y", f"data.task={task}"])
    assert ({*(data.task.labels or [])}, data.targets().isnan().sum()) == ({*classes}, blanks)
    assert ("-1 in y" in data.warnings) == bool(blanks)


def test_minus_one_is_no_label_at_the_nodes_of_several_graphs_either():
    graphs = [Data(torch.full((3, 1), n + 0.5), y=torch.tensor([0, -1, 1])) for n in range(4)]
    data = packed(graphs, None)
    assert data.task.labels == ["0", "1"]
    assert data.targets().isnan()[:, 0].tolist() == [False, True, False] * 4
    assert "4 nodes" in data.warnings["-1 in y"]
    for graph in graphs:
        graph.y = torch.tensor([-2, -1, 1])
    assert packed(graphs, None).task.labels == ["-2", "-1", "1"]


def test_row_numbers_are_not_taken_for_the_ids():
    def write(header, edge_header):
        order = np.roll(np.arange(COUNT), 7)
        rows = [f"{line},{n},{n},{LABELS[n]}\n" for line, n in enumerate(order)]
        Path("nodes.csv").write_text(f"{header},a,party\n" + "".join(rows))
        ends = "".join(f"{line % 3},{a},{b}\n" for line, (a, b) in enumerate(EDGES))
        Path("edges.csv").write_text(f"{edge_header}\n{ends}")

    for headers in (",id", ",0,1"), ("Unnamed: 0,id", "year,source_id,target_id"):
        write(*headers)
        signal = opened(TABLES).signal
        assert {*map(tuple, EDGES.tolist())} <= {
            *map(tuple, ((signal.edges.T - 7) % COUNT).tolist())
        }
        assert signal.space.width == 1
    write(",user_id", "weight,node1,node2")
    with pytest.raises(InputError, match=r"with data\.id"):
        opened(TABLES)


def test_an_npz_may_have_pygs_masks_and_numbers_below_zero():
    masks = {name[:-1]: mask for name, mask in MASKS.items()}
    np.savez("g.npz", node_features=FEATURES, node_labels=SUBSET - 2, edges=EDGES, **masks)
    dataset = opened([*FILES, "data.path=g.npz", "data.task=regression"])
    assert dataset.folds[0].bincount().tolist() == [120, 60, 60]
    assert not dataset.targets().isnan().any()


@pytest.mark.parametrize(
    ("part", "more", "message"),
    [
        ('<edge source="a" target="ghost"/>', [], "names the node 'ghost'"),
        ('<node id="a"/>', [], "'a' is repeated"),
        ("", ["data.edges=g.graphml"], "has its own edges"),
    ],
)
def test_a_faulty_graphml_file_is_named(part, more, message):
    Path("g.graphml").write_text(f'<graphml><graph><node id="a"/>{part}</graph></graphml>')
    with pytest.raises(InputError, match=message):
        opened([*FILES, "data.path=g.graphml", "data.target=party", *more])


def test_a_list_of_nodes_is_no_mask():
    graph = Data(torch.ones(COUNT, 1), torch.from_numpy(EDGES.T), y=torch.from_numpy(LABELS))
    graph.train_mask = torch.arange(50)
    with pytest.raises(InputError, match="true or false for all 240 nodes"):
        gdlbench.train(*QUICK, data=graph)


def write_planetoid(**changes):
    """Of 540 nodes, the last 20 are tested, and are listed backwards. Node 530 is in no file."""
    features, labels = np.eye(540)[:, ::9], np.eye(3)[np.arange(540) % 3]
    test = [n for n in range(539, 519, -1) if n != 530]
    parts = {
        "graph": defaultdict(list, {n: [(n + 3) % 540] for n in range(540)}),
        "allx": csr_matrix(features[:520]),
        "tx": csr_matrix(features[test]),
        "y": labels[:20],
        "ally": labels[:520],
        "ty": labels[test],
    }
    Path("toy").mkdir()
    for name, part in (parts | changes).items():
        Path(f"toy/ind.toy.{name}").write_bytes(pickle.dumps(part, 3))
    np.savetxt("toy/ind.toy.test.index", test, "%d")
    return [*FILES, "data.path=toy"]


def test_planetoid_files_give_the_public_split_and_its_recipe():
    words = write_planetoid()
    dataset = opened(words)
    assert dataset.folds[0].tolist() == [0] * 20 + [1] * 500 + [2] * 10 + [-1] + [2] * 9
    expected = [np.nan if n == 530 else n % 3 for n in range(540)]
    np.testing.assert_array_equal(dataset.targets()[:, 0], expected)
    assert dataset.signal.values[531, 59] == 1
    assert compose(words).model.name == "appnp"


def test_a_planetoid_file_runs_no_code():
    class Touches:
        def __reduce__(self):
            return Path.touch, (Path("touched"),)

    with pytest.raises(InputError, match="may not name"):
        opened(write_planetoid(graph=Touches()))
    assert not Path("touched").exists()


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"edges": np.array([[0, 1], [2, COUNT], [3, 4]])}, "an edge names node 240"),
        ({"node_labels": LABELS[1:]}, "must each cover 240 nodes"),
        ({"val_masks": SUBSET > 1}, "node 3 is in two of the masks"),
        ({"node_features": FEATURES * np.nan}, "not all finite"),
        ({"node_features": np.zeros((3_000_001, 1), bool)}, "3,000,000"),
    ],
)
def test_a_faulty_npz_is_named(changes, message):
    with pytest.raises(InputError, match=message):
        opened(write_npz(**changes))


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"more_nodes": "n7,0,0,red\n"}, "line 242: the id 'n7' repeats that of line 9"),
        ({"more_nodes": "n240,many,0,red\n"}, "its a, 'many', is no number"),
        ({"more_edges": "n1,ghost\n"}, f"line {len(EDGES) + 2}: the node 'ghost' is not in"),
    ],
)
def test_a_faulty_table_is_named(changes, message):
    write_tables(**changes)
    with pytest.raises(InputError, match=message):
        opened(TABLES)


def test_an_id_without_edges_needs_no_setting():
    write_tables()
    with pytest.raises(InputError, match="ids included, to the output"):
        opened([*FILES, "data.path=nodes.csv", "data.id=id"])


def test_a_row_that_may_be_no_node_is_pointed_out():
    write_tables(more_nodes="Total,12,80,\n")
    assert "node Total" in opened(TABLES).warnings["no edge and no target"]


def test_a_node_keeps_its_row_and_a_column_that_is_left_out_is_explained(cli):
    rows = (f"n{n},user{n},{n % 3},{'ab'[n % 2]}\n" for n in range(30))
    Path("nodes.csv").write_text("id,handle,error,party\n" + "".join(rows))
    Path("edges.csv").write_text("source,target,weight\nn0,n1,2\n")
    warnings = opened(TABLES).warnings
    assert warnings["not used"] == "weight (of edges)"
    assert warnings["no feature"].startswith("handle: ")
    gdlbench.train(*TABLES, *SMALL, "trainer.max_epochs=1", "out=run")
    done = cli("predict", "run", "nodes.csv")
    header, first, *_ = done.out.splitlines()
    assert header == "input,node,handle,input_error,party,prediction,p_a,p_b,error"
    assert first.startswith("nodes.csv,n0,user0,0,a,") and "Scored 30 rows" in done.err
    with pytest.raises(InputError, match="as a file"):
        gdlbench.predict("run", ["n0", "n1"])


def test_edges_help_and_unlabelled_nodes_are_predicted(cli):
    write_tables(np.where(np.arange(COUNT) < 40, 2, LABELS))
    ran = cli(
        "compare", *TABLES, *SMALL, "protocol.test=0.4", "optim.lr=0.02", "seeds=1", "out=both"
    )
    assert ran.status == 0, ran.err
    runs = {p.parent.name[2:]: load(p) for p in Path("both/runs").rglob("results.json")}
    assert runs["residual_gcn"]["test"]["accuracy"] > runs["point_mlp"]["test"]["accuracy"] + 0.1
    assert runs["residual_gcn"]["symmetry"]["permutation"]["holds"]

    (run,) = Path("both/runs").glob("*residual_gcn")
    table = gdlbench.predict(run, "nodes.csv")
    assert table["node"].tolist() == [f"n{n}" for n in range(COUNT)]
    assert ((table["prediction"] == "blue") == LABELS)[:40].mean() > 0.85

    Path("other.csv").write_text("party,b,id,a\n,1,x,1\n,2,y,2\n")
    Path("links.csv").write_text("x,y\n")
    with pytest.raises(InputError, match="--edges"):
        gdlbench.predict(run, "other.csv")
    assert gdlbench.predict(run, "other.csv", edges="links.csv")["node"].tolist() == ["x", "y"]


@pytest.mark.parametrize("model", ["residual_gcn", "appnp"])
def test_held_out_labels_do_not_reach_the_weights(model):
    words = *QUICK, f"model={model}", "trainer.max_epochs=2", "optim.sharpening=1"
    for name, held in (("same", SUBSET > 3), ("tested", SUBSET == 3), ("trained", SUBSET == 0)):
        data = write_npz(f"{name}.npz", node_labels=np.where(held, 1 - LABELS, LABELS))
        gdlbench.train(*data, *words, f"out={name}")
    assert weights("same") == weights("tested") != weights("trained")


def test_a_batch_holds_no_label_of_another_node():
    dataset = opened(write_npz())
    batch = dataset.signal.take(torch.tensor([5, 2])).presented()
    assert (~dataset.task.targets(batch).isnan()).nonzero()[:, 0].tolist() == [2, 5]
    assert not batch.origin.fields


def test_each_given_split_is_a_fit_and_a_pyg_graph_gives_the_same(cli):
    masks = {name: np.stack([mask, np.roll(mask, 1)]) for name, mask in MASKS.items()}
    filed = gdlbench.train(*write_npz(**masks), *QUICK, "model.depth=2", "out=file")
    graph = Data(
        torch.from_numpy(FEATURES).float(),
        torch.from_numpy(np.vstack([EDGES, EDGES[:, ::-1]]).T),
        y=torch.from_numpy(LABELS),
        **{name[:-1]: torch.from_numpy(mask.T) for name, mask in masks.items()},
    )
    given = gdlbench.train(*QUICK, "model.depth=2", "out=object", data=graph)
    for run in filed, given:
        tested = [split["test"] for split in run.json("splits.json")]
        assert tested == [np.flatnonzero(mask).tolist() for mask in masks["test_masks"]]
        assert run.config.model.name == "residual_gcn"
        assert run.results["test"]["accuracy"] > 0.85
    assert len(gdlbench.predict(given, graph)) == len(gdlbench.embed(given, graph)) == COUNT
    assert cli("audit", "file").status == 0
    assert "nodes of one" in cli("audit", "--data", *write_npz()).err


def test_an_exported_program_takes_one_graph(cli):
    model = gdlbench.load(gdlbench.train(*write_npz(), *SMALL, "out=run"))
    assert cli("export", "run", "--output", "model.pt2").status == 0
    graph, program = model.read("graph.npz"), torch.export.load("model.pt2").module()
    found = program(graph.values, graph.edges, torch.tensor([0, COUNT]))
    torch.testing.assert_close(found, model(graph), atol=1e-4, rtol=1e-4)


def test_a_graph_of_pygs_by_name():
    words = "data=pyg", "data.name=KarateClub"
    assert compose(words).model.name == "residual_gcn"
    assert opened(words).folds[0].bincount().tolist() == [4, 0, 30]


def test_the_best_epoch_is_kept_only_where_there_are_nodes_to_validate_on():
    plans = make_plans([compose(write_npz()), compose(["data=pyg", "data.name=KarateClub"])])
    assert [plan.config.trainer.keep for plan in plans] == ["best", "last"]


def one_graph(features):
    graph = Graphs.pack(features, torch.from_numpy(EDGES.T), torch.tensor([COUNT]))
    return graph, Nodes.of(graph).take(torch.arange(9)).presented()


def test_pagerank_is_pygs_on_both_paths():
    graph, batch = one_graph(torch.randn(COUNT, 3))
    x, layer = graph.values.requires_grad_(), PageRank(graph.space, 4, 0.2)
    expected = APPNP(4, 0.2)(x, graph.edges)
    for found in layer(graph).values, layer(batch).values:
        torch.testing.assert_close(found, expected)
        slopes = (
            torch.autograd.grad(y.sin().sum(), x, retain_graph=True) for y in (found, expected)
        )
        torch.testing.assert_close(*slopes)
    assert batch.origin.memory


@pytest.mark.parametrize("normalise", [False, True])
def test_the_sparse_embedding_is_the_dense_one(normalise):
    graph, batch = one_graph(torch.randn(COUNT, 90) * (torch.rand(COUNT, 90) < 0.02))
    layer = Embed(graph.space, 8, normalise=normalise)
    outputs = [layer(signal).values for signal in (graph, batch)]
    torch.testing.assert_close(*outputs)
    torch.testing.assert_close(*(torch.autograd.grad(y.sin().sum(), layer.weight) for y in outputs))
    assert all(batch.origin.memory.values())


def test_a_huge_graph_gets_the_same_gradients_without_keeping_its_activations(monkeypatch):
    config = compose([*write_npz(), "model.depth=3"])
    domain, _, dataset = open_data(config)
    batch, found, kept = dataset.signal.take(torch.arange(9)).presented(), [], []
    for limit in wrappers.RECOMPUTED, 0:
        monkeypatch.setattr(wrappers, "RECOMPUTED", limit)
        torch.manual_seed(0)
        network = domain.build(config.model, dataset.space, dataset.task)
        kept.append(saved := [])
        with torch.autograd.graph.saved_tensors_hooks(
            lambda tensor, saved=saved: saved.append(tensor) or tensor, lambda tensor: tensor
        ):
            loss = network(batch).values.sin().sum()
        found.append(torch.autograd.grad(loss, [*network.parameters()]))
    torch.testing.assert_close(*found)
    assert len(kept[1]) < len(kept[0]) / 3


def test_dropout_from_bytes_has_its_rate_and_keeps_the_mean():
    torch.manual_seed(0)
    kept = ByteDropout(0.3)(torch.ones(200_001))
    assert (kept == 0).float().mean() == pytest.approx(0.3, abs=0.005)
    assert kept.mean() == pytest.approx(1, abs=0.01)


def test_sharpening_is_for_classes_only():
    with pytest.raises(InputError, match="sharpening needs targets that are all classes"):
        gdlbench.train(*write_npz(node_labels=FEATURES[:, 0]), *QUICK, "optim.sharpening=1")


@pytest.mark.parametrize(
    ("name", "folder", "nodes", "sizes"),
    [
        ("cora", "Cora", 2708, [140, 500, 1000]),
        ("citeseer", "CiteSeer", 3327, [120, 500, 1000]),
        ("minesweeper", "minesweeper", 10_000, [5000, 2500, 2500]),
    ],
)
def test_the_published_graphs(real_data, name, folder, nodes, sizes):
    real_data(folder)
    dataset = opened([f"data={name}"])
    assert len(dataset) == nodes
    assert [int((dataset.folds[0] == subset).sum()) for subset in range(3)] == sizes
