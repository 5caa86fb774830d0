"""`compare`, `tune` and `reproduce`. Torch is imported only once the overrides are found right."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from gdlbench.config.poster import Poster
from gdlbench.config.schema import LoggerConfig
from gdlbench.execution.loggers import send_figures
from gdlbench.formatting import shown
from gdlbench.studies.frontend import PYTHON, Frontend
from gdlbench.studies.request import Request
from gdlbench.studies.results import Compared, Reproduced, Tuned
from gdlbench.studies.space import Search


def compare(
    *overrides: str,
    config_dir: Path | str | None = None,
    model: Any = None,
    data: Any = None,
    frontend: Frontend = PYTHON,
) -> Compared:
    """Compare models on the same splits and seeds, as `gdlbench compare OVERRIDES` does.

    Args:
        overrides: Settings as on the command line, such as `"data=mutag"` or `"models=gin,mlp"`.
        config_dir: A folder of your own YAML files and Python modules.
        model: As for `train`. It is named `module`, and the other models are set against it.
        data: As for `train`.
        frontend: How progress and failures are shown. The command line passes its own.

    Returns:
        The result, which prints as a table and a verdict. It has the study's `path`, its
        `findings`, a pandas `table`, each model's `best` settings, and the `errors` of any models
        that failed and were left out.
    """
    request = Request.parse(_words(overrides, model, data), config_dir)
    config = request.config(request.named[0])
    with frontend.folder(config.out, "compare", config.data.stem) as folder:
        from gdlbench.studies.compare import run_comparison

        result = run_comparison(request, folder, frontend)
        result.notes.extend(publish([folder], folder / "report.html", config.logger))
    return result


def tune(
    *overrides: str,
    config_dir: Path | str | None = None,
    model: Any = None,
    data: Any = None,
    frontend: Frontend = PYTHON,
) -> Tuned:
    """Search for settings on each fold's validation data, as `gdlbench tune OVERRIDES` does.

    Args:
        overrides: Settings as on the command line. One with several values, such as
            `"model.width=32,64"`, is searched.
        config_dir: A folder of your own YAML files and Python modules.
        model: As for `train`. `"model.args.NAME=a,b"` searches one of its arguments.
        data: As for `train`.
        frontend: How progress and failures are shown. The command line passes its own.

    Returns:
        The result, which prints each fold's winner and their test score. It has the study's `path`,
        its `findings`, a pandas `table`, the `best` settings, and the `overrides` with which
        `train` uses them.
    """
    search = Search.parse(_words(overrides, model, data), config_dir)
    config, *_ = search.probes().values()
    with frontend.folder(config.out, "tune", config.data.stem, config.model.name) as folder:
        from gdlbench.studies.tune import run_tuning

        return run_tuning(search, folder, frontend)


def reproduce(
    *overrides: str, config_dir: Path | str | None = None, frontend: Frontend = PYTHON
) -> Reproduced:
    """Run the poster's experiments, as `gdlbench reproduce OVERRIDES` does.

    Args:
        overrides: Settings as on the command line, such as `"budget=quick"`.
        config_dir: A folder of your own YAML files and Python modules.
        frontend: How progress and failures are shown. The command line passes its own.

    Returns:
        The result, which prints each score beside the poster's. It has the study's `path`, its
        `findings` and a pandas `table`.
    """
    poster = Poster.parse(overrides, str(config_dir) if config_dir else None)
    config, *_ = poster.configs().values()
    with frontend.folder(config.out, "reproduce", poster.budget) as folder:
        from gdlbench.studies.reproduction import run_reproduction

        result = run_reproduction(poster, folder, frontend)
        result.notes.extend(publish([folder], folder / "report.html", config.logger))
    return result


def publish(
    paths: Sequence[Path], output: Path, logger: LoggerConfig | None, *, force: bool = False
) -> list[str]:
    """Write a report, send its figures where its runs were logged, and say where both went."""
    from gdlbench.report import write_report
    from gdlbench.report.output import Output

    figures: dict[str, Path] = {}
    page = write_report(paths, output, figures.__setitem__, force=force)
    lines = [f"Report: {shown(page)}", f"Figures and tables: {shown(Output(page).folder)}"]
    if logger and (note := send_figures(logger, page.parent, figures)):
        lines.append(f"W&B: {note}")
    return lines


def _words(overrides: Sequence[str], model: Any, data: Any) -> Sequence[str]:
    if model is None and data is None:  # as on the command line, where torch can wait
        return overrides
    from gdlbench.api import with_objects

    return with_objects(overrides, model, data)
