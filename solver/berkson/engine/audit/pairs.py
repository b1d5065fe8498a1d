"""Check two offered models, and the path that is said to explain them."""

from __future__ import annotations

import itertools
import math
import re
from collections.abc import Iterator
from fractions import Fraction

from berkson import limits
from berkson.check import certify
from berkson.check.models import query_value, verified_values
from berkson.check.tables import cell_text, read_tables, states_of
from berkson.core.answer import OpenPath, exact
from berkson.core.model import Counterexample, Model
from berkson.core.problem import Problem
from berkson.core.term import Kind
from berkson.engine.audit.claims import OfferedPair
from berkson.errors import EvidenceError, brief, listed
from berkson.limits import Deadline

Stated = Fraction | float | str | None
_ROUNDED = re.compile(r"\d*\.(\d{2,})")


def checked_pair(problem: Problem, pair: OfferedPair | Counterexample, deadline: Deadline) -> Counterexample:
    """The counterexample that the models make. Raises EvidenceError with the place where they fail."""
    if strays := pair.at.keys() - problem.graph.parents.keys():
        raise EvidenceError(f"`at` names {listed(strays)}, which is not in the graph")
    first, second = _exact(pair.first), _exact(pair.second)
    query = problem.query
    names = query.given if query.kind is Kind.ODDS_RATIO else query.variables
    at = {v: pair.at.get(v, int(v in query.outcome)) for v in names}
    stated = pair.first_value, pair.second_value
    if unnamed := [v for v in names if v not in pair.at]:
        cells = _cells(problem, first, second, at, unnamed, deadline)
        at = next((cell for cell, values in cells if _shows(values, stated)), {})
        if not at:
            raise EvidenceError(
                "the models agree on every cell of the query"
                if stated == (None, None)
                else "at no cell of the query do the models differ with the stated values"
            )
    found = certify(problem, first, second, at)
    values = found.first_value, found.second_value
    for which, value, said in zip(("first", "second"), values, stated, strict=True):
        if said is not None and not _is_stated(value, said):
            place = f"at {cell_text(at)} " * bool(at)
            raise EvidenceError(f"{place}the {which} model gives {brief(value)}, not {brief(exact(said))}")
    return found


def _exact(model: Model) -> Model:
    """A caller in Python may well write 0.2 for 1/5."""
    return tuple(
        m._replace(parents=tuple(m.parents), probabilities=tuple(map(exact, m.probabilities))) for m in model
    )


def _cells(
    problem: Problem, first: Model, second: Model, at: dict[str, int], unnamed: list[str], deadline: Deadline
) -> Iterator[tuple[dict[str, int], tuple[Fraction, Fraction]]]:
    yield at, verified_values(problem, first, second, at)
    states = states_of(second) | states_of(first)
    varied = [v for v in unnamed if v in states]
    limits.OPEN_CELLS.enforce(math.prod(states[v] for v in varied))
    ours, theirs = read_tables(first), read_tables(second)
    for values in itertools.product(*(range(states[v]) for v in varied)):
        deadline.enforce()
        cell = at | dict(zip(varied, values, strict=True))
        yield cell, (query_value(problem.query, ours, cell), query_value(problem.query, theirs, cell))


def _shows(values: tuple[Fraction, Fraction], stated: tuple[Stated, Stated]) -> bool:
    pairs = zip(values, stated, strict=True)
    return values[0] != values[1] and all(said is None or _is_stated(value, said) for value, said in pairs)


def _is_stated(value: Fraction, said: Fraction | float | str) -> bool:
    """A value only reports what the tables give, so it may be rounded, to two places or more."""
    rounded = not isinstance(said, Fraction) and _ROUNDED.fullmatch(str(said).strip())
    error = abs(value - exact(said))
    return error * 2 * 10 ** len(rounded[1]) <= 1 if rounded else not error


def check_path(problem: Problem, path: OpenPath) -> None:
    graph, query, nodes = problem.graph, problem.query, path.nodes
    links = [*zip(nodes, path.edges, nodes[1:], strict=False)]
    links += [(a, "->", b) for tail in path.tails for a, b in itertools.pairwise(tail)]
    directed, bidirected = set(graph.directed), set(graph.bidirected)
    for a, edge, b in links:
        ends = (b, a) if edge == "<-" or (edge == "<->" and b < a) else (a, b)
        if ends not in (bidirected if edge == "<->" else directed):
            raise EvidenceError(f"the graph has no edge {listed([a])} {edge} {listed([b])}, as the path says")
    if nodes[0] not in problem.selection or nodes[-1] not in query.outcome:
        raise EvidenceError("the path does not run from a selection node to an outcome")
    given, opened = set(query.given), graph.ancestors([*query.given, *query.do, *graph.selection])
    for before, v, after in zip(path.edges, nodes[1:], path.edges[1:], strict=False):
        if v not in opened if before.endswith(">") and after.startswith("<") else v in given:
            raise EvidenceError(f"the path is blocked at {listed([v])}")
