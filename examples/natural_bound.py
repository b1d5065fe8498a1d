"""No simple model gives both P(V | S=1) and P(V | do(T), S=1), where T is an ancestor of selection.

A unit with T=1 and Y=1 keeps Y=1 under do(T=1). So in every simple model,
P(T=1, Y=1) <= P(Y=1 | do(T=1)) <= P(T=1, Y=1) + P(T=0).
"""

from pathlib import Path

from berkson.scm import parse_model

model = parse_model(Path(__file__).with_name("natural_bound.scm").read_bytes())
low = model.query("P(T=1, Y=1 | S=1)").value
high = low + model.query("P(T=0 | S=1)").value
print(f"Any simple model of the selected units has {low} <= P(Y=1 | do(T=1)) <= {high}.")

for meaning, result in (
    ("Intervene, then select", model.query("P(Y=1 | do(T=1), S=1)")),
    ("Select, then intervene", model.query("P(Y[T=1]=1 | S=1)")),
    ("The conditioned model ", model.condition("S=1").query("P(Y=1 | do(T=1))")),
):
    print(f"{meaning}: {result}, {'within' if low <= result.value <= high else 'outside'} the bound")
