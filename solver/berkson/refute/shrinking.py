"""Delete as much as can go."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TypeVar

T = TypeVar("T")


def shrink(items: Sequence[T], enough: Callable[[list[T]], bool]) -> list[T]:
    """A part of `items` that is enough, from which no one item can go. Earlier items go first.

    Long runs go first, so a small result among n items costs about log n tests for each that stays.
    """
    kept, size = list(items), max(1, len(items) // 4)
    while size:
        start = 0
        while start < len(kept):
            rest = kept[:start] + kept[start + size :]
            if enough(rest):
                kept = rest
            else:
                start += size
        size //= 2
    return kept
