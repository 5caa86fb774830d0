"""Times gdlbench against hand-written code, in turns, and prints Markdown tables.

Needs the unpacked datasets in $GDLBENCH_DATA, an idle machine, and Linux.
"""

import argparse
import os
from importlib import import_module
from pathlib import Path

#: Each is a file of benchmarks/, whose `rows(options)` yields a table's header and then its rows.
TABLES = (
    *("recipes", "defaults", "models", "nodes", "commands", "functions", "scale"),
    *("molecules", "potentials", "dynamics"),
)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", default=["recipes"], help=", ".join(TABLES))
    parser.add_argument("--only", default="", help="a regular expression that picks rows by name")
    parser.add_argument("--repeats", type=int, default=3, help="each has a seed of its own")
    parser.add_argument("--epochs", type=int, help="for the recipes and models tables")
    parser.add_argument("--gpu", action="store_true")
    parser.add_argument("--baseline", default=str(Path(__file__).with_name("baseline.py")))
    parser.add_argument("--chemprop", help="for molecules: the command of Chemprop 2")
    parser.add_argument("--mace", help="for potentials: a python that has mace-torch")
    parser.add_argument("--run", help="a run on ethanol, which potentials makes and dynamics uses")
    options = parser.parse_args()
    if unknown := set(options.tables) - set(TABLES):
        parser.error(f"there is no table {unknown.pop()}: choose from {', '.join(TABLES)}")
    options.trainer = "trainer=gpu" if options.gpu else "trainer=cpu"
    options.device = "cuda" if options.gpu else "cpu"
    os.environ["WANDB_MODE"] = "offline"
    for table in options.tables:
        for number, cells in enumerate(import_module(f"benchmarks.{table}").rows(options)):
            print(f"| {' | '.join(cells)} |", flush=True)
            if not number:
                print("|---" * len(cells) + "|")
        print()


if __name__ == "__main__":
    main()
