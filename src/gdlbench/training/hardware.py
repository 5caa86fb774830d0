"""What this machine offers, and the settings that follow from it."""

import ctypes
import os
import platform
from importlib.metadata import version
from typing import Any

import torch

from gdlbench.config.schema import TrainerConfig
from gdlbench.errors import InputError

LIBRARIES = ("gdlbench", "torch", "torch-geometric", "pytorch-lightning", "numpy")
CORES = torch.get_num_threads()  # as torch found them: it honours affinity and OMP_NUM_THREADS


def settle_trainer(trainer: TrainerConfig, fits: int) -> dict[str, Any]:
    """The accelerator, precision and threads for a command of `fits` fits."""
    if trainer.accelerator == "gpu" and not torch.cuda.is_available():
        raise InputError("trainer=gpu, but torch finds no CUDA device. Use trainer=cpu.")
    on_gpu = trainer.accelerator != "cpu" and torch.cuda.is_available()
    precision, threads = trainer.precision, trainer.threads
    if precision == "auto":
        precision = "bf16-mixed" if has_bfloat16(on_gpu) else "32-true"
    if threads == "auto":
        threads = max(1, CORES // min(fits, fits if trainer.workers == "auto" else trainer.workers))
    return {"accelerator": "gpu" if on_gpu else "cpu", "precision": precision, "threads": threads}


def has_bfloat16(on_gpu: bool) -> bool:
    """Whether bfloat16 is native here. Emulated, it is slower than float32."""
    if on_gpu:
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.cpu._is_avx512_bf16_supported()


def worker_count(trainer: TrainerConfig) -> int:
    """How many fits of a settled config run side by side."""
    if trainer.workers != "auto":
        return trainer.workers
    if trainer.accelerator == "gpu":
        return torch.cuda.device_count()
    return max(1, CORES // int(trainer.threads))


def keep_freed_memory() -> None:
    """Stop glibc from returning each large activation to the kernel, only to fault it in again."""
    if platform.libc_ver()[0] == "glibc":
        trim_threshold, mmap_threshold, gigabyte = -1, -3, 1 << 30
        for option in (trim_threshold, mmap_threshold):
            ctypes.CDLL(None).mallopt(option, gigabyte)


def environment(trainer: TrainerConfig) -> dict[str, Any]:
    return {
        "versions": {"python": platform.python_version()} | {n: version(n) for n in LIBRARIES},
        "system": f"{platform.system()} {platform.machine()}",
        "cores": os.cpu_count(),
        "instructions": torch.backends.cpu.get_cpu_capability(),
        "gpu": torch.cuda.get_device_name() if trainer.accelerator == "gpu" else None,
    }
