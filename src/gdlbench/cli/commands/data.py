from argparse import ArgumentParser, Namespace
from collections import Counter

from gdlbench.cli.arguments import add_overrides
from gdlbench.cli.console import print_table, shown
from gdlbench.config.compose import compose


def add_arguments(parser: ArgumentParser) -> None:
    add_overrides(parser)


def run(arguments: Namespace) -> None:
    config = compose(arguments.overrides, arguments.config_dir)
    from gdlbench.training.plan import open_data

    _, path, dataset = open_data(config)
    space, labels = dataset.signal.space, dataset.labels or []
    counts = zip(labels, dataset.targets.bincount().tolist(), strict=True)
    parts = Counter(dataset.parts or [])
    print(config.data.title)
    print_table(
        [
            ("samples", f"{len(dataset):,}"),
            ("official parts", ", ".join(f"{p} {n:,}" for p, n in parts.items()) or "none"),
            ("classes", ", ".join(f"{label} ({count:,})" for label, count in counts)),
            ("largest domain", " × ".join(map(str, space.extent))),
            ("channels", str(space.width)),
            ("repeated samples", f"{len(dataset) - len(dataset.groups['random'].unique()):,}"),
            ("fingerprint", dataset.fingerprint),
            ("prepared in", shown(path)),
        ]
    )
