"""The `gdlbench` command: its arguments and its exit statuses."""

import argparse
import atexit
import gc
import logging
import sys
import traceback
import warnings
from collections.abc import Sequence
from contextlib import redirect_stderr, redirect_stdout
from importlib import import_module
from typing import Any

from gdlbench.cli.console import Plain
from gdlbench.config.equivalents import refuse_habit
from gdlbench.errors import InputError, Interrupted, RunError, unknown
from gdlbench.interrupts import interruptible

EXAMPLES = """\
examples:
  gdlbench demo
  gdlbench train domain=graphs model=gat
  gdlbench train -m domain=graphs model=gcn,gin,gat optim.lr=1e-2,1e-3
"""

#: A command's code is cli/commands/NAME.py, with `add_arguments(parser)` and `run(arguments)`.
COMMANDS = {
    "demo": "sets, graphs and grids, offline, in about a minute",
    "train": "train one model, or a sweep with -m",
    "compare": "several models on the same splits and seeds",
    "tune": "search for hyperparameters on validation data",
    "reproduce": "the poster's three experiments",
    "audit": "symmetry error by layer, trained or untrained",
    "predict": "score files with a trained run",
    "export": "a trained run as a torch.export program",
    "report": "one HTML page for runs, a sweep or a comparison",
    "list": "domains, datasets, models and experiments",
    "data": "fetch, check and describe a dataset",
}


def usage() -> str:
    lines = "".join(f"  {name:<11}{about}\n" for name, about in COMMANDS.items())
    return (
        "usage: gdlbench COMMAND [ARGUMENTS]\n\n"
        "Learn what a symmetry buys, and whether a model really has it.\n\n"
        f"commands:\n{lines}\n{EXAMPLES}"
    )


def dispatch(words: Sequence[str]) -> int:
    if not words or words[0] in ("-h", "--help", "help"):
        print(usage(), end="")
        return 0
    if words[0] == "--version":
        print(import_module("importlib.metadata").version("gdlbench"))
        return 0
    if words[0] not in COMMANDS:
        raise unknown("command", words[0], COMMANDS)
    command = import_module(f"gdlbench.cli.commands.{words[0]}")
    parser = argparse.ArgumentParser(f"gdlbench {words[0]}", description=COMMANDS[words[0]])
    command.add_arguments(parser)
    for flag in (word.partition("=")[0] for word in words if word.startswith("-")):
        refuse_habit(flag)
    arguments = parser.parse_intermixed_args(words[1:], argparse.Namespace(words=list(words)))
    is_data = words[0] == "predict" and not arguments.output and not sys.stdout.isatty()
    with redirect_stdout(sys.stdout if is_data else Plain(sys.stdout)):
        return command.run(arguments) or 0


def main(words: Sequence[str] | None = None) -> int:
    # Importing torch makes a million objects that live on. Searching them for garbage, then and
    # at exit, would cost each command over a second.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    if hasattr(sys.stdout, "reconfigure"):
        # A pipe on Windows would refuse θ, and any stream a file name that is not UTF-8.
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    stderr: Any = Plain(sys.stderr)
    sys.excepthook = lambda _, error, __: traceback.print_exception(error, file=stderr)
    log, handler = logging.getLogger("gdlbench"), logging.StreamHandler(stderr)
    log.handlers, log.level, log.propagate = [handler], logging.INFO, False
    warnings.filterwarnings("ignore", category=FutureWarning, module="torch")
    try:
        with interruptible(), redirect_stderr(stderr):
            return dispatch(sys.argv[1:] if words is None else words)
    except Interrupted as stop:
        print("Interrupted.", *getattr(stop, "__notes__", []), file=stderr)
        return stop.status
    except (InputError, RunError, OSError) as error:
        print(f"error: {error}", file=stderr)
        return 2 if isinstance(error, InputError) else 1
