"""Marginalising a finite model: each variable that goes is solved for, and put into its readers."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

import numpy as np

from berkson import limits
from berkson.core.factors import Factor, multiply
from berkson.scm.equations import Equation, Noise, blocks_of, lowest_terms, words
from berkson.scm.structure import Readers, substitute
from berkson.scm.tables import CALL
from berkson.scm.values import Value, unused

if TYPE_CHECKING:
    from berkson.scm.finite import FiniteModel

POOLED_ABOVE = 1024  # the cells of an equation that is too large to read anyway


def without(
    model: FiniteModel, noise: dict[str, Noise], names: list[str]
) -> tuple[dict[str, tuple[Value, ...]], dict[str, Noise], dict[str, Equation]]:
    """The parts of the model, under this noise, without `names` and the noise that only they used."""
    values, noise, equations = dict(model.values), dict(noise), dict(model.equations)
    readers, budget = Readers(model.readers), limits.Budget(limits.MODEL_WORK)

    def plug(reader: str, name: str, inner: Equation) -> Equation:
        equation = equations[reader].with_input(name, inner, budget).solved_for(reader)
        if equation.table.size <= POOLED_ABOVE:
            return equation
        own = [
            block
            for block in blocks_of(equation.names, noise)
            if all(readers[u].keys() <= {reader} for u in block.names)
        ]
        if len(own) < 2:
            return equation
        for u in [u for block in own for u in block.names]:
            del noise[u], values[u]
        pool = unused(f"U_{reader}_pooled", values)
        equation, noise[pool] = _pooled(equation, own, pool, budget)
        values[pool] = tuple(range(len(noise[pool].table)))
        readers.setdefault(pool, {})
        return equation

    substitute(equations, names, readers, plug)
    for v in names:
        del values[v]
    for block in blocks_of(list(readers), noise):
        if not any(readers[u] for u in block.names):
            for u in block.names:
                del noise[u], values[u]
    return values, noise, equations


def _pooled(equation: Equation, own: list[Noise], pool: str, budget: limits.Budget) -> tuple[Equation, Noise]:
    """One variable in place of noise that only this equation reads, with a value for each way it responds.

    No counterfactual changes, and the noise of a long hidden chain no longer multiplies.
    """
    parts = []
    for block in own:
        unread = tuple(axis for axis, u in enumerate(block.names) if u not in equation.names)
        budget.spend(block.table.size * words([block]))
        parts.append(
            Factor(tuple(u for u in block.names if u in equation.names), block.table.sum(axis=unread))
        )
    size = math.prod(part.table.size for part in parts)
    budget.spend(size * (CALL + words(parts)))
    limits.DIGITS.enforce(words(parts) * 19)
    joint = multiply(parts)
    rest = tuple(v for v in equation.names if v not in joint.names)
    table = equation.spread((*joint.names, *rest))
    weights: dict[bytes, int] = {}
    for response, weight in zip(
        map(bytes, np.ascontiguousarray(table).reshape(size, -1)), joint.table.flat, strict=True
    ):
        if weight:
            weights[response] = weights.get(response, 0) + weight
    responses = np.frombuffer(b"".join(weights), table.dtype).reshape(-1, *table.shape[len(joint.names) :])
    return Equation((pool, *rest), responses), lowest_terms(
        (pool,), np.array([*weights.values()], dtype=object)
    )
