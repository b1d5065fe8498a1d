"""Marginalising, conditioning and sigma-separation, against their definitions."""

import random
from itertools import combinations, permutations

import networkx as nx
import pytest

from berkson import Graph
from berkson.scm import condition_graph, marginalise_graph
from scm.definitions import subsets

seeds = pytest.mark.parametrize("seed", range(60))


def random_graph(seed):
    rng, nodes = random.Random(seed), list("ABCDEF")
    pairs = permutations(nodes, 2) if seed % 2 else combinations(nodes, 2)
    return Graph(
        [pair for pair in pairs if rng.random() < 0.25],
        [pair for pair in combinations(nodes, 2) if rng.random() < 0.12],
        nodes=nodes,
        selection=rng.sample(nodes, rng.choice((1, 1, 2))),
        cyclic=True,
    )


def edges(graph):
    return set(graph.directed), set(graph.bidirected)


def without(directed, bidirected, nodes):
    """Marginalise one node at a time."""
    for h in nodes:
        children = [b for a, b in directed if a == h != b]
        parents = [a for a, b in directed if b == h != a]
        sources = children + [a if b == h else b for a, b in bidirected if h in (a, b)]
        directed = {e for e in directed if h not in e} | {(p, c) for p in parents for c in children if p != c}
        bidirected = {e for e in bidirected if h not in e}
        bidirected |= {tuple(sorted((s, c))) for s in sources for c in children if s != c}
    return directed, bidirected


def sigma_connected(graph, a, b, given):
    """Some walk has each collider given, and no given non-collider that points out of its own loop."""
    digraph = nx.DiGraph(graph.directed)
    digraph.add_nodes_from(graph.nodes)
    loop = {v: part for part in nx.strongly_connected_components(digraph) for v in part}
    steps = [(u, v, False, True) for u, v in graph.directed] + [
        (u, v, True, True) for u, v in graph.bidirected
    ]
    steps += [(v, u, at_v, at_u) for u, v, at_u, at_v in steps]
    reached = [step for step in steps if step[0] == a]
    for before, v, _, into in reached:
        for step in (step for step in steps if step[0] == v and step not in reached):
            pointed_at = [u for u, head in ((before, into), (step[1], step[2])) if not head]
            if (v not in given or loop[v].issuperset(pointed_at)) if pointed_at else v in given:
                reached.append(step)
    return any(step[1] == b for step in reached)


def questions(nodes):
    for a, b in combinations(nodes, 2):
        yield from (
            (a, b, given) for given in subsets([v for v in nodes if v not in (a, b)]) if len(given) < 3
        )


@seeds
def test_marginalising(seed):
    graph = random_graph(seed)
    hidden = random.Random(seed).sample(graph.nodes, 2)
    small = marginalise_graph(graph, hidden)
    assert edges(small) == without(*edges(graph), hidden)
    for a, b, given in questions(small.nodes):
        assert small.separated(a, b, given) != sigma_connected(graph, a, b, given)


@seeds
def test_conditioning(seed):
    graph = random_graph(seed)
    above = graph.ancestors(graph.selection)
    touched = above.union(*(edge for edge in graph.bidirected if above.intersection(edge)))
    small, marked = condition_graph(graph)
    joined = {*graph.bidirected, *combinations(sorted(touched), 2)}
    assert edges(small) == without(set(graph.directed), joined, graph.selection)
    assert set(marked) == above.difference(graph.selection)
    for a, b, given in questions(small.nodes):
        assert not (small.separated(a, b, given) and sigma_connected(graph, a, b, given + graph.selection))


@pytest.mark.parametrize("seed", range(1, 30, 2))
def test_sigma_separation(seed):
    graph = random_graph(seed)
    for a, b, given in questions(graph.nodes):
        assert graph.separated(a, b, given) != sigma_connected(graph, a, b, given)


def test_the_car_mechanics_graph():
    graph = Graph.parse("{B0 E0} -> S0; B0 -> B1 -> S1; E0 -> E1 -> S1; S0 [selected]; S1 [outcome]")
    small, marked = condition_graph(graph)
    assert marked == ("B0", "E0")
    assert marginalise_graph(small, marked) == Graph.parse("B1 -> S1 <- E1; B1 <-> E1; S1 [outcome]")
