"""Starting and finishing a W&B run, which is recorded offline where no server takes it."""

import logging
import os
from functools import cache
from pathlib import Path
from typing import Any
from uuid import uuid4

from gdlbench.config.schema import LoggerConfig
from gdlbench.formatting import shown
from gdlbench.text import command_line

log = logging.getLogger(__name__)
ANSWER_SECONDS, UPLOAD_SECONDS = 3, 60


def start_wandb(
    logger: LoggerConfig, folder: Path, name: str, group: str | None, **description: Any
) -> Any:
    """A W&B run that holds what we give it, and nothing about the user or the machine.

    The `logger` settings come first, then W&B's own, such as WANDB_PROJECT, and then our defaults.
    """
    # Read when wandb is imported and when its service starts.
    os.environ.setdefault("WANDB_ERROR_REPORTING", "false")
    os.environ.setdefault("WANDB_SILENT", "true")
    import wandb

    theirs = wandb.setup().settings
    if given := logger.name or theirs.run_name:
        name = f"{given} {name}" if group else given

    def start(mode: Any) -> Any:
        is_hasty = mode == "online" and "WANDB_INIT_TIMEOUT" not in os.environ
        settings = wandb.Settings(
            console="off",
            disable_code=True,
            disable_git=True,
            host="gdlbench",
            x_disable_meta=True,
            x_disable_stats=True,
            x_disable_machine_info=True,
            x_save_requirements=False,
            symlink=False,
            init_timeout=3 * ANSWER_SECONDS if is_hasty else theirs.init_timeout,
            finish_timeout=float(os.environ.get("WANDB_FINISH_TIMEOUT", UPLOAD_SECONDS)),
            finish_timeout_raises=True,
        )
        return wandb.init(
            **description,
            project=logger.project or theirs.project or "gdlbench",
            entity=logger.entity,
            tags=list(dict.fromkeys([*(theirs.run_tags or ()), *logger.tags])),
            name=name,
            group=theirs.run_group or group,
            id=uuid4().hex[:8] if group or wandb.run else None,  # WANDB_RUN_ID names one run
            dir=os.environ.get("WANDB_DIR") or folder,
            mode=mode,
            reinit="create_new",
            settings=settings,
        )

    if theirs.mode == "online" and is_logged_in() and answers(theirs.base_url):
        try:
            return start("online")
        except wandb.Error as error:
            log.warning("W&B did not take the run, so it is recorded offline: %s", error)
    return start("disabled" if theirs.mode == "disabled" else "offline")


def is_logged_in() -> bool:
    import wandb

    # While the caller has a run open, login() does nothing and says no.
    if wandb.run:
        return not (wandb.run.offline or wandb.run.disabled)
    return wandb.login(prompt=False, verify=False)


@cache
def answers(server: str) -> bool:
    """Asked first and once, since W&B would try in vain for each job of a sweep."""
    import requests

    try:
        if (status := requests.post(f"{server}/graphql", timeout=ANSWER_SECONDS).status_code) < 500:
            return True
        reason = f"status {status}"
    except requests.RequestException as error:
        reason = type(error).__name__
    log.warning("%s does not answer (%s), so W&B records offline.", server, reason)
    return False


def finish_wandb(run: Any, exit_code: int) -> None:
    try:
        run.finish(exit_code=exit_code)
    except TimeoutError:
        log.warning(
            "The upload to W&B was cut off after %g s (WANDB_FINISH_TIMEOUT). To complete it: %s",
            run.settings.finish_timeout,
            sync_command(run),
        )


def sync_command(run: Any) -> str:
    return command_line(["wandb", "sync", shown(Path(run.settings.sync_dir))])


def whereabouts(run: Any) -> str:
    """The run's address or, offline, the command that uploads it."""
    if run.disabled:
        return ""
    return sync_command(run) if run.offline else run.url
