"""Writes the manual's generated pages, from the code's own comments, docstrings and help texts.

With --check it writes nothing, and fails if a page is out of date.
"""

import argparse
import ast
import inspect
import re
import sys
import textwrap
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

import yaml

import gdlbench
from gdlbench import report
from gdlbench.blueprint import Group, Layer
from gdlbench.blueprint.build import common_layers
from gdlbench.cli.main import COMMANDS
from gdlbench.config import schema
from gdlbench.config.catalogue import PACKAGED, Entry, entries
from gdlbench.config.compose import STRUCTURE, compose
from gdlbench.domains import BUILT_IN, load_domain
from gdlbench.ensemble import Ensemble
from gdlbench.studies.results import Compared, Reproduced, Tuned

FOLDER = Path(__file__).parents[1] / "docs" / "reference"
NOTICE = "<!-- Written by scripts/reference.py. Edit the code, and run that script. -->"
#: A dataset for each domain that changes no default of a model.
PLAIN_DATA = {"sets": "shapes", "graphs": "motifs", "grids": "digits", "atoms": "clusters"}
#: The layers that are too plain to have a docstring.
PLAIN_LAYERS = {
    "none": "The identity.",
    "linear": "A linear map on each point.",
    "norm": "Batch normalisation.",
    "layer_norm": "Layer normalisation on each point.",
    "relu": "ReLU.",
    "gelu": "GELU.",
    "dropout": "Dropout.",
    "byte_dropout": "Dropout that rounds its rate to 256ths, which is faster on a CPU.",
}
#: The fields of the schema that gdlbench or a YAML file sets, and a command does not.
INTERNAL = {
    schema.Config: "domain data model protocol optim trainer logger code recipes",
    schema.DataConfig: "about domain choices target_",
    schema.ModelConfig: "about domain choices name blocks invariant head",
    schema.ProtocolConfig: "name",
    schema.OptimConfig: "",
    schema.TrainerConfig: "cards launcher",
    schema.LoggerConfig: "wandb csv tensorboard",
}


def table(header: str, rows: Iterable[Iterable[str]]) -> str:
    names = header.split(", ")
    lines = [names, ["---"] * len(names), *rows]
    return "\n".join(f"| {' | '.join(c.replace('|', '&#124;') for c in row)} |" for row in lines)


def code(*values: Any) -> str:
    """Values as one would type them in an override."""
    texts = (yaml.safe_dump([v], default_flow_style=True, width=999).strip()[1:-1] for v in values)
    return ", ".join(f"`{text.replace(', ', ',')}`" for text in texts)


def sentence(text: str) -> str:
    return f"{text[:1].upper()}{text[1:].rstrip('.')}." if text else ""


def summary(thing: Any) -> str:
    """The first paragraph of its own docstring."""
    return " ".join((getattr(thing, "func", thing).__doc__ or "").split("\n\n")[0].split())


def described(name: str, text: str | None) -> str:
    if not text:
        sys.exit(f"{name} needs a comment that describes it.")
    return sentence(text)


def field_comments(kind: type) -> dict[str, str]:
    found = re.findall(r"((?: +#: .*\n)+) +(\w+):", inspect.getsource(kind))
    return {name: " ".join(text.replace("#:", "").split()) for text, name in found}


def yaml_comments(path: Path, indent: str = "") -> dict[str, str]:
    return dict(re.findall(rf"(?m)^{indent}(\w+):.*? # (.*)", path.read_text("utf-8")))


def model_comments(path: Path) -> dict[str, str]:
    """With those of the files that it starts from."""
    values, found = yaml.safe_load(path.read_bytes()), {}
    for parent in values.get("defaults", ["_self_"])[:-1]:
        found |= model_comments(PACKAGED / "model" / f"{Path(parent.split('@')[0]).name}.yaml")
    return found | yaml_comments(path, "  " if "model" in values else "")


def literals(annotation: Any) -> list[Any]:
    if get_origin(annotation) is Literal:
        return list(get_args(annotation))
    return [value for part in get_args(annotation) for value in literals(part)]


@cache
def settings(*words: str) -> dict[str, Any]:
    return compose(words).plain()


def with_choices(text: str, choices: list[Any] | None) -> str:
    return f"{text} Choices: {code(*choices)}." if choices and len(choices) > 1 else text


def schema_table(kind: Any, section: str) -> str:
    base = yaml.safe_load((PACKAGED / "train.yaml").read_bytes())
    base["trainer"]["accelerator"] = settings("data=motifs")["trainer"]["accelerator"]
    defaults, comments, rows = base.get(section, {}) if section else base, field_comments(kind), []
    for name, field in kind.model_fields.items():
        if name not in INTERNAL[kind].split():
            key = f"{section}.{field.alias or name}".lstrip(".")
            default = defaults.get(name, field.get_default(call_default_factory=True))
            text = with_choices(described(key, comments.get(name)), literals(field.annotation))
            rows.append((f"`{key}`", code(default), text))
    return table("setting, default, meaning", rows)


def reader_table() -> str:
    files = sorted([*PACKAGED.glob("data/**/*.yaml"), *PACKAGED.glob("preset/*.yaml")])
    comments: dict[str, str] = {}
    for path in sorted(files, key=lambda path: path.stem in ("files", "graphs", "mnist")):
        comments |= yaml_comments(path, "  ")
    cases = {
        f"`{e.name}`" + (f" ({e.domain})" if e.name == "files" else ""): (
            f"domain={e.domain}",
            f"data={e.name}",
        )
        for e in sorted(entries("data"), key=lambda entry: entry.name != "files")
        if e.domain and e.name not in ("wbc", "zinc")  # which are `files` with a path
    }
    cases["`files` with masks"] = ("domain=grids", "data=files", "data.masks=masks")
    found: dict[str, dict[str, Any]] = defaultdict(dict)
    for label, words in cases.items():
        for key, value in compose(words).data.model_extra.items():
            if label != "`files` with masks" or key not in found:
                found[key][label] = value
    rows = []
    for key, values in sorted(found.items()):
        first, where = next(iter(values.values())), ", ".join(values)
        where = re.sub(r"(`files` \(\w+\)(, )?){4}", r"`files`\2", where)
        is_shared = all(value == first for value in values.values()) or "files" in where
        text = described(f"data.{key}", comments.get(key))
        rows.append((f"`data.{key}`", code(first) if is_shared else "by dataset", text, where))
    return table("setting, default, meaning, for `data=`", rows)


def settings_page() -> Iterator[str]:
    yield """# Settings

A setting is written as `key=value` after a command, or given to a Python function as a string.
A key that nothing reads is an error. The defaults below are the general ones: a dataset, a model or
an experiment may bring its own, and `gdlbench train … --cfg job` prints those that a command uses.
[`compare`](../compare.md#settings) and [`tune`](../tune.md) have a few settings of their own.

## Choosing a file

These keys choose a YAML file, which sets several values at once."""
    listed = {"data": "datasets", "model": "models", "experiment": "experiments"}
    rows = [(f"`{key}`", f"[{name}](catalogue.md#{name})") for key, name in listed.items()]
    for group in ("domain", "protocol", "optim", "trainer", "callbacks", "logger"):
        rows.append((f"`{group}`", code(*(entry.name for entry in entries(group)))))
    yield table("key, choices", rows)
    for kind in INTERNAL:
        section = kind.__name__.removesuffix("Config").lower()
        yield f"## {section.capitalize() or 'The run'}"
        yield schema_table(kind, section)
        if section == "data":
            yield "### Settings of particular datasets"
            yield reader_table()
        if section == "model":
            yield "The [catalogue](catalogue.md#models) gives each model's settings and defaults."


def model_section(entry: Entry) -> Iterator[str]:
    words = f"data={PLAIN_DATA[entry.domain or 'graphs']}", f"model={entry.name}"
    model = settings(*words, *["model._target_=Net"] * (entry.name == "module"))["model"]
    variant = PACKAGED / "model" / entry.name / f"{entry.domain}.yaml"
    path = variant if variant.exists() else variant.parent.with_suffix(".yaml")
    comments, rows = field_comments(schema.ModelConfig) | model_comments(path), []
    for key, value in model.items():
        if key not in STRUCTURE and "{" not in str(value):  # which would be a layer
            text = described(f"model.{key} of {entry.name}", comments.get(key))
            rows.append(
                (f"`{key}`", code(value), with_choices(text, model.get("choices", {}).get(key)))
            )
    claims = code(*model["claims"]) or "no symmetry"
    yield f"#### `{entry.name}`\n\n{sentence(entry.about)} It claims {claims}."
    if rows:
        yield table("`model.`, default, meaning", rows)


def layer_rows(layers: dict[str, Any]) -> Iterator[tuple[str, ...]]:
    for name, make in layers.items():
        _, *options = inspect.signature(make).parameters.values()
        texts = [
            f"`{o.name}`" if o.default in (o.empty, Layer) else f"`{o.name}={code(o.default)[1:]}"
            for o in options
            if o.name not in getattr(make, "keywords", {})
        ]
        yield f"`{name}`", ", ".join(texts), PLAIN_LAYERS.get(name) or summary(make)


def catalogue_page() -> Iterator[str]:
    yield """# Catalogue

This page lists what comes with gdlbench. [Datasets](datasets.md) says where the data is kept, and
[models](models.md) explains the designs. `gdlbench list` prints a short form."""
    for group, heading in (("data", "Datasets"), ("experiment", "Experiments")):
        ordered = sorted(entries(group), key=lambda entry: entry.domain or "~")
        rows = [(f"`{e.name}`", e.domain or "any", e.about) for e in ordered]
        yield f"## {heading}\n\n" + table(f"`{group}=`, domain, what it is", rows)
    yield "## Models"
    for name in (*BUILT_IN, None):
        yield f"### Models for {name or 'any domain'}"
        for entry in entries("model"):
            if entry.domain == name:
                yield from model_section(entry)
    domains = {name: load_domain(compose([f"domain={name}"]).domain) for name in BUILT_IN}
    rows = [(n, f"`{key}`", g.about) for n, d in domains.items() for key, g in d.groups.items()]
    yield "## Groups\n\n" + table("domain, group, elements", rows)
    yield "## Layers\n\nA [model's YAML](../extending.md) names these layers and their options."
    everywhere = common_layers(domains["sets"].signal)
    for name, layers in [("any domain", everywhere), *((n, d.layers) for n, d in domains.items())]:
        yield f"### Layers for {name}\n\n" + table("layer, options, what it is", layer_rows(layers))


def commands_page() -> Iterator[str]:
    yield "# Commands"
    yield "`gdlbench COMMAND --help` prints the same. Most commands take [settings](settings.md)."
    for name, about in COMMANDS.items():
        parser, rows = argparse.ArgumentParser(add_help=False), []
        import_module(f"gdlbench.cli.commands.{name}").add_arguments(parser)
        for action in parser._actions:
            value = "" if action.nargs == 0 else action.metavar or action.dest.upper()
            value += "…" if action.nargs in ("*", "+") else ""
            flag = max(action.option_strings, key=len, default="")
            text = re.sub(r"\s+", " ", action.help or "the file to write")
            rows.append((f"`{f'{flag} {value}'.strip()}`", text))
        yield f"## `gdlbench {name}`\n\n{sentence(about)}\n\n{table('argument, meaning', rows)}"


def signature(name: str, function: Any) -> str:
    """As the source spells it."""
    node: Any = ast.parse(textwrap.dedent(inspect.getsource(function))).body[0]
    arguments = re.split(r", (?![^\[(]*[\])])(?=\*|\w+:)", ast.unparse(node.args))
    arguments = [re.sub(r"(?<=\S)=", " = ", argument, count=1) for argument in arguments]
    result = ast.unparse(node.returns).strip("'")
    if len(line := f"{name}({', '.join(arguments)}) -> {result}") <= 80:
        return line
    return "".join([f"{name}(\n", *(f"    {a},\n" for a in arguments), f") -> {result}"])


def docstring(function: Any) -> Iterator[str]:
    """Its paragraphs as Markdown, with a table for `Args:`."""
    for paragraph in (inspect.getdoc(function) or "").split("\n\n"):
        heading, _, body = paragraph.partition(":\n")
        if heading == "Args":
            found = re.findall(r"(?m)^    (\S+): (.*(?:\n {8}.*)*)", body)
            yield table("argument, meaning", ((f"`{n}`", " ".join(t.split())) for n, t in found))
        elif heading in ("Returns", "Raises"):
            yield f"**{heading}:** {' '.join(body.split())}"
        else:
            yield paragraph


def member_rows(kind: type, names: str) -> Iterator[tuple[str, str]]:
    bases = [base for base in kind.__mro__ if base.__module__.startswith("gdlbench")]
    comments = {name: text for base in bases for name, text in field_comments(base).items()}
    for name in names.split():
        if name in comments:
            yield f"`{name}`", comments[name]
        elif callable(member := getattr(kind, name)):
            arguments = [n for n in inspect.signature(member).parameters if n != "self"]
            yield f"`{name}({', '.join(arguments)})`", summary(member)
        else:
            yield f"`{name}`", summary(member)


def api_page() -> Iterator[str]:
    yield """# Python API

The functions take the [settings](settings.md) of their commands as strings. Wrong input raises
`gdlbench.errors.InputError`. Fits run one after another in your process. With `trainer.workers=4`,
put the call under `if __name__ == "__main__":`.

## Functions"""
    for module in (gdlbench, report):
        for name in sorted(module.__all__, key=lambda name: name not in COMMANDS):
            if inspect.isfunction(function := getattr(module, name)):
                full = f"{module.__name__}.{name}"
                yield f"### `{name}`\n\n```python\n{signature(full, function)}\n```"
                yield from docstring(function)
    yield "## Classes"
    for kind, members, about in (
        (
            gdlbench.RunFolder,
            "open results data",
            "`train` returns this. Its `path` is the [run folder](outputs.md#the-run-folder), "
            "and its `config` holds the settings.",
        ),
        (
            Ensemble,
            "read",
            "`load` returns this module. It maps a PyG batch, a tensor or what `read` gives to "
            "numbers, or to log-probabilities in the order of its `labels`. It averages the "
            "networks in its `fits`.",
        ),
        (Compared, "table best findings errors", "`compare` returns this. Its folder is `path`."),
        (Tuned, "table best overrides findings errors", "`tune` returns this."),
        (Reproduced, "table findings errors", "`reproduce` returns this."),
        (
            Group,
            "draw act elements",
            "Subclass `gdlbench.blueprint.Group` for a symmetry of your own.",
        ),
    ):
        yield f"### `{kind.__name__}`\n\n{about}"
        yield table("member, meaning", member_rows(kind, members))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true")
    check = parser.parse_args().check
    for page in (settings_page, catalogue_page, commands_page, api_page):
        path = FOLDER / f"{page.__name__.removesuffix('_page')}.md"
        text = "\n\n".join(page()) + f"\n\n{NOTICE}\n"
        if not check:
            path.write_text(text, "utf-8")
        elif not path.exists() or path.read_text("utf-8") != text:
            sys.exit(f"{path} is out of date. Run: python scripts/reference.py")


if __name__ == "__main__":
    main()
