"""Given one world, Z3 finds a second that gives the same data and another answer."""

from __future__ import annotations

import random
from collections.abc import Collection, Iterator, Mapping
from fractions import Fraction
from typing import Any

import numpy as np

from berkson.core.model import Candidate
from berkson.refute.directions import Directions
from berkson.refute.polynomials import Polynomial, smt_text
from berkson.refute.shrinking import shrink
from berkson.refute.smt import rational, solver
from berkson.refute.worlds import Space, World

GAPS = (Fraction(1, 10), Fraction(1, 100), Fraction(0))  # a twin that differs visibly is worth a few tries


def twin(space: Space, world: World, rng: random.Random) -> Candidate | None:
    """A twin that differs in as few tables as it can. The world's entries are positive whole numbers."""
    directions = Directions(space, world)
    if not directions.best(directions.columns(world)):
        return None
    tried = []
    for order in _orders(space, rng):
        tables = set(shrink(order, lambda part: bool(directions.best(directions.columns(part)))))
        if tables not in tried:
            tried.append(tables)
            if found := _near(space, world, directions, tables, rng):
                return found
    return None


def _orders(space: Space, rng: random.Random) -> Iterator[list[str]]:
    """Orders in which to fix tables. The fewer of them multiply each other, the easier for Z3."""
    causes = space.problem.graph.causes_of_selection
    yield sorted(space.parents, key=lambda v: (v in space.problem.graph.parents, v in causes))
    yield list(reversed(space.parents))
    yield rng.sample(list(space.parents), len(space.parents))


def _near(
    space: Space, world: World, directions: Directions, tables: set[str], rng: random.Random
) -> Candidate | None:
    columns = directions.columns(tables)
    best = directions.best(columns)
    if not best:
        return None
    cell, direction = best
    system = System(space, world, tables, cell)
    for gap in GAPS if len(tables) < 3 else GAPS[:0]:
        if found := system.solve(gap):
            return found
    # Pin all that the data leave free. What remains has isolated solutions, often rational ones.
    start = [Fraction(world[v][index], world[v][index[:-1]].sum()) for v, index in system.entries]
    for _ in range(3):
        rank = {v: rng.random() for v in sorted(tables)}
        pinned = directions.pinnable(
            columns, sorted(range(len(columns)), key=lambda i: rank[system.entries[i][0]])
        )
        for stride in (20, -20, 4, -4, 1):
            steps = np.rint(stride * direction / np.abs(direction[pinned]).max())
            pins = {i: start[i] + Fraction(int(steps[i]), 100) for i in pinned}
            if all(0 < p < 1 for p in pins.values()) and (found := system.solve(Fraction(0), pins)):
                return found
            if system.irrational:
                break
    return None


class System:
    """The equations for a twin that differs from a world in some tables, at one cell of the query."""

    def __init__(self, space: Space, world: World, tables: Collection[str], cell: int) -> None:
        self.space, self.world, self.irrational = space, world, False
        self.entries: list[tuple[str, tuple[int, ...]]] = []
        unknown, self._facts = dict(world), []
        for v in (v for v in world if v in tables):
            table = unknown[v] = world[v].copy()
            for row in np.ndindex(*table.shape[:-1]):
                for state in range(table.shape[-1] - 1):
                    table[(*row, state)] = Polynomial({(len(self.entries),): 1})
                    self.entries.append((v, (*row, state)))
                table[(*row, -1)] = 1 - table[row][:-1].sum()
            self._facts += [f"(> {smt_text(entry)} 0)" for entry in table.flat]
        for (ours,), (theirs,) in zip(space.data(world), space.data(unknown, last=tables), strict=True):
            # Neighbouring cells share the most factors, so their equations repeat the most.
            for i in range(1, len(ours)):
                j = i & i - 1
                self._facts.append(f"(= {smt_text(theirs[i] * ours[j] - theirs[j] * ours[i])} 0)")
        top, bottom = space.query(world)
        self._value = Fraction(top.flat[cell], bottom.flat[cell])
        self._at = dict(zip(space.cell_names, map(int, np.unravel_index(cell, top.shape)[1:]), strict=True))
        self._top, self._bottom = (table.flat[cell] for table in space.query(unknown, last=tables))

    def solve(
        self, gap: Fraction, pins: Mapping[int, Fraction] | None = None, effort: float = 1
    ) -> Candidate | None:
        """A twin with more than this gap, in which the entries in `pins` have those values."""
        import z3

        facts = [
            *self._facts,
            f"(or (> {self._beyond(self._value + gap)} 0) (< {self._beyond(self._value - gap)} 0))",
        ]
        facts += [f"(= x{i} (/ {p.numerator} {p.denominator}))" for i, p in (pins or {}).items()]
        search = solver("QF_NRA", effort)
        declared = "".join(f"(declare-const x{i} Real)" for i in range(len(self.entries)))
        search.from_string(declared + "".join(f"(assert {fact})" for fact in dict.fromkeys(facts)))
        self.irrational = False
        if search.check() != z3.sat:
            return None
        model = search.model()
        values = [rational(model, z3.Real(f"x{i}", search.ctx)) for i in range(len(self.entries))]
        self.irrational = None in values
        return None if self.irrational else self._candidate(values)

    def _beyond(self, value: Fraction) -> str:
        return smt_text(self._top * value.denominator - self._bottom * value.numerator)

    def _candidate(self, values: list[Any]) -> Candidate:
        second = {v: table.copy() for v, table in self.world.items()}
        for (v, index), value in zip(self.entries, values, strict=True):
            second[v][index] = value
            second[v][(*index[:-1], -1)] = 1 - second[v][index[:-1]][:-1].sum()
        return Candidate(self.space.model(self.world), self.space.model(second), self._at)
