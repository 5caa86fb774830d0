"""Setting a process up for a fit: its code, threads, memory and device."""

from contextlib import nullcontext
from pathlib import Path

import torch

from gdlbench import instantiate
from gdlbench.domains import load_domain
from gdlbench.domains.opening import load_dataset
from gdlbench.errors import RunError
from gdlbench.execution.cores import taking_turns
from gdlbench.execution.hardware import usable_gpus
from gdlbench.execution.memory import keep_freed_memory, within_memory
from gdlbench.training.ddp import SINGLE_PROCESS, Rank
from gdlbench.training.fit import Fit, Report
from gdlbench.training.loop import complete


def run_fit(fit: Fit, report: Report, gpu: int = 0, rank: Rank = SINGLE_PROCESS) -> None:
    """`gpu` numbers the processes of a machine, which share its cards evenly."""
    config, cards = fit.config, fit.config.trainer.cards or usable_gpus()
    on_gpu = config.trainer.accelerator == "gpu"
    if on_gpu and not cards:
        raise RunError("torch finds no CUDA device it can use on the machine that got the fit.")
    instantiate.search([Path(folder) for folder in config.code])
    torch.set_num_threads(int(config.trainer.threads))
    keep_freed_memory()
    domain = load_domain(config.domain)
    dataset = load_dataset(fit.data, domain)
    device = torch.device(f"cuda:{cards[gpu % len(cards)]}" if on_gpu else "cpu")
    # A rank that waited for its turn would hold up the others, which have theirs.
    with nullcontext() if on_gpu or rank.size > 1 else taking_turns(torch.get_num_threads()):
        within_memory(config, lambda: complete(fit, domain, dataset, device, report, rank))
