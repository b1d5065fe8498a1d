import random
from collections import Counter
from fractions import Fraction
from itertools import product

import pytest

from berkson.errors import InputError, LimitError
from berkson.scm import marginalising, parse_model
from scm.definitions import positive, random_event, random_setting, simple_world, spelt, term

seeds = pytest.mark.parametrize("seed", range(30))
PEOPLE = (
    "U ~ ber(1/4); Age = old if U else young; Age in {young, old}; Y = bernoulli(1/2 if Age = old else 0)"
)


def mean(law):
    return sum(value * p for value, p in law.items())


@seeds
def test_free_variables_give_a_row_for_each_value_that_has_a_chance(seed):
    rng, world = random.Random(seed), simple_world(seed)
    x, y, z = rng.sample(world.model.variables, 3)
    after, before = {}, {}
    for a, c in product(range(world.states[x]), range(world.states[z])):
        for rows, seen in ((after, {x: a}), (before, {})):
            law = world.law(lambda u: world.solve(u, {x: a})[y], lambda u: world.solve(u, seen)[z] == c)  # noqa: B023
            rows |= {(a, c, b): p for b, p in law.items()}
    assert positive(world.model.query(f"P({y} | do({x}), {z})")) == after
    assert positive(world.model.query(f"P({y}[{x}] | {z})")) == before


@seeds
def test_events_means_and_covariances_across_worlds(seed):
    rng, world = random.Random(seed), simple_world(seed)
    names, query = list(world.model.variables), world.model.query
    (a, b, c), do = rng.sample(names, 3), random_setting(rng, world, names, 1)
    event = random_event(rng, world, [c, "U0"])
    law = world.law(lambda u: (world.solve(u, do)[a], world.solve(u)[b]), lambda u: event(world.solve(u)))

    def expected(function):
        return sum(function(*cell) * p for cell, p in law.items())

    first = term(a, do)
    assert query(f"P({first} >= {b}, {b} != 0, {b} < 2 | {event})").value == expected(
        lambda x, y: x >= y == 1
    )
    assert query(f"E[{first} / 2 - {b} | {event}]").value == expected(lambda x, y: Fraction(x, 2) - y)
    covariance = expected(lambda x, y: x * y) - expected(lambda x, y: x) * expected(lambda x, y: y)
    assert query(f"Cov({first}, {b} | {event})").value == covariance


@seeds
def test_a_worlds_own_settings_add_to_those_of_do(seed):
    rng, world = random.Random(seed), simple_world(seed)
    x, m, z, y = rng.sample(world.model.variables, 4)
    solve, query = world.solve, world.model.query
    both = world.law(lambda u: (solve(u, {x: 1})[y], solve(u, {x: 1, z: 0})[y], solve(u, {x: 0})[y]))
    assert positive(query(f"P({y}, {y}[{z}=0], {y}[{x}=0] | do({x}=1))")) == both
    nested = world.law(lambda u: (solve(u, {x: 1, m: solve(u, {z: 0})[m]})[y],))
    assert positive(query(f"P({y} | do({x}=1, {m}[{z}=0]))")) == nested


@seeds
def test_direct_and_indirect_effects_in_the_selected_group(seed):
    rng, world = random.Random(seed), simple_world(seed)
    (x, m, y), s = sorted(rng.sample(world.model.variables[1:], 3)), "V0"
    event, solve = random_event(rng, world, [s]), world.solve

    def outcome(treatment, as_if):
        crossed = lambda u: solve(u, {x: treatment, m: solve(u, {x: as_if})[m]})[y]  # noqa: E731
        return mean(world.law(crossed, lambda u: event(solve(u))))

    truth = [outcome(1, 1) - outcome(0, 0), outcome(1, 0) - outcome(0, 0), outcome(1, 1) - outcome(1, 0)]
    assert [effect.value for effect in world.model.mediation(x, y, m, given=str(event))] == truth
    assert [effect.value for effect in world.model.condition(str(event)).mediation(x, y, [m])] == truth


@seeds
def test_the_graph_has_just_the_edges_that_make_a_difference(seed):
    world = simple_world(seed)
    names, units = list(world.equations), [unit for unit, _ in world.units]
    directed, touches = set(), {}
    for v, (inputs, _) in world.equations.items():
        parents = [u for u in inputs if u in names and u != v]
        held = {u: 0 for u in names if u != v}
        points = [
            (unit | at, world.solve(unit, held | at)[v])
            for unit in units
            for at in world.assignments(parents)
        ]
        for cause in [*zip(parents), *world.noise]:
            outcomes = {(tuple(x for u, x in at.items() if u not in cause), y) for at, y in points}
            if len(outcomes) > len(dict(outcomes)):
                touches.setdefault(cause, []).append(v)
    directed = {(u, v) for u in names for v in touches.get((u,), ())}
    bidirected = {
        (a, b) for block in world.noise for a, b in product(touches.get(block, ()), repeat=2) if a < b
    }
    graph = world.model.graph()
    assert (set(graph.directed), set(graph.bidirected)) == (directed, bidirected)


@pytest.mark.parametrize("seed", range(6))
def test_a_sample_follows_the_exact_law(seed):
    model = simple_world(seed).model
    counts = Counter(
        zip(*(column.tolist() for column in model.sample(20_000, seed=seed).values()), strict=True)
    )
    law = positive(model.query(f"P({', '.join(model.variables)})"))
    assert counts.keys() <= law.keys()
    assert max(abs(counts[cell] / 20_000 - p) for cell, p in law.items()) < 0.015


@seeds
def test_pooling_private_noise_changes_no_counterfactual(seed, monkeypatch):
    monkeypatch.setattr(marginalising, "POOLED_ABOVE", 0)
    rng, world = random.Random(seed), simple_world(seed)
    kept = rng.sample(world.model.variables, 2)
    small = parse_model(str(world.model.marginalise(set(world.model.variables) - set(kept))))
    query = f"P({kept[0]}, {kept[1]}, {kept[0]}[{kept[1]}], {kept[1]}[{spelt({kept[0]: 1})}])"
    assert small.query(query) == world.model.query(query)


def chain(size):
    links = (f"V{i} = bernoulli(9/10 if V{i - 1} else 1/5)" for i in range(1, size))
    return parse_model("\n".join(["V0 = ber(1/2)", *links, f"A = V{size - 1}", f"B = not V{size - 1}"]))


def test_a_long_hidden_chain_can_be_marginalised():
    model = chain(200)
    small = parse_model(str(model.marginalise([f"V{i}" for i in range(1, 200)])))
    assert small.query("P(A[V0=0], B[V0=1])") == model.query("P(A[V0=0], B[V0=1])")


def test_conditioning_leaves_all_else_untouched():
    model = chain(200)
    selected = model.condition("V2 = 1")
    assert [v for v in selected.variables if selected.equations[v] is not model.equations[v]] == ["V3"]
    assert {u for u in selected.noise if selected.noise[u] is not model.noise[u]} == {"U_V0", "U_V1", "U_V2"}


def test_selection_on_many_unrelated_variables_needs_no_joint_table():
    model = parse_model("\n".join(f"V{i} = ber(1/3); W{i} = V{i}" for i in range(60)))
    event = " and ".join(f"V{i} = 1" for i in range(60))
    assert model.query(f"P({event})").value == Fraction(1, 3**60)
    assert model.condition(event).query("P(W59 = 1)").value == 1


def test_a_block_too_large_is_refused_though_the_query_is_answered():
    model = chain(60)
    with pytest.raises(LimitError, match="needs no such table"):
        model.condition("A = 1")
    assert model.query("P(B[V0=1] = 1 | A=1)").value < Fraction(1, 10**6)


def test_a_model_too_wide_is_refused():
    pairs = [(i, j) for i in range(30) for j in range(i)]
    model = parse_model(
        "\n".join([f"V{i} = ber(1/2)" for i in range(30)] + [f"W{i}_{j} = V{i} + V{j}" for i, j in pairs])
    )
    with pytest.raises(LimitError):
        model.query(f"P(V0 | {', '.join(f'W{i}_{j} < 2' for i, j in pairs)})")


def test_a_large_wide_model_is_refused_before_any_arithmetic(monkeypatch):
    cells = list(product(range(30), repeat=2))
    model = parse_model(
        "\n".join(
            f"V{i}_{j} = " + (f"V{i - 1}_{j} xor V{i}_{j - 1}" if i and j else "ber(1/3)") for i, j in cells
        )
    )
    monkeypatch.delattr("berkson.scm.inference.eliminate")
    with pytest.raises(LimitError):
        model.query("P(V29_29)")


def test_labels_need_no_quotes():
    model = parse_model(PEOPLE)
    assert model.query("P(Y=1 | do(Age=old))").value == Fraction(1, 2)
    assert model.intervene({"Age": "old"}).query("P(Age | Y=1)").rows == {("young",): 0, ("old",): 1}
    assert str(model.query("P(Age)")) == "P(Age)\n  Age\n  young  3/4 (0.75)\n  old    1/4 (0.25)"


@pytest.mark.parametrize(
    ("call", "argument", "message"),
    [
        ("query", "Y", r"expected P\(...\)"),
        ("query", "P(y)", "did you mean Y"),
        ("query", "P(Y=2)", "Y has no value 2"),
        ("query", "P(Age='Old')", "Age has no value 'Old'"),
        ("query", "P(Y | Y=1, Age=young)", "probability 0"),
        ("query", "P(Y | Y=1, Y=0)", "probability 0"),
        ("query", "P(Y | do(U=1))", "U is exogenous"),
        ("query", "P(Y[Age=old, Age=young])", "set twice"),
        ("query", "P(Y[Y=U + 0])", "only to one of its values"),
        ("query", "P(do(Y=1))", r"do\(\) stands by itself"),
        ("query", "P(Y | do(Age=old) and U=1)", r"do\(\) stands by itself"),
        ("query", "E(Age)", "a label has no mean"),
        ("query", "E(Y, U)", "E takes one"),
        ("query", "P(Age and Y)", "not true or false"),
        ("condition", "Y", "not an event"),
        ("condition", "Age and Y", "not true or false"),
        ("condition", "Y[Age=old] = 1", "actual world"),
        ("condition", "Y > 1", "probability 0"),
        ("intervene", "Y=1, Y=0", "twice"),
        ("intervene", {"Y": 0.5}, "no value 1/2"),
        ("marginalise", "Z", "no variable Z"),
        ("sample", 0, "at least 1"),
    ],
)
def test_a_faulty_request_names_its_fault(call, argument, message):
    with pytest.raises(InputError, match=message):
        getattr(parse_model(PEOPLE), call)(argument)
