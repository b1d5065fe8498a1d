"""Output: text that cannot drive the terminal, JSON, and progress."""

from __future__ import annotations

import contextlib
import re
import shutil
import sys
import threading
import time
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from google.protobuf.message import Message

# Escape sequences, and the marks that reorder or break a line.
_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
_PATIENCE_SECONDS = 1.0


def inert(text: str) -> str:
    """The text with its control characters spelt out, in a way that leaves JSON valid."""
    return _CONTROLS.sub(lambda found: f"\\u{ord(found[0]):04x}", text)


def show(text: str) -> None:
    print(inert(text))


def show_json(message: Message) -> None:
    from berkson_api.mapping.json import write_json

    show(write_json(message, indent=2 if sys.stdout.isatty() else None))


def warn(text: str) -> None:
    print(f"berkson: {inert(text)}", file=sys.stderr)


@contextlib.contextmanager
def progress(status: str | Callable[[], str]) -> Iterator[None]:
    """On a terminal, keep one line up to date while work that takes over a second goes on."""
    if not sys.stderr.isatty():
        yield
        return
    started, done = time.monotonic(), threading.Event()

    def draw() -> None:
        if done.wait(_PATIENCE_SECONDS):
            return
        while not done.is_set():
            line = f"{status() if callable(status) else status} ({time.monotonic() - started:.0f} s)"
            line = inert(line)[: shutil.get_terminal_size().columns - 1]
            print(f"\r{line}\x1b[K", end="", file=sys.stderr, flush=True)
            done.wait(0.25)
        print("\r\x1b[K", end="", file=sys.stderr, flush=True)

    painter = threading.Thread(target=draw, daemon=True)
    painter.start()
    try:
        yield
    finally:
        done.set()
        painter.join()
