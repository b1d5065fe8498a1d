"""A formula as a person writes it, or as `berkson.explain.formulas` does.

formula = [query "="] product ["where" part "=" product {";" part "=" product}]
product = factor {["*" | "/"] factor}
factor  = P(...) | part | 1 | "(" product ")" | "sum_" variables product
"""

from __future__ import annotations

import re
from functools import cached_property

from berkson import limits
from berkson.core.formula import Formula, Probability
from berkson.core.problem import Problem
from berkson.errors import InputError, listed
from berkson.formats.binding import Factor, Symbol, free_in, nodes_of, summed
from berkson.formats.cursor import CLOSING, Cursor
from berkson.formats.queries import PROBABILITY, parse_query
from berkson.formats.text import STRING, WORD, shown

# LaTeX's spacing and sizing mean nothing, and its other commands are single tokens.
_TOKEN = re.compile(
    r"(?:[\s$\ufeff\u200b]++|\\[,;! ]|\\(?:left|right|[bB]igg?|quad|limits)(?![a-zA-Z])|(?!))*+"
    rf"(?:((?!·){WORD}|{STRING})|(\\[a-zA-Z]++|[\s\S]|\Z))"
)
_SUM = re.compile(r"(?:(?i:\\?sum)(?![^\W_])|[Σ∑])_?")
_TIMES = ("*", "·", "⋅", "×", "∙", r"\cdot", r"\times")
_PRIMES = {"'": 1, "′": 1, "’": 1, "″": 2}
_PART = re.compile(r"[fgq]_?\d*", re.IGNORECASE)
_EQUATION = re.compile(r"[)\]]\s*+=")
_IN_SAMPLE = ("ps", "p_s")


def parse_formula(text: str, problem: Problem) -> Formula:
    """A probability given S=1 is the sample's, and any other is from external data."""
    parser = _Parser(text, problem)
    try:
        return parser.formula()
    except InputError as error:
        if "line" in error.details:
            raise
        raise parser.cursor.error(str(error), error.reason) from None


def _folded(name: str) -> str:
    return name.casefold().replace("_", "")


class _Parser:
    def __init__(self, text: str, problem: Problem) -> None:
        self.cursor, self.problem = Cursor(text, _TOKEN), problem
        self.bound: list[set[Symbol]] = []  # by each enclosing sum
        self.calls: list[tuple[str, list[str], int]] = []

    def formula(self) -> Formula:
        cursor = self.cursor
        self.skip_left_side()
        result = self.product(0)
        parts = self.definitions()
        cursor.skip(".")
        cursor.expect("", "a probability, a sum, *, / or the end")
        return Formula(nodes_of(result, parts), self.problem.graph.selection)

    def skip_left_side(self) -> None:
        text = self.cursor.text
        if not (equals := _EQUATION.search(text)):
            return
        try:
            stated = parse_query(text[: equals.start() + 1])
        except InputError:
            return  # then the = belongs to a definition
        query = self.problem.query
        for part in ("outcome", "do", "given", "selected"):
            if {*map(self.variable, getattr(stated, part))} != {
                *getattr(query, part)
            } or stated.kind != query.kind:
                raise InputError(f"the left side is not the query, {shown(str(query))}", "BAD_FORMULA")
        self.cursor.move_to(equals.end())

    def definitions(self) -> dict[str, list[Factor]]:
        cursor = self.cursor
        parts: dict[str, list[Factor]] = {}
        takes: dict[str, list[str]] = {}
        while cursor.skip("," if parts else "where"):
            start, name = cursor.start, cursor.token
            if not _PART.fullmatch(name) or name in parts:
                raise cursor.expected("a new part such as f1(X)")
            cursor.take()
            symbols = self.symbols()
            cursor.expect("=")
            parts[name], takes[name] = self.product(0), [s.variable for s in symbols]
            if loose := free_in(parts[name]).difference(symbols):
                raise cursor.error(
                    f"{name} must list {listed(s.variable for s in loose)}", "BAD_FORMULA", start
                )
        for name, variables, start in self.calls:
            if takes.get(name) != variables:
                raise cursor.error(f"no {shown(name)} of these variables is defined", "BAD_FORMULA", start)
        return parts

    def product(self, depth: int) -> list[Factor]:
        limits.NESTING.enforce(depth)
        cursor = self.cursor
        factors = self.factor(depth)
        divided = False
        while cursor.token not in ("", ",", ".", "where", *CLOSING.values()):
            if cursor.skip("/", "÷"):
                divided = True
                factors += _inverted(self.factor(depth))
                continue
            if not cursor.skip(*_TIMES) and divided:
                raise cursor.error("A / B C is ambiguous: write A / [B C] or [A / B] C")
            divided = False
            factors += self.factor(depth)
        return factors

    def factor(self, depth: int) -> list[Factor]:
        cursor = self.cursor
        if cursor.token in CLOSING:
            return self.bracketed(depth)
        if cursor.skip(r"\frac"):
            return self.bracketed(depth) + _inverted(self.bracketed(depth))
        if cursor.skip("1"):
            return []
        if sign := _SUM.match(cursor.text, cursor.start):
            cursor.move_to(sign.end())
            return self.sum(depth)
        if cursor.token.lower() in PROBABILITY + _IN_SAMPLE:
            return [self.probability()]
        if _PART.fullmatch(cursor.token) and cursor.peek() == "(":
            start, name = cursor.start, cursor.take()
            symbols = self.symbols()
            self.calls.append((name, [s.variable for s in symbols], start))
            return [Factor(frozenset(symbols), name)]
        if cursor.token in ("+", "-", "−"):
            raise cursor.error("a formula has only sums over variables, products and ratios")
        raise cursor.expected("a probability such as P(y | x, S=1), a sum such as sum_z, or a bracket")

    def bracketed(self, depth: int) -> list[Factor]:
        closing = self.cursor.bracket()
        factors = self.product(depth + 1)
        self.cursor.expect(closing)
        return factors

    def sum(self, depth: int) -> list[Factor]:
        """It reaches as far to the right as it can."""
        cursor = self.cursor
        start = cursor.start
        if cursor.token in CLOSING:
            over = self.symbols(binding=True)
        else:
            over = [self.symbol(binding=True, one_word=True)]
            while cursor.skip(","):
                over.append(self.symbol(binding=True, one_word=True))
        if len(set(over)) < len(over):
            raise cursor.error("this sum repeats a variable", "BAD_FORMULA", start)
        self.bound.append(set(over))
        factors = self.product(depth + 1)
        self.bound.pop()
        try:
            return summed(over, factors) if over else factors
        except InputError as error:
            raise cursor.error(str(error), error.reason, start) from None

    def probability(self) -> Factor:
        cursor, selection = self.cursor, self.problem.selection
        start, in_sample = cursor.start, cursor.take().lower() in _IN_SAMPLE
        closing = cursor.bracket()
        left = [self.symbol()]
        right: list[Symbol] = []
        while cursor.skip(","):
            left.append(self.symbol())
        while cursor.skip(",") if right else cursor.skip("|", r"\mid"):
            right.append(self.symbol())
        cursor.expect(closing, f"',' or {shown(closing)}")
        selected = selection.intersection(s.variable for s in right)
        right = [s for s in right if s.variable not in selected]
        names = [s.variable for s in left + right]
        fault = None
        if len(set(names)) < len(names):
            fault = "this probability repeats a variable"
        elif not selection.isdisjoint(names):
            fault = "a selection node stands only after the bar, as in P(y | S=1)"
        elif selected and selected != selection:
            fault = f"the sample is selected on {listed(selection - selected)} too"
        if fault:
            raise cursor.error(fault, "BAD_FORMULA", start)
        in_sample |= bool(selected) or (not selection and self.problem.biased.issuperset(names))
        leaf = Probability(tuple(names[: len(left)]), tuple(names[len(left) :]), in_sample)
        return Factor(frozenset(left + right), leaf)

    def symbols(self, *, binding: bool = False) -> list[Symbol]:
        closing = self.cursor.bracket()
        symbols: list[Symbol] = []
        while self.cursor.skip(",") if symbols else self.cursor.token != closing:
            symbols.append(self.symbol(binding=binding))
        self.cursor.expect(closing, f"',' or {shown(closing)}")
        return symbols

    def symbol(self, *, binding: bool = False, one_word: bool = False) -> Symbol:
        cursor = self.cursor
        start, bare = cursor.start, cursor.is_name and cursor.token[0] not in '"“'
        if cursor.token == "do" and cursor.peek() == "(":
            raise cursor.error("a formula is made of the data, so it holds no do()", "BAD_FORMULA")
        name = cursor.take() if one_word and bare else cursor.name()
        if bare and name.endswith("_") and cursor.token == "{" and not one_word:
            cursor.take()
            name += cursor.name()
            cursor.expect("}")
        primes = self.primes()
        try:
            symbol = self.resolved(name, primes, binding)
        except InputError as error:
            raise cursor.error(str(error), error.reason, start) from None
        return self.with_value(symbol) if not binding and cursor.skip("=") else symbol

    def primes(self) -> int:
        count = 0
        while self.cursor.token in _PRIMES:
            count += _PRIMES[self.cursor.take()]
        return count

    def resolved(self, name: str, primes: int, binding: bool) -> Symbol:
        """A prime marks a summed copy of a variable, or else is part of a node's name."""
        if not primes:
            return Symbol(self.variable(name))
        if self.matches(name):
            symbol = Symbol(self.variable(name), primes)
            if binding or any(symbol in own for own in self.bound):
                return symbol
        if self.matches(primed := name + "'" * primes) or not self.matches(name):
            return Symbol(self.variable(primed))
        raise InputError(f"no sum over {shown(primed)} reaches here", "BAD_FORMULA")

    def with_value(self, symbol: Symbol) -> Symbol:
        """After `=`: 1 for a selection node, and for a variable its own symbol, as in X=x'."""
        cursor = self.cursor
        if symbol.variable in self.problem.selection:
            cursor.expect("1", "1, at which the sample is selected")
            return symbol
        if _folded(cursor.token) != _folded(symbol.variable):
            raise cursor.error(
                "a formula holds for every value: write P(y | x), not P(y | X=1)", "BAD_FORMULA"
            )
        cursor.take()
        return self.resolved(symbol.variable, self.primes(), binding=False)

    @cached_property
    def by_folded_name(self) -> dict[str, list[str]]:
        index: dict[str, list[str]] = {}
        for v in self.problem.graph.nodes:
            index.setdefault(_folded(v), []).append(v)
        return index

    def matches(self, name: str) -> list[str]:
        return [name] if name in self.problem.graph.parents else self.by_folded_name.get(_folded(name), [])

    def variable(self, name: str) -> str:
        """The node of this name, or else the only one that differs from it in letter case or underscores."""
        matches = self.matches(name) or self.problem.graph.known([name])
        if len(matches) > 1:
            raise InputError(f"{shown(name)} could be any of {listed(matches)}", "UNKNOWN_VARIABLE")
        return matches[0]


def _inverted(factors: list[Factor]) -> list[Factor]:
    return [factor._replace(divides=not factor.divides) for factor in factors]
