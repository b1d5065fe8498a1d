"""Text in: graph files, queries and formulas, as people write them."""

from berkson.formats.formulas import parse_formula
from berkson.formats.graphs import parse_graph
from berkson.formats.networks import from_networkx, to_networkx
from berkson.formats.queries import parse_names, parse_query
from berkson.formats.text import decode
from berkson.formats.writing import graph_dot, graph_text

__all__ = [
    "decode",
    "from_networkx",
    "graph_dot",
    "graph_text",
    "parse_formula",
    "parse_graph",
    "parse_names",
    "parse_query",
    "to_networkx",
]
