import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from gdlbench.cli.arguments import add_trust
from gdlbench.errors import InputError
from gdlbench.runs.folder import RunFolder
from gdlbench.runs.guard import require_free
from gdlbench.storage import write_text

LISTED = 10


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("run", metavar="RUN", type=Path, help="a run folder")
    parser.add_argument(
        "paths", nargs="+", metavar="PATH", type=Path, help="a file, folder, zip archive or table"
    )
    where = "a CSV file or, for masks, clouds and frames, a folder (default: print a table)"
    parser.add_argument("--output", "-o", metavar="PATH", type=Path, help=where)
    parser.add_argument("--column", metavar="NAME", help="a table's column of SMILES or files")
    parser.add_argument("--edges", metavar="FILE", help="the edges of a table of nodes")
    add_trust(parser)


def is_scored(path: Path) -> bool:
    """Whether it is a table that `predict` wrote."""
    with path.open("rb") as file:
        header = file.readline(1 << 20).rstrip()
    return header.endswith(b",error") and (b"prediction" in header or b",share_" in header)


def run(arguments: Namespace) -> None:
    folder, output = RunFolder.open(arguments.run, trust=arguments.trust), arguments.output
    if output:
        inputs = [*arguments.paths, *folder.sources]
        # An earlier output is not an input just because it lies in a folder of them.
        earlier = output.is_file() and is_scored(output)
        require_free(output, filter(Path.is_file, inputs) if earlier else inputs)
    from gdlbench.execution.cores import taking_turns
    from gdlbench.prediction import predictions

    with taking_turns():
        found = predictions(
            folder, arguments.paths, column=arguments.column, edges=arguments.edges, output=output
        )
    for heading, text in found.warnings.items():
        print(f"{heading}: {text}", file=sys.stderr)
    count, failed = found.inputs, len(found.failures)
    is_table = output and not found.is_written and (failed < count or not output.exists())
    written = is_table or (found.is_written and failed < count)
    if is_table:
        require_free(output, found.listed)
        output.parent.mkdir(parents=True, exist_ok=True)
        write_text(output, found.csv())
    elif not output:
        print(found.csv(), end="")
    points = f"{len(found.rows) - failed:,} rows, from " if len(found.rows) > count else ""
    report = f"Scored {points}{count - failed:,} of {count:,} inputs"
    report += f": {output}" if written else "."
    report += "".join(f"\n  {failure}" for failure in found.failures[:LISTED])
    if failed > LISTED:
        where = ": see the column named error" if is_table or not output else ""
        report += f"\n  and {failed - LISTED:,} more{where}"
    if failed == count:
        raise InputError(report)
    print(report, file=sys.stdout if output else sys.stderr)
