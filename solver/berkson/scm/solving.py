"""Solving a finite model's equations, and checking that they have one solution."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from berkson import limits
from berkson.core.factors import Factor, Table, scope
from berkson.errors import InputError, listed
from berkson.scm.equations import Equation, Noise, blocks_of, possible
from berkson.scm.structure import ancestors, feedback_sets, in_stages
from berkson.scm.tables import OVERHEAD
from berkson.scm.values import Value, assignment_text, name_text

Values = Mapping[str, Sequence[Value]]


def check_simple(
    equations: Mapping[str, Equation], noise: Mapping[str, Noise], values: Values, budget: limits.Budget
) -> None:
    """Each set of equations must have one solution, at all values of the rest that have a chance."""
    for loop in feedback_sets(equations, budget):
        inputs, holds = _candidates(equations, values, loop, budget)
        faulty = np.asarray(holds.sum(axis=-1) != 1)
        for block in blocks_of(inputs, noise):
            budget.spend(block.table.size)
            faulty = faulty & possible(block, inputs).spread(inputs)
        if faulty.any():
            at = tuple(np.argwhere(faulty)[0])
            raise _not_simple(values, loop, dict(zip(inputs, at, strict=True)), np.flatnonzero(holds[at]))


def _not_simple(values: Values, loop: list[str], at: Mapping[str, int], solutions: Table) -> InputError:
    def spelt(states: Iterable[tuple[str, int]]) -> str:
        return assignment_text((v, values[v][state]) for v, state in states)

    shape = [len(values[v]) for v in loop]
    two = [spelt(zip(loop, map(int, np.unravel_index(s, shape)), strict=True)) for s in solutions[:2]]
    fault = f"more than one solution, ({two[0]}) and ({two[1]})" if two else "no solution"
    subject = f"the equation{'s' * (len(loop) > 1)} for {listed(map(name_text, loop))}"
    message = f"{subject} {'have' if len(loop) > 1 else 'has'} {fault}"
    return InputError(message + (f", when {spelt(at.items())}" if at else ""), "NOT_UNIQUELY_SOLVABLE")


def _candidates(
    equations: Mapping[str, Equation], values: Values, loop: list[str], budget: limits.Budget
) -> tuple[tuple[str, ...], Table]:
    """The loop's inputs, and a table with an axis for each and a last one over the loop's own states."""
    own = [Factor((v,), np.arange(len(values[v]))) for v in loop]
    states = scope([*own, *(equations[v] for v in loop)])
    budget.spend(len(loop) * (OVERHEAD + math.prod(states.values()) // 4))
    inputs = tuple(v for v in states if v not in loop)
    names = (*inputs, *loop)
    holds = np.ones([states[v] for v in names], dtype=bool)
    for v, state in zip(loop, own, strict=True):
        holds &= equations[v].spread(names) == state.spread(names)
    return inputs, holds.reshape(*holds.shape[: len(inputs)], -1)


def solve(
    equations: Mapping[str, Equation],
    values: Values,
    noise_states: Mapping[str, Table],
    wanted: Iterable[str],
    budget: limits.Budget,
) -> dict[str, Table]:
    """The states of `wanted` and its ancestors, for arrays of exogenous states that broadcast together."""
    states = dict(noise_states)
    for stage in in_stages(equations, [v for v in ancestors(equations, wanted) if v in equations]):
        inputs, tables = equations[stage[0]].names, [equations[stage[0]].table]
        if len(stage) > 1:
            inputs, holds = _candidates(equations, values, stage, budget)
            tables = list(np.unravel_index(holds.argmax(axis=-1), [len(values[v]) for v in stage]))
        for v, table in zip(stage, tables, strict=True):
            states[v] = table[tuple(states[u] for u in inputs)]
            budget.spend(states[v].size)
    return states
