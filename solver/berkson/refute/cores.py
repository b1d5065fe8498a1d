"""Counterexamples for any problem: shrink it to a core, search the core, and lift the result.

Lifting is free, since a model that ignores an edge still fits the graph. The same few cores recur, so
each is solved under canonical names with a fixed seed, and remembered.
"""

from __future__ import annotations

import math
import random
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache

import numpy as np

from berkson import limits
from berkson.check import certify
from berkson.core.model import Candidate, Model
from berkson.core.problem import Problem, Query
from berkson.errors import EvidenceError
from berkson.graph.graph import Graph
from berkson.graph.projection import hidden_cause
from berkson.limits import Deadline
from berkson.prove.portfolio import derive
from berkson.refute.directions import Directions
from berkson.refute.shrinking import shrink
from berkson.refute.twins import twin
from berkson.refute.worlds import Space, World

SMALL = 7  # nodes, up to which the search over the rules takes milliseconds
_MOST_SLOPES = 100_000  # cells of the data, times entries of the tables


def by_cores(problem: Problem, deadline: Deadline, round_number: int) -> Candidate | None:
    """One round of search. Later rounds find other cores, and try more worlds with more states."""
    core = _core(problem, deadline, random.Random(round_number) if round_number else None)
    if len(core.graph.nodes) + len(core.graph.bidirected) > limits.SEARCH_VARIABLES.most:
        return None
    names = _canonical_names(core)
    canonical = _renamed(core, names)
    found = next(filter(None, (_solved(canonical, n) for n in dict.fromkeys((0, round_number)))), None)
    if not found:
        return None
    back = {new: old for old, new in names.items()}
    back |= {
        hidden_cause(canonical.graph, names[a], names[b]): hidden_cause(problem.graph, a, b)
        for a, b in core.graph.bidirected
    }
    at = dict.fromkeys(problem.query.given + problem.query.do, 0) | {
        back[v]: state for v, state in found.at.items()
    }
    return Candidate(_lifted(found.first, back), _lifted(found.second, back), at)


def _lifted(model: Model, back: dict[str, str]) -> Model:
    return tuple(
        m._replace(variable=back[m.variable], parents=tuple(back[p] for p in m.parents)) for m in model
    )


def _core(problem: Problem, deadline: Deadline, rng: random.Random | None) -> Problem:
    """Delete edges for as long as the provers still fail."""
    graph = problem.graph
    edges = [(a, "<->", b) for a, b in graph.bidirected] + [(a, "->", b) for a, b in graph.directed]
    if rng:
        rng.shuffle(edges)

    def part(kept: list[tuple[str, str, str]]) -> Problem:
        directed, bidirected = ([(a, b) for a, kind, b in kept if kind == wanted] for wanted in ("->", "<->"))
        touched = {v for a, _, b in kept for v in (a, b)}
        # What is given or set and has no edge plays no part.
        query = replace(
            problem.query,
            **{
                role: tuple(v for v in getattr(problem.query, role) if v in touched)
                for role in ("do", "given")
            },
        )
        nodes, latent = [*query.variables, *graph.selection], touched.intersection(graph.latent)
        smaller = Graph(directed, bidirected, nodes=nodes, selection=graph.selection, latent=sorted(latent))
        return replace(problem, query=query).on(smaller).relevant()

    def fails(kept: list[tuple[str, str, str]]) -> bool:
        smaller = part(kept)
        if derive(smaller, deadline, tidy=False):
            return False
        return len(smaller.graph.nodes) > SMALL or not derive(smaller, deadline, searching=True)

    return part(shrink(edges, fails))


def _canonical_names(core: Problem) -> dict[str, str]:
    """Names by role and neighbourhood, which two cores of one shape nearly always share."""
    graph, query = core.graph, core.query
    roles = [
        query.outcome,
        query.do,
        query.given,
        query.selected,
        graph.selection,
        core.biased,
        *core.external,
    ]
    colours = {v: sum(1 << i for i, role in enumerate(roles) if v in role) for v in graph.nodes}
    for _ in range(3):
        near = (graph.parents, graph.children, graph.siblings)
        views = {
            v: (colours[v], *(tuple(sorted(colours[u] for u in n.get(v, ()))) for n in near))
            for v in graph.nodes
        }
        colours = {v: sorted(views.values()).index(view) for v, view in views.items()}
    return {v: f"V{i:02}" for i, v in enumerate(sorted(graph.nodes, key=colours.__getitem__))}


def _renamed(core: Problem, names: dict[str, str]) -> Problem:
    def new(old: tuple[str, ...] | frozenset[str]) -> tuple[str, ...]:
        return tuple(sorted(names[v] for v in old))

    graph, query = core.graph, core.query
    directed = sorted((names[a], names[b]) for a, b in graph.directed)
    bidirected = sorted((min(new(pair)), max(new(pair))) for pair in graph.bidirected)
    return Problem(
        Graph(
            directed,
            bidirected,
            nodes=new(graph.nodes),
            selection=new(graph.selection),
            latent=new(graph.latent),
        ),
        Query(new(query.outcome), new(query.do), new(query.given), new(query.selected), query.kind),
        frozenset(new(core.biased)),
        tuple(frozenset(new(measured)) for measured in core.external),
    )


@lru_cache(maxsize=4096)
def _solved(core: Problem, round_number: int) -> Candidate | None:
    rng = random.Random(round_number)
    for space, world in _first_worlds(core, round_number, rng):
        if found := twin(space, world, rng):
            try:
                certify(core, *found)
            except EvidenceError:
                continue
            return found
    return None


def _first_worlds(core: Problem, round_number: int, rng: random.Random) -> Iterator[tuple[Space, World]]:
    """Noisy parity, in which every edge matters and much cancels; then less regular worlds; then roomier."""
    binary = Space(core)
    for irregular in (0, 1, 0.3, 0.6) if not round_number else (rng.random(),):
        yield binary, _world(binary, irregular, rng)
    if round_number:
        for _ in range(4):
            if roomy := _roomy(binary, rng):
                yield roomy, _world(roomy, 1, rng)
                break
        space = Space(core, _some_states(binary, rng))
        yield space, _world(space, rng.random(), rng)


def _roomy(binary: Space, rng: random.Random) -> Space | None:
    """Numbers of states with which a typical world has twins, and none to spare."""

    def enough(states: dict[str, int]) -> bool:
        space = Space(binary.problem, states)
        directions = Directions(space, _world(space, 1, rng))
        return bool(directions.best(directions.columns(space.parents)))

    states = _some_states(binary, rng)
    if not enough(states):
        return None
    for v in states:
        while states[v] > 2 and enough(states | {v: states[v] - 1}):
            states[v] -= 1
    return Space(binary.problem, states)


def _some_states(binary: Space, rng: random.Random) -> dict[str, int]:
    """More states for some variables, as far as the tables stay small."""
    free = [v for v in binary.parents if v not in binary.problem.selection]
    size, share, states = rng.choice((3, 3, 4, 5)), rng.choice((0.3, 0.6, 1)), dict[str, int]()
    for v in rng.sample(free, len(free)):
        if rng.random() < share:
            space = Space(binary.problem, states | {v: size})
            entries = sum(math.prod(space.shape(u)) for u in space.parents)
            if entries * math.prod(space.states[u] for u in binary.problem.graph.observed) <= _MOST_SLOPES:
                states[v] = size
    return states


def _world(space: Space, irregular: float, rng: random.Random) -> World:
    return {v: _table(space.shape(v), rng.random() < irregular, rng) for v in space.parents}


def _table(shape: tuple[int, ...], irregular: bool, rng: random.Random) -> np.typing.NDArray[np.object_]:
    """Whole numbers, with the same total in each row."""
    states, table = shape[-1], np.ones(shape, dtype=object)
    total = 10 if states < 4 else 20
    for row in np.ndindex(*shape[:-1]):
        if irregular:
            cuts = [0, *sorted(rng.sample(range(1, total), states - 1)), total]
            table[row] = np.diff(cuts).tolist()
        elif row:
            table[(*row, sum(row) % states)] = total - states + 1
    return table
