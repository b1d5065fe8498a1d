"""A graph being read, and what the attributes of its nodes and edges mean in every format."""

from __future__ import annotations

import math
import re
import unicodedata
from collections.abc import Iterable, Mapping
from functools import lru_cache

from berkson import limits
from berkson.errors import InputError, listed
from berkson.formats.text import shown
from berkson.graph.graph import Edge, Graph

Attributes = Mapping[str, str]  # keys in lower case; a key that stands alone has the value ""

_ROLES = {
    "exposure": ("exposure", "exposures", "treatment", "source", "e"),
    "outcome": ("outcome", "outcomes", "target", "o"),
    "latent": ("latent", "latents", "unobserved", "unmeasured", "hidden", "l", "u"),
    "selection": ("selected", "selection", "s"),
}
_ROLE_OF = {word: role for role, words in _ROLES.items() for word in words}
_NOT_LATENT = ("observed", "measured")
_OTHER_USES = {"source", "target", "treatment", "e", "o", "l", "u", "s"}  # such as DOT's target="_blank"
_TRUTH = dict.fromkeys(("", "true", "yes", "1", "1.0", "t", "y", "on"), True)
_TRUTH |= dict.fromkeys(("false", "no", "0", "0.0", "f", "n", "off", "none"), False)
_NUMBER = r"([-+]?(?:\d++\.?\d*+|\.\d++)(?:[eE][-+]?\d++)?)"
_POSITION = re.compile(rf"[\s(\[]*+{_NUMBER}[\s,]++{_NUMBER}")
_REVERSED = {"->": "<-", "<-": "->", "<->": "<->"}

EDGE_KEYS = ("style", "dir", "arrowhead", "arrowtail", "bidirected", "type", "kind", "edge_type")
UNDIRECTED = (
    "an undirected edge has no causal meaning: write -> for a cause, or <-> for a hidden common cause"
)
CIRCLE = "a circle mark (as in a PAG) leaves the edge undecided: write -> or <->"


class Draft:
    def __init__(self, *, y_up: bool = False) -> None:
        """Positions are kept as dagitty has them, with y running down the page."""
        self.nodes: list[str] = []  # may repeat
        self.directed: list[Edge] = []
        self.bidirected: list[Edge] = []
        self.roles: dict[str, dict[str, bool]] = {}
        self.positions: dict[str, tuple[float, float]] = {}
        self._y_sign = -1 if y_up else 1

    def describe(self, node: str, attributes: Attributes) -> None:
        for key, value in attributes.items():
            if key == "pos":
                self._place(node, value)
            elif found := role_in(key, value):
                self.roles.setdefault(found[0], {})[node] = found[1]

    def _place(self, node: str, position: str) -> None:
        if match := _POSITION.match(position):
            x, y = float(match[1]), float(match[2])
            if math.isfinite(x) and math.isfinite(y):
                self.positions[node] = (x, self._y_sign * y)

    def join(self, left: list[str], arrow: str, right: list[str]) -> None:
        """Join each node on the left to each on the right, counting the edges before making them."""
        limits.EDGES.enforce(len(self.directed) + len(self.bidirected) + len(left) * len(right))
        if arrow == "<-":
            left, right = right, left
        (self.bidirected if arrow == "<->" else self.directed).extend([(a, b) for a in left for b in right])

    def graph(self, cyclic: bool) -> Graph:
        limits.EDGES.enforce(len(self.directed) + len(self.bidirected))
        nodes = dict.fromkeys(self.nodes)
        limits.NODES.enforce(len(nodes))
        if not nodes:
            raise InputError("the graph is empty: write its edges, as in X -> Y -> S", "BAD_GRAPH")
        if not all(map(str.isascii, nodes)):
            _refuse_lookalikes(nodes)
        roles = {role: [v for v, on in marks.items() if on] for role, marks in self.roles.items()}
        return Graph(
            self.directed, self.bidirected, nodes=nodes, positions=self.positions, cyclic=cyclic, **roles
        )


def _refuse_lookalikes(names: Iterable[str]) -> None:
    seen: dict[str, str] = {}
    for name in names:
        limits.NAME_LENGTH.enforce(len(name))
        if seen.setdefault(unicodedata.normalize("NFC", name), name) != name:
            message = (
                f"{listed([name])} is spelt in two ways that look alike, with joined and separate accents"
            )
            raise InputError(message, "BAD_GRAPH")


def role_in(key: str, value: str) -> tuple[str, bool] | None:
    """The role that a node's attribute switches on or off, if any."""
    value = value.strip().lower()
    if key in ("role", "status", "type") and value in _ROLE_OF and len(value) > 1:
        return _ROLE_OF[value], True
    truth = _TRUTH.get(value)
    if key in _ROLE_OF or key in _NOT_LATENT:
        if truth is not None:
            return (_ROLE_OF[key], truth) if key in _ROLE_OF else ("latent", not truth)
        if key not in _OTHER_USES:
            raise InputError(f"{key} is either true or false, and not {shown(value)}", "BAD_ATTRIBUTE")
    elif truth is not None and (near := _nearest_role(key[:20])):
        raise InputError(f"{shown(key)} is not a role; did you mean {near}?", "BAD_ATTRIBUTE")
    return None


@lru_cache(maxsize=256)
def _nearest_role(key: str) -> str | None:
    if key in ("adjusted", "a"):  # the analyst's choice, which does not bear on what is recoverable
        return None
    from difflib import get_close_matches

    words = ("exposure", "outcome", "latent", "selected", "selection", "unobserved", "observed")
    begun = [word for word in words if len(key) > 2 and word.startswith(key)]
    return next(iter(begun or get_close_matches(key, words, 1, 0.75)), None)


def drawn_arrow(arrow: str, attributes: Attributes) -> str | None:
    """The edge as Graphviz would draw it, or None if it is invisible and so only steers the layout."""
    said = {key: attributes[key][:100].strip().lower() for key in EDGE_KEYS if key in attributes}
    if "invis" in said.get("style", ""):
        return None
    kinds = {said.get(key) for key in ("type", "kind", "edge_type")}
    if "bidirected" in kinds or _TRUTH.get(said.get("bidirected", "no")):
        return "<->"
    direction = said.get("dir", "both" if arrow == "<->" else "none" if arrow == "--" else "forward")
    if direction not in ("forward", "back", "both", "none"):
        raise InputError(f"dir is forward, back or both, and not {shown(direction)}", "BAD_ATTRIBUTE")
    head = said.get("arrowhead", "normal") if direction in ("forward", "both") else "none"
    tail = said.get("arrowtail", "normal") if direction in ("back", "both") else "none"
    if "odot" in (head, tail):
        raise InputError(CIRCLE, "UNSUPPORTED_EDGE")
    if head == tail == "none" or "undirected" in kinds:
        raise InputError(UNDIRECTED, "UNSUPPORTED_EDGE")
    drawn = "->" if tail == "none" else "<-" if head == "none" else "<->"
    return _REVERSED[drawn] if arrow == "<-" else drawn
