import subprocess
import sys

import pytest

from gdlbench.text import spreadsheet_safe


@pytest.mark.parametrize("cell", ["-1.5", "-1,5", "+1.234,5", "-1 234", "-1,5e-3", "-2,5 %"])
def test_a_number_in_any_spelling_stays_as_it_is(cell):
    assert spreadsheet_safe(cell) == cell


@pytest.mark.parametrize("cell", ["=1", "-1,5+A1", "@b", "-", "+1-2"])
def test_a_formula_becomes_text(cell):
    assert spreadsheet_safe(cell) == f"'{cell}"


def test_text_needs_no_torch():
    code = "import sys, gdlbench.text; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
