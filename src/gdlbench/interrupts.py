"""How a signal stops a command."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from gdlbench.errors import Interrupted


@contextmanager
def interruptible() -> Iterator[None]:
    """Turn Ctrl-C and SIGTERM into `Interrupted`. Lightning alone would exit with 1 and 0."""
    received: list[int] = []

    def stop(number: int, _: Any) -> None:
        received.append(number)
        raise Interrupted(number)

    is_main = threading.current_thread() is threading.main_thread()
    before = {n: signal.signal(n, stop) for n in (signal.SIGINT, signal.SIGTERM) if is_main}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
        if received:  # even if a library swallowed the exception, or made another of it
            raise Interrupted(received[0])
