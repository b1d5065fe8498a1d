"""Graphs as their authors saved them, where a folder of them stands beside the checkout."""

import json
from pathlib import Path

import pytest

from berkson.formats import graph_text, parse_graph

FOLDER = Path(__file__).parents[2] / "../shared/graphs"
EXPECTED = json.loads((FOLDER / "expected.json").read_text()) if FOLDER.exists() else {}


@pytest.mark.parametrize("name", EXPECTED)
def test_reads_as_its_own_tool_reads_it(name):
    expected = EXPECTED[name]
    graph = parse_graph((FOLDER / name).read_bytes(), cyclic=True, which=1)
    assert set(graph.nodes) == set(expected["nodes"])
    assert set(graph.directed) == {(a, b) for a, edge, b in expected["edges"] if edge == "->"}
    assert set(graph.bidirected) == {(min(a, b), max(a, b)) for a, e, b in expected["edges"] if e == "<->"}
    roles = (graph.exposure, graph.outcome, graph.selection, graph.latent)
    assert list(map(sorted, roles)) == [
        expected[key] for key in ("exposure", "outcome", "selected", "latent")
    ]
    assert parse_graph(graph_text(graph), cyclic=True) == graph
