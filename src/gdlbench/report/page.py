"""A page is a list of headings, sentences, tables and figures, with the files of the last two."""

import base64
import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.resources import files
from typing import Any
from urllib.parse import quote

import jinja2
from matplotlib.figure import Figure

from gdlbench.errors import InputError
from gdlbench.report import latex
from gdlbench.report.figures.style import COLUMN
from gdlbench.report.tables import Table

PIXELS_PER_INCH = 150  # on the page, so that text has one size in all figures


class Page:
    def __init__(self) -> None:
        self.parts: list[dict[str, Any]] = []
        self.files: dict[str, bytes] = {}
        #: The PNG file of each figure that draws no sample, by the figure's name.
        self.shareable: dict[str, str] = {}
        self.stems: set[str] = set()

    def add(self, kind: str, **content: Any) -> None:
        self.parts.append({"kind": kind, **content})

    def heading(self, text: str, level: int = 2) -> None:
        self.add("heading", text=text, level=level, anchor=f"part-{len(self.parts)}")

    def say(self, *sentences: str, style: str = "") -> None:
        for text in sentences:
            self.add("text", text=text, style=style)

    def stem(self, name: str) -> str:
        """A file name of its own that is valid on every system."""
        *subject, kind = re.findall("[a-z0-9]+", name.lower())
        stem = base = f"{'-'.join(subject)[:80]}-{kind}".lstrip("-")
        count = 1
        while stem in self.stems:
            count += 1
            stem = f"{base}-{count}"
        self.stems.add(stem)
        return stem

    def keep(self, stem: str, texts: dict[str, str]) -> None:
        for suffix, text in texts.items():
            self.files[f"{stem}.{suffix}"] = text.encode(errors="backslashreplace")

    def table(self, name: str, table: Table, folded: str = "") -> None:
        """With `folded`, the table opens on a click on those words."""
        stem = self.stem(name)
        # Excel reads CSV as UTF-8 only after a byte order mark.
        texts = {
            "csv": "\ufeff" + table.csv(),
            "md": table.markdown(),
            "tex": latex.table(stem, table),
        }
        self.keep(stem, texts)
        self.add("table", table=table, stem=stem, folded=folded)

    def figure(self, name: str, figure: Figure, caption: str, *, samples: bool = False) -> None:
        stem, png, pdf = self.stem(name), io.BytesIO(), io.BytesIO()
        figure.savefig(png, format="png")
        figure.set_layout_engine("none")  # it is laid out now, which was half of the work
        figure.savefig(pdf, format="pdf", metadata={"CreationDate": None})
        self.files |= {f"{stem}.png": png.getvalue(), f"{stem}.pdf": pdf.getvalue()}
        self.keep(stem, {"tex": latex.figure(stem, caption, wide=figure.get_figwidth() > COLUMN)})
        if not samples:
            self.shareable[stem] = f"{stem}.png"
        self.add(
            "figure",
            stem=stem,
            caption=caption,
            width=round(figure.get_figwidth() * PIXELS_PER_INCH),
            png=base64.b64encode(png.getvalue()).decode(),
        )

    @contextmanager
    def optional(self, subject: str) -> Iterator[None]:
        """A damaged file costs the page one part, and the page says so."""
        try:
            yield
        except InputError as error:
            self.say(f"No {subject}: {error}", style="warning")

    def html(self, title: str, folder: str) -> str:
        source = files(__package__).joinpath("page.html.j2").read_text(encoding="utf-8")
        template = jinja2.Template(
            source,
            autoescape=True,
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        return template.render(title=title, parts=self.parts, folder=quote(folder))
