from argparse import ArgumentParser, Namespace
from pathlib import Path

from gdlbench.cli.console import shown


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
    parser.add_argument("--force", action="store_true", help="replace files that no report wrote")


def run(arguments: Namespace) -> None:
    from gdlbench.report import write_report
    from gdlbench.report.output import Output

    paths = [path.expanduser() for path in arguments.paths]
    home = paths[0] if len(paths) == 1 and paths[0].is_dir() else Path()
    output = (arguments.output or home / "report.html").expanduser().absolute()
    page = write_report(paths, output, force=arguments.force)
    print(f"Report: {shown(page)}")
    print(f"Figures and tables: {shown(Output(page).folder)}")
