import csv
import html
import io
import random
import re
import shutil
import subprocess
import textwrap
from pathlib import Path

import pytest
from markdown_it import MarkdownIt
from matplotlib.figure import Figure

from gdlbench.report import latex
from gdlbench.report.tables import Table, difference, number, score
from gdlbench.tasks.metrics import ACCURACY

AWKWARD = ["<b>", "=1+1", "$x$", "a_b", "a|b", "*a*", "[a](b)", "a&amp;b", "\\input{x}", "5% ~^#"]


def random_texts():
    generator = random.Random(0)
    marks = "ab1\\|`*_[]()<>&$~#%^{}!-=+@;,\"'"
    return AWKWARD + ["".join(generator.choices(marks, k=6)) for _ in range(300)]


def test_markdown_renders_to_the_same_text():
    texts = random_texts()
    markdown = Table(["name", "n"], [[text, number(1)] for text in texts], "").markdown()
    page = MarkdownIt().enable(["table", "strikethrough"]).render(markdown)
    assert [html.unescape(cell) for cell in re.findall("<td>([^<]*)</td>", page)] == texts


def test_csv_has_no_formula_and_keeps_numbers_whole():
    row = ["=1+1", 'a,"b"\n', score(ACCURACY, 0.123456), difference(ACCURACY, -0.02)]
    text = Table(["@x", "b", "c", "d"], [row], "").csv()
    assert list(csv.reader(io.StringIO(text))) == [
        ["'@x", "b", "c", "d"],
        ["'=1+1", 'a,"b"\n', "0.123456", "-0.02"],
    ]


def test_an_interval_shares_the_cell_of_its_score_except_in_csv():
    table = Table(
        ["a", "b"], [[score(ACCURACY, 0.5, 0.4, 0.6), "x"], [score(ACCURACY, 1), "y"]], ""
    )
    assert table.texts[1] == ["50.00% (40.00% to 60.00%)", "x"]
    assert table.csv().split("\r\n") == ["a,interval from,to,b", "0.5,0.4,0.6,x", "1,,,y", ""]


def test_latex_has_a_label_and_escapes_its_marks():
    table = Table(["a_b"], [["$x$ & <b>|"], ["[1] -5 ± 2%"], ["é μ² 面"]], "#1")
    lines = latex.table("a-b", table).splitlines()
    assert r"\$x\$ \& \textless{}b\textgreater{}\textbar{} \\" in lines
    assert r"{[}1{]} $-$5 $\pm$ 2\% \\" in lines
    assert r"\'{e} $\mu$$^{2}$ \ifdefined\Umathcode 面\else(U+9762)\fi{} \\" in lines
    assert lines[1:5] == [r"\begin{table}", r"\centering", r"\caption{\#1}", r"\label{tab:a-b}"]
    assert r"\begin{table*}" in latex.table("wide", Table(["a"], [["word " * 20]], ""))
    assert "\\caption{5\\%}\n\\label{fig:a-b}" in latex.figure("a-b", "5%", wide=False)


def test_latex_compiles():
    if not shutil.which("pdflatex") or subprocess.run(["kpsewhich", "booktabs.sty"]).returncode:
        pytest.skip("needs pdflatex with booktabs")
    unicode = "".join([*latex.SPELLINGS, *map(chr, range(0x250)), "й面🧪"])
    rows = [[text] for text in [*random_texts(), *textwrap.wrap(unicode, 40)]]
    caption = " ".join([*AWKWARD, "Å μ 面"])
    Figure((1, 1)).savefig("picture.pdf")
    floats = [
        latex.table("names", Table(["[a] *long " * 20], rows, caption, [["*last"]])),
        latex.figure("picture", caption, wide=True),
    ]
    Path("paper.tex").write_text(
        r"\documentclass[twocolumn]{article}\usepackage{booktabs,graphicx}"
        rf"\begin{{document}}{''.join(floats)}\end{{document}}",
        encoding="utf-8",
    )
    done = subprocess.run(["pdflatex", "-interaction=nonstopmode", "paper"], capture_output=True)
    assert done.returncode == 0, done.stdout
    labels = re.findall(r"newlabel\{(.*?)\}", Path("paper.aux").read_text("utf-8"))
    assert sorted(labels) == ["fig:picture", "tab:names"]
