"""Graphs and questions of many shapes, as plain edge lists that every peer can take."""

from __future__ import annotations

import random
from itertools import pairwise
from typing import NamedTuple

import networkx as nx

Edge = tuple[str, str]


class Case(NamedTuple):
    """P(outcome | given) on a graph whose selection node is S."""

    edges: list[Edge]
    outcome: str
    given: list[str]

    @property
    def text(self) -> str:
        return "dag {\nS [selected]\n" + "".join(f"{a} -> {b}\n" for a, b in self.edges) + "}"

    @property
    def query(self) -> str:
        return f"P({self.outcome} | {', '.join(self.given)})" if self.given else f"P({self.outcome})"

    def by_networkx(self) -> bool:
        """Theorem 1's test, from the edge list."""
        return nx.is_d_separator(nx.DiGraph(self.edges), {self.outcome}, {"S"}, set(self.given))


def random_edges(size: int, rng: random.Random, degree: int = 4) -> list[Edge]:
    """A uniformly random DAG of this mean degree, in which every arrow points to a higher number."""
    pairs: dict[tuple[int, int], None] = {}
    while len(pairs) < min(size * degree // 2, size * (size - 1) // 2):
        a, b = sorted(rng.sample(range(size), 2))
        pairs[a, b] = None
    return [(f"V{a}", f"V{b}") for a, b in pairs]


def random_case(size: int, seed: int, degree: int = 4, given: int = 2) -> Case:
    """Selection depends on three variables."""
    rng = random.Random(seed)
    edges = random_edges(size - 1, rng, degree)
    names = sorted({v for edge in edges for v in edge})
    outcome, *held = rng.sample(names, 1 + given)
    return Case([*edges, *((v, "S") for v in rng.sample(names, 3))], outcome, held)


def biased_case(size: int, seed: int) -> Case:
    """The same, with an outcome drawn from those to which a trek joins selection."""
    case = random_case(size, seed)
    dag = nx.DiGraph(case.edges)
    dag.remove_nodes_from(case.given)
    joined = {u for v in nx.ancestors(dag, "S") for u in (v, *nx.descendants(dag, v))} - {"S"}
    return case._replace(outcome=random.Random(seed).choice(sorted(joined)))


def zigzag(size: int) -> Case:
    """One open path through the whole graph: colliders with given children, then a chain."""
    count = size // 4
    edges = [(f"F{i + k}", f"C{i}") for i in range(count) for k in (0, 1)]
    edges += [(f"C{i}", f"D{i}") for i in range(count)]
    edges += pairwise([f"F{count}", *(f"A{i}" for i in range(count - 1)), "S"])
    return Case(edges, "F0", [f"D{i}" for i in range(count)])


def chain(size: int) -> Case:
    return Case(list(pairwise(["X", "Y", *(f"A{i}" for i in range(size - 3)), "S"])), "Y", ["X"])


def ladder(size: int) -> Case:
    """Exponentially many paths, all blocked."""
    rungs = [("X",), *((f"L{i}", f"R{i}") for i in range(size // 2)), ("S",)]
    return Case([("X", "Y"), *((a, b) for top, low in pairwise(rungs) for a in top for b in low)], "Y", ["X"])


def star(size: int) -> Case:
    """Every other variable causes both the outcome and selection, and all but one are given."""
    names = [f"C{i}" for i in range(size - 2)]
    return Case([(c, end) for c in names for end in ("Y", "S")], "Y", names[1:])
