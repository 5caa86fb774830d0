from argparse import ArgumentParser, Namespace
from pathlib import Path

from gdlbench.cli.publish import publish
from gdlbench.config.schema import LoggerConfig


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "paths", nargs="+", type=Path, metavar="PATH", help="a run folder, or any folder above some"
    )
    parser.add_argument(
        "--output",
        "-o",
        type=Path,
        metavar="FILE.html",
        help="default: report.html in PATH or, for several, in the current folder",
    )
    # Asked for, not taken from the runs: a colleague's folder must not choose where we upload.
    parser.add_argument(
        "--wandb", nargs="?", const="", metavar="PROJECT", help="also log the key figures"
    )
    parser.add_argument("--force", action="store_true", help="replace files that no report wrote")


def run(arguments: Namespace) -> None:
    paths = [path.expanduser() for path in arguments.paths]
    home = paths[0] if len(paths) == 1 and paths[0].is_dir() else Path()
    output = (arguments.output or home / "report.html").expanduser().absolute()
    logger = LoggerConfig(name="wandb", project=arguments.wandb or None).checked()
    publish(paths, output, None if arguments.wandb is None else logger, force=arguments.force)
