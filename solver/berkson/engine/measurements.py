"""The minimal sets of variables whose joint law, measured without bias, would let us derive the query."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import suppress

from berkson import limits
from berkson.core.derivation import Rule
from berkson.core.problem import Problem
from berkson.core.term import NOTHING, Names
from berkson.engine import attempts
from berkson.engine.cuts import cheapest_separator
from berkson.engine.minimal_sets import MinimalSets
from berkson.engine.prices import Prices
from berkson.engine.suggestion import Suggestion, with_data
from berkson.errors import LimitError
from berkson.limits import Deadline
from berkson.prove import portfolio
from berkson.prove.calculus import simplest
from berkson.prove.pairs import proper_back_doors
from berkson.prove.portfolio import Derived

SEARCHED_NODES = 7  # up to which each set also gets the search over the rules


class Measurements:
    def __init__(self, problem: Problem, prices: Prices, deadline: Deadline, searching: bool = False) -> None:
        limits.DATA_SETS.enforce(len(problem.external) + 1)
        self._problem, self._prices, self._deadline = problem, prices, deadline
        self._part = problem.relevant()
        self._searching = searching or len(self._part.graph.nodes) <= SEARCHED_NODES
        self._derived: dict[Names, Derived] = {}

    def __iter__(self) -> Iterator[Suggestion]:
        weights = self._prices.weights(self._part.graph.observed)
        sets = MinimalSets(weights, self._used, self._separators, self._deadline)
        for place, names in enumerate(sets):
            # The first derivation may have come from a larger set, and be longer than it need be.
            found = portfolio.derive(with_data(self._part, names), self._deadline) or self._derived[names]
            problem = with_data(self._problem, names)
            answer = attempts.proved(problem, portfolio.by_calculus(problem) or found)
            variables = tuple(sorted(names))
            yield Suggestion(variables, variables, self._prices.of(names), answer, place < sets.in_order)

    def _used(self, names: Names) -> Names | None:
        """The variables that a derivation reads from a new data set on `names`."""
        problem, found = with_data(self._part, names), None
        with suppress(LimitError):
            found = portfolio.derive(problem, self._deadline)
            if not found and self._searching:
                found = portfolio.derive(problem, self._deadline, searching=True)
        if not found:
            return None
        read = (step.term.names for step in found.derivation if step.rule is Rule.DATA)
        used = NOTHING.union(*(names for names in read if not self._at_hand(names)))
        self._derived[used] = found
        return used

    def _at_hand(self, names: Names) -> bool:
        part = self._part
        return part.selection <= names <= part.biased | part.selection or any(
            names <= m for m in part.external
        )

    def _separators(self, weights: Mapping[str, int]) -> Iterator[Names | None]:
        """Sets that screen the query from selection, as in Theorems 2 and 5 and Corollaries 3 and 5."""
        graph, selection = self._part.graph, self._part.selection
        _, goal = (
            simplest(graph, self._part.goal) if len(self._part.goal.outcome) == 1 else ((), self._part.goal)
        )
        shared = {v: weight for v, weight in weights.items() if v in self._part.biased or v in goal.names}
        yield cheapest_separator(graph, goal.names - selection, selection, shared)
        if goal.do:
            back_doors, forbidden = proper_back_doors(graph, goal.do, goal.outcome)
            allowed = {v: weight for v, weight in shared.items() if v not in forbidden and v not in goal.do}
            yield cheapest_separator(back_doors, goal.names - goal.do - selection, selection, allowed)
