"""Formulas and queries as MathML, which browsers typeset with no script and no font to fetch."""

from __future__ import annotations

import re
from collections.abc import Iterable

from berkson.core.formula import Formula
from berkson.core.problem import Query
from berkson.core.term import Kind, quoted
from berkson.explain.formulas import Notation, render
from berkson.explain.markup import Markup, tag

_THIN = '<mspace width="0.2em"></mspace>'
_BAR = '<mo stretchy="false" lspace="0.25em" rspace="0.25em">|</mo>'


class MathML(Notation):
    """Each piece is one element, so that it may stand wherever MathML counts children."""

    stacks_ratios = True

    def name(self, name: str) -> str:
        if symbol := re.fullmatch("([A-Za-z])([0-9]+)", name):
            return f"<msub><mi>{symbol[1]}</mi><mn>{symbol[2]}</mn></msub>"
        confusing = not name.isprintable() or re.search("[,|=']", name)
        return tag("mi", quoted(name) if confusing else name)

    def prime(self, name: str, count: int) -> str:
        return _row(name, f'<mo lspace="0" rspace="0">{"′" * count}</mo>')

    def probability(self, variables: list[str], given: list[str], selected: list[str]) -> str:
        return _conditional("P", variables, given + _ones(selected))

    def sum(self, over: list[str], of: str) -> str:
        return _row(f"<munder><mo>∑</mo>{_listed(over)}</munder>", of)

    def product(self, of: list[str]) -> str:
        return _row(_THIN.join(of) or "<mn>1</mn>")

    def ratio(self, numerator: str, denominator: str) -> str:
        return f"<mfrac>{numerator}{denominator}</mfrac>"

    def group(self, inside: str) -> str:
        return _row("<mo>[</mo>", inside, "<mo>]</mo>")

    def part(self, number: int, arguments: list[str]) -> str:
        return _applied(self.name(f"f{number}"), _listed(arguments))

    def define(self, result: str, definitions: list[tuple[str, str]]) -> str:
        lines = [f'{result}<mspace width="1em"></mspace><mtext>where</mtext>']
        lines += [f"{part}<mo>=</mo>{body}" for part, body in definitions]
        rows = "".join(f"<mtr><mtd>{line}</mtd></mtr>" for line in lines)
        return f'<mtable displaystyle="true">{rows}</mtable>'


_MATHML = MathML()


def formula_mathml(formula: Formula) -> Markup:
    return tag("math", Markup(render(formula, _MATHML)), displaystyle="true")


def query_mathml(query: Query) -> Markup:
    parts = (query.outcome, query.do, query.given, query.selected)
    outcome, do, given, selected = ([*map(_MATHML.name, part)] for part in parts)
    given += _ones(selected)
    if query.kind is Kind.POTENTIAL_OUTCOME:
        outcome = [_applied(y, _listed(do), "[]") for y in outcome]
    elif do:
        given.insert(0, _applied("<mi>do</mi>", _listed(do)))
    return tag("math", Markup(_conditional("OR" if query.kind is Kind.ODDS_RATIO else "P", outcome, given)))


def _conditional(head: str, left: list[str], right: list[str]) -> str:
    return _applied(f"<mi>{head}</mi>", _listed(left) + (_BAR + _listed(right) if right else ""))


def _applied(head: str, inside: str, brackets: str = "()") -> str:
    opening, closing = (f'<mo stretchy="false">{bracket}</mo>' for bracket in brackets)
    return _row(head, opening, inside, closing)


def _ones(names: list[str]) -> list[str]:
    return [_row(name, '<mo lspace="0.1em" rspace="0.1em">=</mo><mn>1</mn>') for name in names]


def _listed(items: Iterable[str]) -> str:
    return _row("<mo>,</mo>".join(items))


def _row(*items: str) -> str:
    return f"<mrow>{''.join(items)}</mrow>"
