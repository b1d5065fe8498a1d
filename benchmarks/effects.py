"""Causal effects, derived and checked, beside y0 and causaleffect, which only identify them."""

from __future__ import annotations

import itertools
import random
import statistics
from collections.abc import Iterator

import causaleffect
from y0.algorithm.identify import identify_outcomes
from y0.dsl import Variable
from y0.graph import NxMixedGraph

import berkson
from benchmarks.graphs import Edge, random_edges
from benchmarks.timing import median_ms, print_table


def identifiable(size: int) -> Iterator[tuple[list[Edge], list[Edge], str, str]]:
    """Mean degree 4, a `<->` edge for every three nodes, and an effect that confounding does not spare."""
    for seed in itertools.count():
        rng = random.Random(seed)
        directed = random_edges(size, rng)
        names = sorted({v for edge in directed for v in edge})
        bidirected = sorted({(min(p), max(p)) for p in (rng.sample(names, 2) for _ in range(size // 3))})
        graph, y = berkson.Graph(directed, bidirected), rng.choice(directed)[1]
        x = rng.choice(sorted(graph.ancestors([y]) - {y}))
        answer = berkson.ask(graph, berkson.Query((y,), (x,)), no_selection=True)
        if answer.formula and answer.method != "do-calculus":
            yield directed, bidirected, x, y


def times(directed: list[Edge], bidirected: list[Edge], x: str, y: str) -> list[float]:
    """Each tool starts from its own graph, already built."""
    ours, query = berkson.Graph(directed, bidirected), berkson.Query((y,), (x,))
    mixed = NxMixedGraph.from_str_edges(directed=directed, undirected=bidirected)
    arrows = causaleffect.createGraph(
        [f"{a}->{b}" for a, b in directed] + [f"{a}<->{b}" for a, b in bidirected]
    )
    return median_ms(
        lambda: berkson.ask(ours, query, no_selection=True),
        lambda: identify_outcomes(mixed, Variable(x), Variable(y)),
        lambda: causaleffect.ID({y}, {x}, arrows),
        seconds=0,
    )


def rows() -> Iterator[list[object]]:
    for size in (10, 30, 100, 300):
        found = [times(*case) for case in itertools.islice(identifiable(size), 25)]
        ours, y0, theirs = map(statistics.median, zip(*found, strict=True))
        yield [size, ours, y0, theirs, min(y0, theirs) / ours, min(min(t[1:]) / t[0] for t in found)]


if __name__ == "__main__":
    header = ["nodes", "Berkson", "y0", "causaleffect", "times faster", "in the worst case"]
    print_table("A confounded effect, median of 25 graphs, in ms", header, rows())
