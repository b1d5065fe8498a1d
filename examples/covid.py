"""What would changing country do to fatality? Under latent selection, the data no longer say."""

from pathlib import Path

import berkson
from berkson.scm import parse_model

model = parse_model(Path(__file__).with_name("covid.scm").read_bytes())

for title, units in (("Everyone", model.marginalise("S")), ("Confirmed cases", model.condition("S=1"))):
    graph = units.graph()
    edges = [f"{a} -> {b}" for a, b in graph.directed] + [f"{a} <-> {b}" for a, b in graph.bidirected]
    print(f"{title}: {', '.join(edges)}")
    for query in ("P(F | do(C))", "P(F | do(C, A))", "P(F | do(A))"):
        answer = berkson.ask(graph, query, no_selection=True)
        print(f"  {query:16} {answer.formula or answer.verdict.value}")
    print(f"  effect:      {units.query('E(F[C=Italy] - F[C=China])')}")
    italy, china = (units.query(f"E(F | C={country})").value for country in ("Italy", "China"))
    print(f"  association: E(F | C=Italy) - E(F | C=China) = {italy - china} ({float(italy - china):.6g})\n")
