"""Tables and figures as LaTeX floats that pdfLaTeX compiles, whatever text they hold."""

import re
import textwrap
import unicodedata
from collections.abc import Sequence

from gdlbench.report.tables import Table
from gdlbench.text import printable

#: So many characters of a table fit one column of a paper. A gap between columns counts as two.
COLUMN_CHARACTERS = 68
GREEK = (
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau "
    "upsilon phi chi psi omega Gamma Delta Theta Lambda Xi Pi Sigma Phi Psi Omega"
)
SIGNS = "mu pm times cdot leq geq neq approx infty rightarrow"
MATHS = dict(
    zip("αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΦΨΩµ±×·≤≥≠≈∞→", f"{GREEK} {SIGNS}".split(), strict=True)
)
SPELLINGS = (
    {mark: f"\\{mark}" for mark in "&%$#_{}"}
    | {mark: f"{{{mark}}}" for mark in "[]*"}  # after \\, these would be its arguments
    | {mark: mark for mark in "ßæÆøØœŒłŁı–—‘’“”…£€§"}
    | {mark: f"$\\{name}$" for mark, name in MATHS.items()}
    | {mark: f"$^{{{own}}}$" for mark, own in zip("⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻", "0123456789+-", strict=True)}
    | {mark: f"$_{digit}$" for digit, mark in enumerate("₀₁₂₃₄₅₆₇₈₉")}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "`": r"\textasciigrave{}",
        "°": r"$^\circ$",
        "−": "$-$",
    }
)
ACCENTS = dict(
    zip(
        "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0323\u0327",
        "`'^~=u.\"rHvdc",
        strict=True,
    )
)


def spelt(character: str) -> str:
    if character in SPELLINGS or character.isascii():
        return SPELLINGS.get(character, character)
    parts = unicodedata.normalize("NFD", character)
    letter, accent = parts[0], parts[1:]
    if letter.isascii() and letter.isalpha() and accent in ACCENTS:
        return f"\\{ACCENTS[accent]}{{{letter}}}"
    # XeLaTeX and LuaLaTeX take any character. pdfLaTeX would stop, so it prints the code point.
    return rf"\ifdefined\Umathcode {character}\else(U+{ord(character):04X})\fi{{}}"


def escaped(text: str) -> str:
    text = printable(unicodedata.normalize("NFC", " ".join(text.split())))
    text = re.sub(r"(?<![^ (])-(?=\d)", "−", text)
    return re.sub("-(?=-)", "-{}", "".join(map(spelt, text)))


def fitted(content: str) -> str:
    """At its own size, or shrunk to the width of the line."""
    return rf"\resizebox{{\ifdim\width>\linewidth\linewidth\else\width\fi}}{{!}}{{{content}}}"


def floating(kind: str, needs: str, lines: Sequence[str], *, wide: bool) -> str:
    name = f"{kind}*" if wide else kind
    lines = [f"% Needs {needs}.", rf"\begin{{{name}}}", r"\centering", *lines, rf"\end{{{name}}}"]
    return "\n".join(lines) + "\n"


def figure(stem: str, caption: str, *, wide: bool) -> str:
    """The float of the figure in STEM.pdf, with the label fig:STEM."""
    needs = r"\usepackage{graphicx}, and this folder in \graphicspath"
    picture = fitted(rf"\includegraphics{{{stem}.pdf}}")
    lines = [picture, rf"\caption{{{escaped(caption)}}}", rf"\label{{fig:{stem}}}"]
    return floating("figure", needs, lines, wide=wide)


def table(stem: str, table: Table) -> str:
    """A float with the label tab:STEM, across both columns if one is too narrow for it."""
    header, *rows = table.texts
    sides = ["r" if numeric else "l" for numeric in table.numeric]
    titles, characters = [], 0
    for n, (title, side) in enumerate(zip(header, sides, strict=True)):
        # A title is wrapped to the width of its cells.
        cells = [row[n] for row in rows]
        width = max([8, *map(len, [*title.split(), *cells])])
        pieces = textwrap.wrap(title, width, break_on_hyphens=False)
        stack = r"\\".join(map(escaped, pieces))
        box = rf"\begin{{tabular}}[b]{{@{{}}{side}@{{}}}}{stack}\end{{tabular}}"
        titles.append(box if len(pieces) > 1 else stack)
        characters += max(map(len, [*pieces, *cells]), default=0) + 2
    body = [" & ".join(map(escaped, row)) + r" \\" for row in rows]
    if table.footer:
        body.insert(len(table.rows), r"\midrule")
    tabular = [
        "%",
        rf"\begin{{tabular}}{{@{{}}{''.join(sides)}@{{}}}}",
        *(r"\toprule", " & ".join(titles) + r" \\", r"\midrule", *body, r"\bottomrule"),
        r"\end{tabular}",
    ]
    lines = [
        rf"\caption{{{escaped(table.caption)}}}",
        rf"\label{{tab:{stem}}}",
        r"\smallskip\footnotesize\setlength{\tabcolsep}{4pt}",
        fitted("\n".join(tabular)),
    ]
    needs = r"\usepackage{booktabs,graphicx}"
    return floating("table", needs, lines, wide=characters > COLUMN_CHARACTERS)
