import json
import sys
from argparse import ArgumentParser, Namespace
from dataclasses import asdict
from pathlib import Path

from gdlbench.cli.arguments import add_overrides, add_trust
from gdlbench.cli.console import print_table, progress_bar
from gdlbench.config.compose import compose
from gdlbench.errors import InputError, RunError
from gdlbench.formatting import counted
from gdlbench.runs.folder import RunFolder
from gdlbench.symmetry.findings import SAMPLES, Audit

DATA_SAMPLES = 4500
ALIGNED = """\
Aligned: transformed copies are unlike this data, so augmenting with the group trains on inputs
that data like this rarely holds, and an invariant model gives up the pose as a clue. It does not
follow that either would hurt, and new data in other poses may need them. To measure it:
  gdlbench compare … models=MODEL,MODEL+{0}"""
UNDETECTED = """\
Not detected: this classifier cannot tell the copies from the data, so augmenting with the group
gives inputs like the real ones. It does not follow that the targets stay the same under the
group, nor that a larger classifier or more samples would find no difference."""


def add_arguments(parser: ArgumentParser) -> None:
    add_overrides(parser, "a run folder, or key=value settings for an untrained model")
    add_trust(parser)
    parser.add_argument("--data", action="store_true", help="audit the data, and not a model")
    parser.add_argument("--json", action="store_true", help="print the findings as JSON")
    parser.add_argument("--group", action="append", help="only this group; may be repeated")
    parser.add_argument("--samples", type=int, help="the most samples to transform")
    parser.add_argument("--elements", type=int, help="the most elements to try of each group")


def run(arguments: Namespace) -> int:
    if any(n is not None and n < 1 for n in (arguments.samples, arguments.elements)):
        raise InputError("--samples and --elements must be at least 1.")
    words = arguments.overrides
    names_a_run = any("=" not in word or Path(word).is_dir() for word in words)
    if arguments.data:
        if names_a_run or arguments.elements:
            raise InputError("--data takes key=value settings, and no run folder or --elements.")
        return of_data(arguments)
    if names_a_run and len(words) > 1:
        raise InputError("Give audit one run folder, or key=value settings, but not both.")
    title, found = of_run(arguments) if names_a_run else of_untrained(arguments)
    if arguments.json:
        print(json.dumps(found.plain(), indent=2))
    else:
        print(f"{title}, on {counted(found.samples, 'test sample')}\n{found}")
    return 1 if found.refuted else 0


def sizes(arguments: Namespace) -> dict:
    samples, elements = arguments.samples or SAMPLES, arguments.elements
    return {"samples": samples, "elements": elements, "groups": arguments.group}


def of_run(arguments: Namespace) -> tuple[str, Audit]:
    folder = RunFolder.open(arguments.overrides[0], trust=arguments.trust)
    from gdlbench.execution.cores import taking_turns
    from gdlbench.symmetry.models import audit_run, save_audit

    with taking_turns():
        found, shown = audit_run(folder, **sizes(arguments))
    if not arguments.group:  # a part of an audit must not replace a whole one
        try:
            save_audit(folder.path, found, shown)
        except RunError as error:
            print(f"The audit is not stored. {error}", file=sys.stderr)
    title = f"{folder.config.model.name} on {folder.data['name']}, {folder.fit_folders[0].name}"
    return title, found


def of_untrained(arguments: Namespace) -> tuple[str, Audit]:
    config = compose(arguments.overrides, arguments.config_dir)
    from gdlbench.execution.cores import taking_turns
    from gdlbench.symmetry.models import audit_untrained

    with taking_turns():
        found = audit_untrained(config, **sizes(arguments))
    return f"untrained {config.model.name} on {config.data.title}", found


def of_data(arguments: Namespace) -> int:
    config = compose(arguments.overrides, arguments.config_dir)
    from gdlbench.execution.cores import taking_turns
    from gdlbench.symmetry.detectability import audit_data

    with taking_turns(), progress_bar() as report:
        found = audit_data(config, arguments.samples or DATA_SAMPLES, arguments.group, report)
    if arguments.json:
        print(json.dumps(asdict(found), indent=2))
        return 0
    print(
        f"{config.data.title}: can a small classifier tell samples from their transformed copies?\n"
        f"It learnt from {found.samples - found.held_out:,} samples and was scored on "
        f"{found.held_out:,}, none of them test samples. Chance is 0.5."
    )
    rows = [("group", "detectability", "95% interval", "finding", "")]
    for name, one in found.groups.items():
        interval = "{:.2f} to {:.2f}".format(*one.interval)
        finding = "aligned" if one.aligned else "not detected"
        rows.append((name, f"{one.detectability:.2f}", interval, finding, one.about))
    print_table(rows)
    if aligned := [name for name, one in found.groups.items() if one.aligned]:
        print(f"\n{ALIGNED.format(aligned[0])}")
    if len(aligned) < len(found.groups):
        print(f"\n{UNDETECTED}")
    return 0
