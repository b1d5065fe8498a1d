"""A counterexample that meets the wishes in `Options`, from one that does not."""

from __future__ import annotations

from berkson.core.answer import Options
from berkson.core.model import Candidate, Counterexample
from berkson.core.problem import Problem
from berkson.limits import Deadline
from berkson.refute.tailoring.constraints import Constraints
from berkson.refute.tailoring.parts import parts
from berkson.refute.tailoring.search import search


def rewished(
    problem: Problem, pair: Counterexample | Candidate, options: Options, deadline: Deadline
) -> Candidate | None:
    """A pair on the same edges, or None if none is found before the deadline. Call it in a worker."""
    base, plain = Candidate(pair.first, pair.second, pair.at), Constraints()
    found = search(problem, parts(problem, base, plain, same_edges=True), base, plain, options, deadline)
    return Candidate(found.first, found.second, found.at) if found else None
