"""What finite and linear models share: who reads whom, and where the loops are."""

from __future__ import annotations

from collections.abc import Callable, Collection, Container, Hashable, Iterable, Iterator, Mapping
from typing import Protocol, TypeVar

from berkson import limits
from berkson.graph import Graph


class Reads(Protocol):
    @property
    def names(self) -> tuple[str, ...]:
        """The variables that an equation reads."""


T = TypeVar("T")


def ancestors(equations: Mapping[str, Reads], of: Iterable[str], stop: Container[str] = ()) -> list[str]:
    """`of` and all that it depends on, exogenous variables included. Equations in `stop` are not followed."""
    seen = dict.fromkeys(of)
    found = list(seen)
    for v in found:
        if v in equations and v not in stop:
            for u in equations[v].names:
                if u not in seen:
                    seen[u] = None
                    found.append(u)
    return found


def in_stages(equations: Mapping[str, Reads], among: Collection[str]) -> list[list[str]]:
    """The variables, causes first, with those of one loop together."""
    inside = set(among)
    edges = [(u, v) for v in among for u in equations[v].names if u in inside]
    graph = Graph(edges, nodes=among, cyclic=True)
    if graph.acyclic:
        return [[v] for v in graph.order]
    from berkson.graph.cycles import loops

    return loops(graph)


def feedback_sets(equations: Mapping[str, Reads], budget: limits.Budget) -> Iterator[list[str]]:
    """Each strongly connected set with a cycle. A model is simple when each of these has one solution."""
    seen: set[frozenset[str]] = set()
    queue = [list(equations)]
    for among in queue:
        budget.spend(3_000 + 100 * sum(len(equations[v].names) + 1 for v in among))
        for loop in in_stages(equations, among):
            if (len(loop) > 1 or loop[0] in equations[loop[0]].names) and frozenset(loop) not in seen:
                seen.add(frozenset(loop))
                yield loop
                budget.spend(10 * len(loop) ** 2)
                queue += [[u for u in loop if u != v] for v in loop if len(loop) > 1]


def readers_of(equations: Mapping[str, Reads]) -> dict[str, list[str]]:
    readers: dict[str, list[str]] = {}
    for v, equation in equations.items():
        for u in equation.names:
            readers.setdefault(u, []).append(v)
    return readers


def overlapping(items: Iterable[T], touches: Callable[[T], Iterable[Hashable]]) -> list[list[T]]:
    """The items in groups, such that two which touch the same thing are together."""
    touched = [(item, list(touches(item))) for item in items]
    users: dict[Hashable, list[int]] = {}
    for i, (_, things) in enumerate(touched):
        for thing in things:
            users.setdefault(thing, []).append(i)
    groups, placed = [], set[int]()
    for first in range(len(touched)):
        group = [] if first in placed else [first]
        placed.add(first)
        for i in group:
            for thing in touched[i][1]:
                new = [j for j in dict.fromkeys(users.pop(thing, ())) if j not in placed]
                placed.update(new)
                group += new
        if group:
            groups.append([touched[i][0] for i in sorted(group)])
    return groups
