"""Causal graphs, and separation in them."""

from berkson.graph.graph import Edge, Graph

__all__ = ["Edge", "Graph"]
