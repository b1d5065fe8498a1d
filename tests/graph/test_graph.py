import itertools
import random

import networkx as nx
import pytest

from berkson import Graph, InputError, LimitError
from berkson.graph.projection import project
from berkson.graph.separators import minimal_separator
from definitions import as_dag, random_graph


def three_sets(rng, names):
    parts = [set(), set(), set(), set()]
    for i, v in enumerate(rng.sample(names, len(names))):
        parts[i if i < 2 else rng.choice((0, 1, 2, 2, 2, 3, 3, 3))].add(v)
    return parts


@pytest.mark.parametrize("seed", range(20))
def test_separation_is_networkx_s(seed):
    rng = random.Random(seed)
    graph = random_graph(rng, 7)
    for _ in range(50):
        a, b, given, _ = three_sets(rng, graph.nodes)
        assert graph.separated(a, b, given) == nx.is_d_separator(as_dag(graph), a, b, given)


@pytest.mark.parametrize("seed", range(20))
def test_projection_keeps_separation(seed):
    rng = random.Random(seed)
    graph = random_graph(rng, 8)
    smaller = project(graph, set(rng.sample(graph.nodes, 5)))
    for _ in range(30):
        a, b, given, _ = three_sets(rng, smaller.nodes)
        assert smaller.separated(a, b, given) == graph.separated(a, b, given)


@pytest.mark.parametrize("seed", range(200))
def test_a_minimal_separator_is_found_whenever_one_exists(seed):
    rng = random.Random(seed)
    graph = random_graph(rng, 7)
    y, x, held, *among = rng.sample(graph.nodes, 7)
    subsets = (set(c) for size in range(5) for c in itertools.combinations(among, size))
    valid = [c for c in subsets if nx.is_d_separator(as_dag(graph), {y}, {x}, c | {held})]
    found = minimal_separator(graph, {y}, {x}, {held}, set(among))
    assert found in [c for c in valid if not any(other < c for other in valid)] if valid else found is None


def test_a_ladder_of_exponentially_many_paths_is_decided():
    rungs = [(f"L{i}", f"R{i}") for i in range(2000)]
    edges = [(a, b) for top, low in itertools.pairwise(rungs) for a in top for b in low]
    graph = Graph([*edges, ("X", "L0"), ("X", "R0"), ("X", "Y")])
    assert graph.separated("L1999", "Y", given="X")
    assert not graph.separated("L1999", "Y")


def test_a_collider_opened_through_a_bidirected_edge():
    assert not Graph([("A", "C")], [("C", "B")]).separated("A", "B", given="C")


def test_a_bare_string_is_one_name():
    graph = Graph([("age", "in sample")], selection="in sample")
    assert graph.selection == ("in sample",)


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: Graph([("A", "B"), ("B", "C"), ("C", "A"), ("C", "D")]), "cycle: A -> B -> C -> A"),
        (lambda: Graph([("A", "A")]), "cycle: A -> A"),
        (lambda: Graph([("age", "S")], selection=["s"]), "did you mean S"),
        (lambda: Graph([("income", "S")]).separated(["incme"], ["S"]), "did you mean income"),
        (lambda: Graph([("A", "B")]).separated(["A"], ["B"], ["A"]), "overlap in A"),
        (lambda: Graph([("A", "B", "C")]), "pair of names"),
        (lambda: Graph(("AB", "CD")), "pair of names"),
        (lambda: Graph([(1, 2)]), "must be text"),
        (lambda: Graph([("", "A")]), "must not be empty"),
        (lambda: Graph(bidirected=[("A", "A")]), "to itself"),
    ],
)
def test_bad_graphs_are_named(build, message):
    with pytest.raises(InputError, match=message):
        build()


def test_too_many_nodes_are_refused():
    with pytest.raises(LimitError, match="nodes"):
        Graph(nodes=map(str, range(250_001)))
