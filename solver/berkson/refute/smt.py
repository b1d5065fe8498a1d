"""How Berkson calls Z3."""

from __future__ import annotations

from fractions import Fraction
from typing import Any

_STEPS = 100_000  # of Z3's own count for one unit of effort, which is some tens of milliseconds


def solver(logic: str, effort: float = 0) -> Any:
    """A solver in a context of its own, since the shared one crashes under threads.

    `effort` bounds Z3's steps and not its time, so that an answer does not depend on the machine's load.
    It may still run late, which is why open-ended searches belong in a worker.
    """
    import z3

    search = z3.SolverFor(logic, ctx=z3.Context())
    search.set(rlimit=int(effort * _STEPS), ctrl_c=False)
    return search


def rational(model: Any, unknown: Any, approximate: bool = False) -> Fraction | None:
    """An unknown's value, or None if it is irrational and may not be approximated."""
    import z3

    value = model.eval(unknown, model_completion=True)
    if z3.is_algebraic_value(value):
        if not approximate:
            return None
        value = value.approx(15)
    return Fraction(value.as_string())
