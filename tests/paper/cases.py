"""Random problems, and the definitions against which the listings and the paper's results are tested.

Nothing here calls Berkson's own separation: networkx decides it, and numpy evaluates formulas.
"""

import random
from itertools import chain, combinations

import networkx as nx
import numpy as np

from berkson import Graph, Problem, Query
from berkson.core.formula import Probability, Product, Sum

FIGURE_2 = "W1->S W2->S W1->T1 Z1->T1 T1->X Z1->Z3 Z3->Z2 Z2->W2 Z3->X Z3->Y W2->Y X->W3 W3->Y S [selected]"


def subsets(names):
    names = sorted(names)
    return map(frozenset, chain.from_iterable(combinations(names, k) for k in range(len(names) + 1)))


def minimal(sets):
    sets = set(sets)
    return {s for s in sets if not any(other < s for other in sets)}


def random_graph(rng, size, hidden=2, density=0.35):
    names = [f"V{i}" for i in range(size)]
    directed = [pair for pair in combinations(names, 2) if rng.random() < density]
    directed += [(v, "S") for v in rng.sample(names, rng.randint(1, 2))]
    bidirected = [rng.sample([*names, "S"], 2) for _ in range(rng.randint(0, hidden))]
    return Graph(directed, bidirected, nodes=names, selection=["S"])


def random_problems(count, seed, *, effect=False, sizes=(4, 6), data_sets=(1,), hidden=2):
    rng = random.Random(seed)
    for _ in range(count):
        graph = random_graph(rng, rng.randint(*sizes), hidden)
        names = sorted(graph.observed)
        *xs, y = graph.sorted(rng.sample(names, rng.choice([2, 2, 2, 3])))
        query = Query((y,), do=tuple(xs)) if effect else Query((y,), given=tuple(xs))
        biased = [v for v in names if rng.random() < 0.92]
        external = [[v for v in names if rng.random() < 0.65] for _ in range(rng.choice(data_sets))]
        yield Problem.of(graph, query, biased, external)


def dag(graph):
    result = nx.DiGraph(graph.directed)
    result.add_nodes_from(graph.nodes)
    result.add_edges_from((pair, v) for pair in graph.bidirected for v in pair)
    return result


def separated(graph, these, those, given):
    return not (these and those) or nx.is_d_separator(dag(graph), set(these), set(those), set(given))


class World:
    """A random binary model. Every table has one axis for each node, so that products broadcast."""

    def __init__(self, graph, seed=0):
        rng, network = np.random.default_rng(seed), dag(graph)
        self.graph, self.axis = graph, {v: i for i, v in enumerate(network)}
        self.tables = {}
        for v in network:
            table = rng.uniform(0.05, 1, self._shape({v, *network.predecessors(v)}))
            self.tables[v] = table / table.sum(self.axis[v], keepdims=True)

    def _shape(self, names):
        return [2 if v in names else 1 for v in self.axis]

    def total(self, table, over):
        table = table * np.ones(self._shape(over))
        return table.sum(tuple(self.axis[v] for v in over), keepdims=True)

    def law(self, outcome, given=(), do=(), selected=False):
        joint = np.ones(self._shape(()))
        for v, table in self.tables.items():
            joint = joint if v in do else joint * table
        for s in self.graph.selection if selected else ():
            joint = joint * np.arange(2).reshape(self._shape({s}))
        joint = self.total(joint, self.axis.keys() - {*outcome, *given, *do})
        return joint / self.total(joint, outcome)

    def value(self, formula):
        values = []
        for node in formula.nodes:
            if isinstance(node, Probability):
                values.append(self.law(node.variables, node.given, selected=node.selected))
            elif isinstance(node, Sum):
                values.append(self.total(values[node.of], node.over))
            elif isinstance(node, Product):
                values.append(np.prod(np.broadcast_arrays(1.0, *(values[i] for i in node.of)), axis=0))
            else:
                values.append(values[node.numerator] / values[node.denominator])
        return values[-1]

    def truth(self, query):
        return self.law(query.outcome, query.given, query.do, bool(query.selected))

    def adjusted(self, query, covariates, external):
        """The generalised adjustment formula, as it is written."""
        strata = self.law(query.outcome, {*query.do, *covariates}, selected=True)
        weights = self.law(covariates - external, external, selected=True) * self.law(external)
        return self.total(strata * weights, covariates)


def same(a, b):
    return np.allclose(a, b, rtol=0, atol=1e-11)


def is_right(answer):
    world = World(answer.problem.graph)
    return same(world.value(answer.formula), world.truth(answer.problem.query))
