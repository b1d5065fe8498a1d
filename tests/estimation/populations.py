"""Random models with exact tables, and the data sets that they give."""

import itertools

import numpy as np

from berkson import Graph


class Population:
    """A random model of a graph with no <-> edge, whose selection node is S."""

    def __init__(self, graph, seed, states=None):
        self.graph = Graph.parse(graph).with_selection(["S"]) if isinstance(graph, str) else graph
        self.names, random = list(self.graph.order), np.random.default_rng(seed)
        self.states = dict.fromkeys(self.names, 2) | (states or {})
        self.tables = {}
        for v in self.names:
            shape = [self.states[u] if u == v or u in self.graph.parents[v] else 1 for u in self.names]
            table = random.uniform(0.15, 1, shape)
            self.tables[v] = table / table.sum(axis=self.names.index(v), keepdims=True)

    def joint(self, names, do=(), selected=False):
        """The law of `names`, in which those in `do` are set, and so have no law of their own."""
        table = np.ones([self.states[v] for v in self.names])
        for v in set(self.names) - set(do):
            table = table * self.tables[v]
        if selected:
            table = np.moveaxis(
                np.moveaxis(table, self.names.index("S"), -1) * [0, 1], -1, self.names.index("S")
            )
        return np.einsum(table, range(table.ndim), [self.names.index(v) for v in names])

    def value(self, outcome, at, do=(), selected=False):
        names = [*(v for v in at if v != outcome), outcome]
        row = self.joint(names, do, selected)[tuple(int(at[v]) for v in names[:-1])]
        return row[int(at[outcome])] / row.sum()

    def table(self, names, selected=False, size=None, random=None):
        """Exact shares, or the counts of a random sample."""
        names = sorted(names)
        shares = self.joint(names, selected=selected).ravel()
        shares = shares / shares.sum()
        cells = zip(*itertools.product(*(range(self.states[v]) for v in names)), strict=True)
        weights = shares if size is None else random.multinomial(size, shares)
        return dict(zip(names, cells, strict=True)) | {"n": weights.tolist()}
