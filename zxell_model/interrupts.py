"""Letting Ctrl-C and SIGTERM stop a run only where it can be saved."""

import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager


@contextmanager
def sigterm_as_exit() -> Iterator[None]:
    """By default SIGTERM ends the process without unwinding it. A handler that the caller installed stays."""
    unhandled = [signal.SIGTERM] if signal.getsignal(signal.SIGTERM) == signal.SIG_DFL else []
    with _handling(unhandled, lambda number: sys.exit(128 + number)):
        yield


@contextmanager
def uninterrupted() -> Iterator[None]:
    """Deliver SIGINT and SIGTERM after the block instead of inside it."""
    received: list[int] = []
    try:
        with _handling([signal.SIGINT, signal.SIGTERM], received.append):
            yield
    finally:
        for number in received:
            signal.raise_signal(number)


@contextmanager
def _handling(signals: list[signal.Signals], handle: Callable[[int], None]) -> Iterator[None]:
    with ExitStack() as restore:
        # Only the main thread may set handlers, and only it is interrupted by them.
        if threading.current_thread() is threading.main_thread():
            for each in signals:
                restore.callback(signal.signal, each, signal.getsignal(each))
                signal.signal(each, lambda number, _frame: handle(number))
        yield
