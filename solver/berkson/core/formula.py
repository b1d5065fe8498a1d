"""A formula is a flat list of nodes. Each refers to earlier ones by index, and the last is the result."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class Probability:
    """P(variables | given): in the sample if `selected`, and otherwise in an external data set."""

    variables: tuple[str, ...]
    given: tuple[str, ...] = ()
    selected: bool = False

    @property
    def parts(self) -> tuple[int, ...]:
        return ()


@dataclass(frozen=True)
class Sum:
    """Inside it, the variables in `over` are the sum's own, even if the query has them too."""

    over: tuple[str, ...]
    of: int

    @property
    def parts(self) -> tuple[int, ...]:
        return (self.of,)


@dataclass(frozen=True)
class Product:
    """The empty product is 1."""

    of: tuple[int, ...]

    @property
    def parts(self) -> tuple[int, ...]:
        return self.of


@dataclass(frozen=True)
class Ratio:
    numerator: int
    denominator: int

    @property
    def parts(self) -> tuple[int, ...]:
        return (self.numerator, self.denominator)


Node = Probability | Sum | Product | Ratio


@dataclass(frozen=True)
class Formula:
    """Its value does not depend on a free variable that the query lacks. `selection` is only for display."""

    nodes: tuple[Node, ...]
    selection: tuple[str, ...] = ()

    @property
    def text(self) -> str:
        from berkson.explain.formulas import formula_text

        return formula_text(self)

    @property
    def latex(self) -> str:
        from berkson.explain.formulas import formula_latex

        return formula_latex(self)

    def __str__(self) -> str:
        return self.text
