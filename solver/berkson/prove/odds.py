"""Odds ratios, which survive selection on either one of their two variables.

OR(y, x | k) does not change when K gains or loses variables that are independent of X given Y and K,
or of Y given X and K. So grow K from both sides until it holds the selection nodes.
"""

from __future__ import annotations

from collections.abc import Iterator

from berkson.core.derivation import Rule
from berkson.core.term import NOTHING, Names, Term
from berkson.graph.graph import Graph
from berkson.prove.calculus import reached
from berkson.prove.proof import Proof


def invariance(proof: Proof, goal: Term) -> Term | None:
    """The odds ratio as one data set's own, within levels of further variables."""
    graph, problem = proof.graph, proof.problem
    y, x = problem.query.outcome
    if graph.separated([y], [x], goal.given):
        return proof.add(Rule.ODDS_RATIO, goal)
    sources = [
        (problem.biased | proof.selection, proof.selection),
        *((names, NOTHING) for names in problem.external),
    ]
    for measured, required in sources:
        forms = [goal]
        for form in _equal_ratios(graph, goal, measured, required) if goal.outcome <= measured else ():
            forms.append(form)
            if required <= form.given <= measured:
                form = proof.add(
                    Rule.ODDS_RATIO, form, proof.add(Rule.DATA, tables(goal._replace(given=form.given), y)[0])
                )
                for earlier in reversed(forms):
                    form = proof.add(Rule.ODDS_INVARIANCE, earlier, form)
                return goal
    return None


def tables(ratio: Term, y: str) -> tuple[Term, Term]:
    """P(y | x, k) and P(x | y, k), either of which has the ratio as its cross-product."""
    first, second = frozenset([y]), ratio.outcome - {y}
    return Term(first, NOTHING, ratio.given | second), Term(second, NOTHING, ratio.given | first)


def _equal_ratios(graph: Graph, ratio: Term, measured: Names, required: Names) -> Iterator[Term]:
    """Successive equal ratios that shed what is not measured, and gain what is required or may help."""
    if not graph.acyclic:
        from berkson.graph.cycles import acyclified

        graph = acyclified(graph)
    yield ratio
    for helpers in (required, measured - ratio.outcome):
        before = None
        while ratio != before:
            before = ratio
            for table in range(2):
                term = tables(ratio, min(ratio.outcome))[table]
                near = reached(graph, term, helpers)
                if surplus := ratio.given - measured - near:
                    yield (ratio := ratio._replace(given=ratio.given - surplus))
                for gained in (required - near, helpers - near):
                    yield (ratio := ratio._replace(given=ratio.given | gained))
