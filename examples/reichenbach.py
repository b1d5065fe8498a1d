"""Reichenbach's principle with latent selection: four explanations of a dependence, or any mix of them.

Each alone gives the same data here. A common cause and selection even give the same graph and effects.
"""

from itertools import combinations
from pathlib import Path

from berkson.scm import parse_model

EXPLANATIONS = {
    "Forward": "X causes Y",
    "Backward": "Y causes X",
    "Common": "a common cause",
    "Selective": "latent selection",
}
QUERIES = ["Cov(X, Y)", "P(Y=1 | do(X=1))", "P(X=1 | do(Y=1))"]
ROW = "{:>9} {:>17} {:>17}  {:24} {}"

model = parse_model(Path(__file__).with_name("reichenbach.scm").read_bytes())
print(ROW.format(*QUERIES, "graph", "explanation"))
for size in range(len(EXPLANATIONS) + 1):
    for active in combinations(EXPLANATIONS, size):
        seen = model.intervene(dict.fromkeys(active, 1)).marginalise(EXPLANATIONS).condition("S=1")
        graph = seen.graph()
        edges = [f"{a} -> {b}" for a, b in graph.directed] + [f"{a} <-> {b}" for a, b in graph.bidirected]
        story = " + ".join(EXPLANATIONS[switch] for switch in active) or "none"
        print(ROW.format(*(str(seen.query(query).value) for query in QUERIES), ", ".join(edges), story))
