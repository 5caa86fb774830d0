"""The studies as functions, on a user's own module, and how their results show."""

from pathlib import Path

import pytest
import torch
from own_models import TakesBatch
from torch_geometric.data import Data
from torch_geometric.utils import to_undirected
from toy import weights

import gdlbench
from gdlbench.errors import InputError
from gdlbench.studies.request import Request
from gdlbench.studying import compare, reproduce, tune

QUICK = ["logger=none", "protocol=holdout", "trainer.max_epochs=1"]
GRAPHS = ["data=motifs", "data.samples=40", *QUICK]
MODULE = ["model=module", "model._target_=own_models.TakesBatch"]


def test_a_module_leads_the_models_and_alone_gets_its_arguments():
    request = Request.parse(
        [*GRAPHS, *MODULE, "model.args.hidden=4", "models=gin,module+permutation"]
    )
    assert request.named == ["module", "gin", "module+permutation"]
    models = [request.config(name).model for name in request.named]
    assert [model.args for model in models] == [{"hidden": 4}, {}, {"hidden": 4}]
    assert models[1].target is None


def test_a_result_shows_users_text_as_text(no_report):
    result = compare(*GRAPHS, "models=gin,size_only", "optim.lr=0.01", "seeds=2")
    assert result.path.parent == Path("outputs").absolute()
    assert result.table["score"].tolist() == [row.score for row in result.findings.rows]
    assert result.best["gin"] == {"optim.lr": 0.01, "trainer.max_epochs": 1}

    result.findings.data = result.findings.rows[0].model = "<script>\x1b"
    html, text = result._repr_html_(), str(result)
    assert "<script>" not in html and html.count("&lt;script&gt;") == 2
    assert "<table" in html and result.findings.verdict[0] in html
    assert "\x1b" not in text and text.count("<script>\\x1b") == 2


def test_the_posters_runs_are_a_table_and_stay_in_the_callers_process(no_report, capsys):
    words = ["budget=offline", "domain=sets", "data.samples=40", "data.points=16", "data.pool=16"]
    result = reproduce(*words, *QUICK, "out=poster")
    runs = [gdlbench.RunFolder.open(result.path / name) for name in ("sets", "sets_mlp")]
    assert result.table["score"].tolist() == [run.results["test"]["accuracy"] for run in runs]
    assert {run.config.trainer.workers for run in runs} == {1}
    assert "DeepSets" in result._repr_html_()
    assert not capsys.readouterr().out
    with pytest.raises(InputError, match="another command"):
        reproduce(*words, "out=poster/sets")


def graphs():
    """Paths and stars."""
    found = []
    for number in range(40):
        leaves = torch.arange(1, 4 + number % 5)
        edges = to_undirected(torch.stack([leaves, (leaves - 1) * (number % 2)]))
        x = torch.rand(len(leaves) + 1, 2, generator=torch.Generator().manual_seed(number))
        found.append(Data(x=x, edge_index=edges, y=torch.tensor([number % 2])))
    return found


def test_a_function_and_a_list_of_graphs_are_compared_with_the_default_baselines(no_report):
    words = [*QUICK, "optim.lr=0.01", "seeds=1"]
    result = compare(*words, model=lambda i, o: TakesBatch(i, o, hidden=2000), data=graphs())
    sizes = dict(zip(result.table["model"], result.table["parameters"], strict=True))
    assert list(sizes) == ["module", "mlp", "mlp+permutation", "structure_blind", "size_only"]
    assert sizes["module"] == sum(w.numel() for w in TakesBatch(2, 2, 2000).parameters())
    assert sizes["mlp"] == pytest.approx(sizes["module"], rel=0.05)
    assert not result.errors


def test_a_class_is_tuned_over_its_arguments_alone_and_beside_another_model(no_report):
    class Local(TakesBatch):
        pass

    words, objects = (
        [*QUICK, "model.args.hidden=4,6", "trials=3"],
        {"model": Local, "data": graphs()},
    )
    tuned = tune(*words, **objects)
    assert tuned.table["model.args.hidden"].tolist() == [tuned.best["model.args.hidden"]]
    assert tuned.best["model.args.hidden"] in (4, 6)
    assert weights(gdlbench.train(*tuned.overrides).path) == weights(tuned.path)
    assert weights(gdlbench.train("experiment=tuned", config_dir=tuned.path).path) == weights(
        tuned.path
    )

    compared = compare(*words, "models=size_only", "seeds=1", **objects)
    assert compared.best == {"module": tuned.best, "size_only": {}}
    assert compared.findings.rows[0].score == pytest.approx(tuned.findings.score)
