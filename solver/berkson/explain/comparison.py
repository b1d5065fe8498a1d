"""The numbers behind pictures and tables of two worlds, whatever they are then set in."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator, Mapping
from fractions import Fraction
from typing import NamedTuple

from berkson.check.models import distribution
from berkson.check.tables import states_of
from berkson.core.model import Counterexample, Mechanism
from berkson.core.problem import Problem
from berkson.core.term import Names, quoted, spell
from berkson.errors import LimitError
from berkson.explain.worlds import coin

_MOST_BARS = 8
_MOST_MECHANISMS = 500  # past this, working out a picture takes longer than the answer did

Law = dict[tuple[int, ...], Fraction]


class Picture(NamedTuple):
    """A few variables: their law in each world's population, and in its data."""

    names: list[str]
    populations: tuple[Law, Law]
    samples: tuple[Law, Law]  # which differ only if some of the variables are not measured
    selected: tuple[Fraction, Fraction]  # the share of each population that the data come from

    @property
    def data(self) -> Law:
        return self.samples[0]


def picture(problem: Problem, pair: Counterexample, measured: Names, *, in_sample: bool) -> Picture | None:
    """None if there is nothing to show, or the models are too large."""
    states = states_of(pair.first) | states_of(pair.second)
    selection = problem.graph.selection if in_sample else ()
    causes = [p for m in pair.first + pair.second if m.variable in selection for p in m.parents]
    query = problem.query
    names: list[str] = []
    conditions = query.do + query.given  # of which all but the first may well be idle coins
    for v in dict.fromkeys((*query.outcome, *conditions[:1], *causes, *states, *conditions)):
        if v in measured and math.prod(states.get(u, 2) for u in (*names, v)) <= _MOST_BARS:
            names.append(v)
    if not names or max(len(pair.first), len(pair.second), 50 * len(selection)) > _MOST_MECHANISMS:
        return None
    names.sort(key=lambda v: (v in query.outcome, problem.graph.rank.get(v, -1)))
    ones = dict.fromkeys(selection, 1)
    try:
        first, second = (distribution(model, names) for model in (pair.first, pair.second))
        one, other = (
            distribution(model, selection)[tuple(ones.values())] for model in (pair.first, pair.second)
        )
        ours, theirs = (distribution(model, names, ones) for model in (pair.first, pair.second))
        return Picture(names, (first, second), (ours, theirs), (one, other))
    except LimitError:
        return None


def telling_picture(problem: Problem, pair: Counterexample, sample: Picture) -> Picture | None:
    """One in which the populations differ: that of the sample, or else with what it does not measure."""
    if sample.populations[0] != sample.populations[1]:
        return sample
    ours, theirs = states_of(pair.first), states_of(pair.second)
    comparable = frozenset(v for v in ours | theirs if ours.get(v, 2) == theirs.get(v, 2))
    whole = picture(problem, pair, comparable - problem.selection, in_sample=True)
    return whole if whole and whole.populations[0] != whole.populations[1] else None


class Tables(NamedTuple):
    """One variable's table in each world, as entries such as ("P(S=1 | Y=0)", 1/10)."""

    variable: str
    differ: bool
    first: list[tuple[str, Fraction]]
    second: list[tuple[str, Fraction]]


def tables(problem: Problem, pair: Counterexample, most_rows: int) -> tuple[list[Tables], list[str]]:
    """The tables that fit, causes first, and the variables left out. Those that differ have first claim."""
    models = [{m.variable: m for m in model} for model in (pair.first, pair.second)]
    both = {v: [model.get(v, coin(v)) for model in models] for v in models[0] | models[1]}
    states = states_of(pair.first), states_of(pair.second)
    shown, left_out = [], []
    for v in sorted(both, key=lambda v: both[v][0] == both[v][1]):
        first, second = both[v]
        rows = max(len(m.probabilities) // (2 if m.states == 2 else 1) for m in both[v])
        if rows > most_rows:
            left_out.append(v)
        else:
            most_rows -= rows
            shown.append(
                Tables(v, first != second, [*entries(first, states[0])], [*entries(second, states[1])])
            )
    return sorted(shown, key=lambda both: problem.graph.rank.get(both.variable, -1)), left_out


def entries(mechanism: Mechanism, states: Mapping[str, int]) -> Iterator[tuple[str, Fraction]]:
    """A binary variable's entry for 0 follows from its entry for 1."""
    names = (*mechanism.parents, mechanism.variable)
    cells = itertools.product(*(range(states.get(v, 2)) for v in names))
    for cell, probability in zip(cells, mechanism.probabilities, strict=True):
        if cell[-1] or mechanism.states > 2:
            *given, own = (f"{quoted(v)}={state}" for v, state in zip(names, cell, strict=True))
            yield spell("P", [own], [], given), probability
