from argparse import ArgumentParser, Namespace

import yaml

from gdlbench.cli.arguments import add_overrides
from gdlbench.cli.jobs import raise_failures, resumable, run_jobs, subfolders
from gdlbench.cli.summary import print_ranking, print_summary
from gdlbench.config.compose import compose
from gdlbench.config.launcher import launched, split_launcher
from gdlbench.config.overrides import FOLDER_KEYS, Override, sweep
from gdlbench.config.schema import Config
from gdlbench.errors import InputError
from gdlbench.formatting import shown


def add_arguments(parser: ArgumentParser) -> None:
    add_overrides(parser)
    parser.add_argument("-m", "--multirun", action="store_true", help="sweep over each a,b,c")
    parser.add_argument("--cfg", "-c", action="store_true", help="print the config, and stop")
    parser.add_argument("--resolve", action="store_true", help="as --cfg always does")


def run(arguments: Namespace) -> None:
    if arguments.cfg and {"hydra", "all"} & {*arguments.overrides}:
        raise InputError("A run has no hydra section to print. Use --cfg job.")
    given = [word for word in arguments.overrides if not (arguments.cfg and word == "job")]
    overrides, launcher = split_launcher(given)
    wanted, other = reversed(FOLDER_KEYS) if arguments.multirun else FOLDER_KEYS
    if any(Override.parse(word).alias == other for word in overrides):
        raise InputError(f"{other} does not apply to this command. Use {wanted} or out.")
    configs = {
        " ".join(own) or "job": launched(compose(words, arguments.config_dir), launcher)
        for words, own in (sweep(overrides) if arguments.multirun else [(overrides, [])])
    }
    if arguments.cfg:
        documents = [config.plain() for config in configs.values()]
        print(yaml.safe_dump_all(documents, sort_keys=False, allow_unicode=True), end="")
    elif arguments.multirun:
        run_sweep(arguments, configs)
    else:
        run_one(arguments, *configs.values())


def run_one(arguments: Namespace, config: Config) -> None:
    label = config.data.stem, config.model.name
    with resumable(arguments.words, config.out, *label) as folder:
        runner = run_jobs({"-".join(label): config}, [folder])
    raise_failures(runner)
    (job,) = runner.jobs
    print_summary(job.run, runner.notes.get(job, ""))


def run_sweep(arguments: Namespace, configs: dict[str, Config]) -> None:
    with resumable(arguments.words, next(iter(configs.values())).out, "sweep") as folder:
        runner = run_jobs(configs, subfolders(folder, list(configs)), group=folder.name)
    print_ranking({job.name: job.run for job in runner.jobs if not job.error})
    print(f"Sweep folder: {shown(folder)}")
    for note in filter(None, runner.notes.values()):
        print(f"W&B: {note}")
    raise_failures(runner)
