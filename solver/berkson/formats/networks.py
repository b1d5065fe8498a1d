"""networkx graphs in and out, and GML, which networkx reads. It is slow to import, so only these load it."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from berkson import limits
from berkson.errors import InputError, listed
from berkson.formats.draft import Draft, drawn_arrow
from berkson.formats.text import shown, syntax_error, whole
from berkson.graph.graph import Graph

if TYPE_CHECKING:
    import networkx as nx

_GML_BRACKET = re.compile(r'"[^"]*+"?|#[^\r\n]*+|[\[\]]')
_GML_PLACE = re.compile(r"(.*) at \((\d+), (\d+)\)", re.DOTALL)


def from_networkx(graph: nx.DiGraph[Any], *, cyclic: bool = False) -> Graph:
    """Roles are node attributes such as `selected=True`, and an edge with `dir="both"` is `<->`."""
    import networkx as nx

    if not isinstance(graph, nx.Graph):
        message = f"a graph is text, a berkson.Graph or a networkx graph, and not {type(graph).__name__}"
        raise InputError(message, "BAD_GRAPH")
    if not graph.is_directed():
        raise InputError("the networkx graph is undirected: use a DiGraph", "UNSUPPORTED_EDGE")
    draft = _draft(graph, {v: str(v) for v in graph})
    for v in getattr(graph, "latents", ()):  # where pgmpy keeps them
        draft.describe(str(v), {"latent": ""})
    return draft.graph(cyclic)


def to_networkx(graph: Graph) -> nx.DiGraph[str]:
    """A DiGraph, or a MultiDiGraph if there are `<->` edges, each of which is one edge with `dir="both"`."""
    import networkx as nx

    result: nx.DiGraph[str] = nx.MultiDiGraph() if graph.bidirected else nx.DiGraph()
    result.add_nodes_from(graph.nodes)
    result.add_edges_from(graph.directed)
    result.add_edges_from(graph.bidirected, dir="both")
    for role, nodes in roles_of(graph).items():
        result.add_nodes_from(nodes, **{role: True})
    for v, (x, y) in graph.positions.items():
        if v in result:
            result.nodes[v]["pos"] = (x, -y)
    return result


def roles_of(graph: Graph) -> dict[str, tuple[str, ...]]:
    """The marked nodes, under dagitty's words and in its order."""
    marked = (graph.exposure, graph.outcome, graph.latent, graph.selection)
    return dict(zip(("exposure", "outcome", "latent", "selected"), marked, strict=True))


def read_gml(text: str) -> Draft:
    import networkx as nx

    _check_gml_size(text)
    try:
        graph = nx.parse_gml(text, label=None)  # type: ignore[call-overload]  # documented, but not in the stubs
    # Besides its own error, networkx lets these through when a value has the wrong shape.
    except (nx.NetworkXError, AttributeError, IndexError, TypeError, ValueError) as error:
        if place := _GML_PLACE.fullmatch(str(error)):
            line = sum(map(len, text.splitlines(keepends=True)[: int(place[2]) - 1]))
            offset = min(line + int(place[3]) - 1, len(text))
            raise syntax_error(text, offset, f"bad GML: {place[1][:80]!r}") from None
        raise InputError(f"bad GML: {str(error)[:120]!r}", "BAD_GRAPH") from None
    if not graph.is_directed():
        raise InputError("the GML graph is undirected: add `directed 1` after `graph [`", "UNSUPPORTED_EDGE")
    return _draft(graph, {v: str(data.get("label", v)) for v, data in graph.nodes(data=True)})


def _check_gml_size(text: str) -> None:
    limits.EDGES.enforce(text.count("[") - 2 * limits.NODES.most)
    depth = 0
    for match in _GML_BRACKET.finditer(text):
        depth += (match[0] == "[") - (match[0] == "]")
        limits.NESTING.enforce(depth)


def _draft(graph: nx.Graph[Any], names: Mapping[Any, str]) -> Draft:
    limits.NODES.enforce(len(names))
    if len(set(names.values())) < len(names):
        shared = [name for name, count in Counter(names.values()).items() if count > 1]
        raise InputError(f"several nodes are called {listed(shared)}", "BAD_GRAPH")
    draft = Draft(y_up=True)
    draft.nodes.extend(map(whole, names.values()))
    where: tuple[Any, ...] = ()
    try:
        for v, data in graph.nodes(data=True):
            if data:
                where = (v,)
                draft.describe(names[v], _as_text(data))
        for a, b, data in graph.edges(data=True):
            where = (a, b)
            if not data:
                draft.directed.append((names[a], names[b]))
            elif arrow := drawn_arrow("->", _as_text(data)):
                draft.join([names[a]], arrow, [names[b]])
    except InputError as error:
        raise InputError(f"{' -> '.join(shown(names[v]) for v in where)}: {error}", error.reason) from None
    return draft


def _as_text(data: Mapping[Any, Any]) -> dict[str, str]:
    """pydot leaves quotation marks around its values."""
    return {str(key).lower(): str(value).strip('"') or "false" for key, value in data.items()}
