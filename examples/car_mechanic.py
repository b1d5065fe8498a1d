"""The mechanic sees only cars that failed to start. Marginalising the morning away gets those cars wrong."""

from pathlib import Path

from berkson.formats import graph_text
from berkson.scm import parse_model

model = parse_model(Path(__file__).with_name("car_mechanic.scm").read_bytes())
marginalised = model.marginalise(["B0", "E0", "S0"])
conditioned = model.condition("S0=0").marginalise(["B0", "E0"])

print(model.query("P(U_B, U_E | S0=0)"))
print("\nThe model of the cars in the workshop, and its graph:\n")
print(conditioned)
print(graph_text(conditioned.graph()))

ROW = "{:22} {:>14} {:>12} {:>13}"
print(ROW.format("", "truth, if S0=0", "conditioned", "marginalised"))
for inside in ("B1=1, E1=1 |", "S1=1 | do(B1=1),", "S1=1 | do(E1=1),"):
    query = f"P({inside.rstrip(' |,')})"
    results = (model.query(f"P({inside} S0=0)"), conditioned.query(query), marginalised.query(query))
    print(ROW.format(query, *(str(result.value) for result in results)))
