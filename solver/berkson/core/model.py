"""Concrete models with exact probabilities, and the pairs of them that prove a "no"."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple


class Mechanism(NamedTuple):
    """P(variable | parents), row-major over the parents in order, with the variable's own state last.

    A variable that is not in the graph is the hidden cause behind one `<->` edge.
    """

    variable: str
    parents: tuple[str, ...]
    probabilities: tuple[Fraction, ...]
    states: int = 2


Model = tuple[Mechanism, ...]
"""A variable with no mechanism is a fair coin, so a model's size need not follow the graph's."""


@dataclass(frozen=True)
class Counterexample:
    """Two models that give the same data, and different values to the query at the cell `at`."""

    first: Model
    second: Model
    at: Mapping[str, int]
    first_value: Fraction
    second_value: Fraction

    @property
    def gap(self) -> Fraction:
        return abs(self.first_value - self.second_value)
