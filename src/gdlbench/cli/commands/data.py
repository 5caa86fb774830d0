from argparse import ArgumentParser, Namespace
from dataclasses import replace
from pathlib import Path

from gdlbench.cli.arguments import add_overrides
from gdlbench.cli.console import print_table
from gdlbench.config.compose import compose
from gdlbench.data import named
from gdlbench.errors import InputError
from gdlbench.formatting import shown
from gdlbench.runs.guard import require_free


def add_arguments(parser: ArgumentParser) -> None:
    add_overrides(parser)
    parser.add_argument(
        "--output", "-o", metavar="FILE.png", type=Path, help="where to draw a few samples"
    )


def run(arguments: Namespace) -> None:
    config = compose(arguments.overrides, arguments.config_dir)
    if arguments.output and arguments.output.suffix.lower() != ".png":
        raise InputError(f"--output must name a .png file, not {arguments.output}.")
    from gdlbench.data.cache import unwarned
    from gdlbench.data.description import describe, draw_samples
    from gdlbench.data.problems import problems
    from gdlbench.domains.opening import open_data
    from gdlbench.domains.subsets import subset_signals

    with unwarned():
        domain, path, dataset = open_data(config)
    if arguments.output:
        reads_png = not domain.reader or ".png" in domain.reader.suffixes
        source = [Path(str(own))] if (own := config.data.options.get("path")) else []
        require_free(arguments.output, [*source, *named.sources(path)] if reads_png else [])
    rows = [*describe(dataset), ("prepared in", shown(path))]
    if domain.draw:
        picture = arguments.output or path.with_suffix(".png")
        trained, _ = subset_signals(config, domain, dataset)
        draw_samples(replace(dataset, signal=trained), domain.draw, picture)
        rows.append(("a few samples", shown(picture)))
    print(config.data.title)
    print_table(rows)
    if faults := problems(dataset):
        print(faults)
