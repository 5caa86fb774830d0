from argparse import ArgumentParser, Namespace

from gdlbench.cli.arguments import add_overrides
from gdlbench.cli.console import print_table
from gdlbench.cli.jobs import raise_failures, resumable, run_jobs, subfolders
from gdlbench.cli.summary import tested_text
from gdlbench.config.compose import compose
from gdlbench.formatting import shown

#: Each task on offline data, with its settings and its models, the symmetric one first.
TASKS = {
    "shapes": (["data=shapes"], ["deepsets", "mlp"]),
    "motifs": (["data=motifs"], ["gin", "mlp"]),
    "digits": (["data=digits"], ["cnn", "mlp"]),
    "motifs, each node": (["data=motifs", "data.level=point"], ["gin"]),
}


def add_arguments(parser: ArgumentParser) -> None:
    add_overrides(parser)


def run(arguments: Namespace) -> None:
    common = ["protocol=holdout", "logger=none", *arguments.overrides]
    configs = {
        f"{task} {model}": compose([*words, f"model={model}", *common], arguments.config_dir)
        for task, (words, models) in TASKS.items()
        for model in models
    }
    print("Training a symmetric model and an MLP on clouds, graphs and images,")
    print("and an equivariant model that labels each node of a graph.", flush=True)
    with resumable(arguments.words, next(iter(configs.values())).out, "demo") as folder:
        runner = run_jobs(configs, subfolders(folder, list(configs)), group=folder.name)
    raise_failures(runner)
    rows = [
        (
            "data",
            "model",
            "parameters",
            "test accuracy (95% interval)",
            "group",
            "when transformed",
            "error",
        )
    ]
    for name, job in zip(configs, runner.jobs, strict=True):
        results, group = job.run.results, job.config.domain.groups[0]
        check = results["symmetry"][group]
        rows.append(
            (
                name.rpartition(" ")[0],
                job.config.model.name,
                f"{results['parameters']:,}",
                tested_text(job.run, job.run.metric),
                group,
                job.run.metric.text(check["moved"][job.run.metric.key]),
                f"{check['max_error']:.0e}",
            )
        )
    print_table(rows)
    print("The last two columns: what happens when the group transforms up to 400 test samples.")
    print(f"Runs: {shown(folder)}")
    print("Next, on real data: gdlbench train domain=graphs model=gat")
