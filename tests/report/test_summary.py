import sys

import pytest

from gdlbench.report.runs import Run
from gdlbench.report.summary import claims_cell, symmetry_table


@pytest.mark.parametrize("error", [None, sys.float_info.max])
def test_an_audit_that_refutes_a_claim_overrules_the_run(clone, error):
    refuted = {"groups": {"permutation": {"holds": False, "max_error": error}}}
    run = Run(clone("run", of="audited gin", audit=refuted), "run")
    assert claims_cell(run).text == "refuted: permutation"
    assert {"claim refuted", "not a number"} <= set(symmetry_table(run, "gin").texts[1])


def test_without_an_audit_the_check_of_the_run_is_shown(originals):
    table = symmetry_table(Run(originals["mlp"], "run"), "mlp")
    assert table.texts[1][:2] == ["permutation", "not claimed, breaks"]
    assert "first break" not in table.header
    assert table.caption.startswith("The output of mlp")
