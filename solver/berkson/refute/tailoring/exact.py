"""Z3 finds the entries that are still open, exactly, under all the conditions."""

from __future__ import annotations

import math
from collections.abc import Mapping
from fractions import Fraction

import numpy as np

from berkson.core.factors import Table
from berkson.core.model import Candidate
from berkson.refute.polynomials import Polynomial, smt_text
from berkson.refute.smt import rational, solver
from berkson.refute.tailoring.system import Pair, System

_NEAR = 10**6  # the guide's values are good to well within one part in this many


def completed(system: System, fixed: Mapping[int, Fraction], near: Table | None = None) -> Candidate | None:
    """A solution in which the unknowns in `fixed` have those values, and the rest are close to `near`."""
    import z3

    open_ = [i for i in range(len(system.unknowns)) if i not in fixed]
    worlds, facts = _polynomials(system, fixed), []
    for ours, theirs in system.equations(worlds):
        facts += [f"(= {smt_text(difference)} 0)" for difference in (ours - theirs).flat]
    for top, bottom, bound in system.inequalities(worlds):
        facts += [f"(>= {smt_text(p)} 0)" for p in (top * bound.denominator - bottom * bound.numerator).flat]
    declarations = [f"(declare-const x{i} Real)" for i in open_]
    for i in open_:
        facts.append(f"(>= x{i} (/ {system.floor.numerator} {system.floor.denominator}))")
        if grid := system.grids.get(system.unknowns[i].variable):
            declarations.append(f"(declare-const n{i} Int)")
            facts.append(f"(and (= (* {grid} x{i}) (to_real n{i})) (< 0 n{i} {grid}))")
    search = solver("QF_NIRA" if system.grids else "QF_NRA", effort=2)
    search.from_string("".join(declarations) + "".join(f"(assert {fact})" for fact in dict.fromkeys(facts)))
    unknowns = {i: z3.Real(f"x{i}", search.ctx) for i in open_}
    # Told a simple fraction that the guide's value is next to, Z3 has much less to search.
    hints = {} if near is None else {i: Fraction(near[i]).limit_denominator(_NEAR // 10) for i in open_}
    guesses = [unknowns[i] == z3.RealVal(str(hint), search.ctx) for i, hint in hints.items()]
    plain = search.translate(search.ctx)
    search.add(*guesses)
    for attempt in (search, plain)[: 1 + bool(guesses)]:
        attempt.set(rlimit=200_000, ctrl_c=False)
        if attempt.check() == z3.sat:
            values = [
                fixed[i] if i in fixed else rational(attempt.model(), unknowns[i])
                for i in range(len(system.unknowns))
            ]
            exact = [value for value in values if value is not None]
            return system.candidate(exact) if len(exact) == len(values) else None
    return None


def _polynomials(system: System, fixed: Mapping[int, Fraction]) -> Pair:
    """Each table times its common denominator, so that all coefficients are whole."""
    first, second = worlds = [{v: table.copy() for v, table in start.items()} for start in system.start]
    for i, value in fixed.items():
        world, v, index, rest = system.unknowns[i]
        worlds[world][v][index] += value
        worlds[world][v][rest] -= value
    scales = {}
    for world, tables in enumerate(worlds):
        for v, table in tables.items():
            scale = scales[world, v] = math.lcm(*(p.denominator for p in table.flat))
            tables[v] = np.array([int(p * scale) for p in table.flat], dtype=object).reshape(1, *table.shape)
    for i, (world, v, index, rest) in enumerate(system.unknowns):
        if i not in fixed:
            worlds[world][v][0][index] += Polynomial({(i,): scales[world, v]})
            worlds[world][v][0][rest] -= Polynomial({(i,): scales[world, v]})
    return first, second
