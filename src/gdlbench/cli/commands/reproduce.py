from argparse import ArgumentParser, Namespace

from gdlbench.cli.arguments import add_overrides
from gdlbench.cli.jobs import output_folder, raise_failures, run_jobs
from gdlbench.config.poster import Reproduction


def add_arguments(parser: ArgumentParser) -> None:
    add_overrides(parser)


def run(arguments: Namespace) -> None:
    plan = Reproduction.parse(arguments.overrides, arguments.config_dir)
    singles = plan.configs()
    with output_folder(arguments.words, next(iter(singles.values())).out, "reproduce") as folder:
        raise_failures(run_jobs(singles, [folder / name for name in singles], folder.name))
