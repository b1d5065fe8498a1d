"""Minimal separators in linear time."""

from __future__ import annotations

from collections.abc import Set

from berkson.graph.graph import Graph
from berkson.graph.reach import reach


def minimal_separator(
    graph: Graph, these: Set[str], those: Set[str], given: Set[str], among: Set[str]
) -> frozenset[str] | None:
    """A part of `among` that, with `given`, separates the two sets, and has nothing to spare.

    If any part does, the ancestors of the three sets do (the paper's Theorem 3). Of those, only the
    ones that open walks reach from both sides are needed. None means that there is no separator.
    """
    within = graph.ancestors([*these, *those, *given])

    def reached(start: Set[str], held: Set[str]) -> set[str]:
        by_tail, by_head = reach(graph, start, {*held, *given}, within=within)
        return by_tail | by_head

    largest = within.intersection(among).difference(these, those, given)
    near_these = reached(these, largest)
    if not near_these.isdisjoint(those):
        return None
    first = largest & near_these
    first &= reached(those, first) if first else first
    if len(first) < 2:
        return frozenset(first)
    second = largest & reached(those, largest)
    second &= reached(these, second)
    return frozenset(first if len(first) <= len(second) else second)
