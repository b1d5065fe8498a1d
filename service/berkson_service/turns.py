"""How long a request may compute in the server's own process, where it holds up the others."""

from __future__ import annotations

import threading
import time

from berkson.limits import Deadline

SECONDS = 0.1
SECONDS_A_BYTE = 5e-6  # several times what parsing and the linear algorithms need
_IDLE_SHARE = 0.01  # of the processor: waiting for a worker costs less, so waiting never ends a turn


class Turn(Deadline):
    """A deadline that also ends once this thread has done work out of proportion to its request's size."""

    def __init__(self, request_bytes: int, within: Deadline) -> None:
        super().__init__(within=within)
        self.spent = False
        self._thread, self._started = threading.get_ident(), time.monotonic()
        self._allowed = time.thread_time() + SECONDS + SECONDS_A_BYTE * request_bytes

    @property
    def remaining(self) -> float:
        waited = time.monotonic() - self._started
        if waited > SECONDS and threading.get_ident() == self._thread:
            self.spent |= time.thread_time() > self._allowed + _IDLE_SHARE * waited
        return 0.0 if self.spent else super().remaining
