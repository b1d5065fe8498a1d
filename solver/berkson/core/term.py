"""A term is one quantity of a causal model, such as P(a | do(b), c, S=1)."""

from __future__ import annotations

import enum
import json
from collections.abc import Container, Iterable
from typing import NamedTuple

Names = frozenset[str]
NOTHING: Names = frozenset()


class Kind(enum.Enum):
    PROBABILITY = "probability"
    ODDS_RATIO = "odds ratio"  # of the two outcome variables
    POTENTIAL_OUTCOME = "potential outcome"  # a probability in the model conditioned on selection


class Term(NamedTuple):
    """A selection node is never an outcome, and elsewhere stands for its being 1.

    A potential-outcome term names no selection node: all of them were 1 before the intervention.
    """

    outcome: Names
    do: Names = NOTHING
    given: Names = NOTHING
    kind: Kind = Kind.PROBABILITY

    @property
    def names(self) -> Names:
        return self.outcome | self.do | self.given

    def text(self, selection: Container[str] = ()) -> str:
        def spelt(names: Iterable[str]) -> list[str]:
            ordered = sorted(names, key=lambda v: (v in selection, v))
            return [quoted(v) + "=1" * (v in selection) for v in ordered]

        head = {Kind.PROBABILITY: "P", Kind.ODDS_RATIO: "OR", Kind.POTENTIAL_OUTCOME: "P|S"}[self.kind]
        return spell(head, spelt(self.outcome), spelt(self.do), spelt(self.given))


def spell(head: str, outcome: list[str], do: list[str], given: list[str]) -> str:
    right = ", ".join([f"do({', '.join(do)})", *given] if do else given)
    return f"{head}({', '.join(outcome)}{' | ' if right else ''}{right})"


def quoted(name: str) -> str:
    """A name as a query, a formula or a message spells it."""
    if name.isidentifier() and name != "do":
        return name
    # Only \uXXXX escapes: in a graph file "\theta" keeps its backslash, so \t cannot mean a tab.
    return '"' + "".join(map(_escaped, name)) + '"'


def _escaped(character: str) -> str:
    if character.isprintable():
        return "\\" + character if character in '"\\' else character
    return (
        f"\\u{ord(character):04x}" if character < " " or character == "\x7f" else json.dumps(character)[1:-1]
    )
