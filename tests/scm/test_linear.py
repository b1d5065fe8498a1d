import math
import random
from fractions import Fraction
from functools import cache

import numpy as np
import pytest

from berkson.errors import InputError, LimitError
from berkson.graph.projection import project
from berkson.scm import condition_graph, parse_model
from scm.definitions import within

seeds = pytest.mark.parametrize("seed", range(12))
NORMAL = "U ~ normal(0, 1); W ~ normal(0, 1); X = U; Y = W; S = X + Y"
SQUARE = "U ~ uniform(0, 1); W ~ uniform(0, 1); X = U; Y = W; S = X + Y"


@cache
def random_model(seed):
    """V = B V + U, with feedback for an odd seed. B is small, so the model is simple."""
    rng = random.Random(seed)
    slopes = np.array(
        [[rng.choice((-2, 0, 1, 2)) * (j < i or (seed % 2 and j != i)) for j in range(5)] for i in range(5)]
    )
    law = "normal(1, 2)" if seed % 4 < 2 else "uniform(-1, 3)"
    lines = [
        f"U{i} ~ {law}; V{i} = U{i} + ({' + '.join(f'{b} * V{j}' for j, b in enumerate(row))}) / 10"
        for i, row in enumerate(slopes)
    ]
    draws = np.random.default_rng(seed)
    noise = draws.normal(1, 2, (5, 200_000)) if "normal" in law else draws.uniform(-1, 3, (5, 200_000))
    return parse_model("\n".join(["cyclic", *lines])), slopes / 10, noise


@seeds
def test_selected_potential_outcomes_agree_with_a_simulation(seed):
    model, slopes, noise = random_model(seed)
    actual = np.linalg.solve(np.eye(5) - slopes, noise)
    chosen = (actual[4] > 0.5) & (actual[4] < 3)
    cut = np.diag([1, 0, 1, 1, 1])
    v = np.linalg.solve(np.eye(5) - cut @ slopes, cut @ noise[:, chosen] + [[0], [2], [0], [0], [0]])
    selected = parse_model(str(model.condition("0.5 < V4 < 3")))
    for query, truth in {
        "E(V3[V1=2]": v[3].mean(),
        "Cov(V3[V1=2], V2[V1=2]": np.cov(v[3], v[2])[0, 1],
        "P(V3[V1=2] > V0": (v[3] > actual[0, chosen]).mean(),
    }.items():
        assert model.query(f"{query} | 0.5 < V4 < 3)").value == pytest.approx(truth, abs=0.07)
        assert selected.query(f"{query})").value == pytest.approx(truth, abs=0.07)
    sample = selected.intervene({"V1": 2}).sample(50_000)
    assert [sample[f"V{i}"].mean() for i in range(4)] == pytest.approx(v[:4].mean(axis=1), abs=0.05)


@seeds
def test_the_operations_keep_a_model_linear_and_commute(seed):
    model = random_model(seed)[0]

    def assert_same(first, second):
        read = parse_model(str(second))
        assert type(read) is type(model)
        assert (first.equations, set(map(frozenset, first.blocks))) == (
            read.equations,
            set(map(frozenset, read.blocks)),
        )
        assert sorted(map(sorted, (b.terms.items() for b in first.bounds))) == sorted(
            map(sorted, (b.terms.items() for b in read.bounds))
        )

    selected = model.condition("V2 > 1")
    assert_same(selected.marginalise("V1"), model.marginalise("V1").condition("V2 > 1"))
    assert_same(selected.condition("V3 < 2"), model.condition("V3 < 2, V2 > 1"))
    assert_same(model.marginalise("V1").marginalise("V3"), model.marginalise("V3").marginalise("V1"))
    assert_same(model.marginalise("V1").intervene("V3=1"), model.intervene("V3=1").marginalise("V1"))
    if "V4" not in model.graph().ancestors(["V2"]):
        assert_same(selected.intervene("V4=1"), model.intervene("V4=1").condition("V2 > 1"))
    assert within(selected.graph(), condition_graph(model.graph().with_selection("V2")).graph)
    assert within(model.marginalise("V2").graph(), project(model.graph(), selected.variables))


@pytest.mark.parametrize(
    ("text", "query", "method", "value"),
    [
        (NORMAL, "Cov(S, X)", "exact", 1),
        (NORMAL, "E(S[X=1/3] - S[X=0] | S > 0)", "exact", Fraction(1, 3)),
        (NORMAL, "E(X | S > 0)", "closed form", 1 / math.sqrt(math.pi)),
        (NORMAL, "E(X | S <= 0)", "closed form", -1 / math.sqrt(math.pi)),
        (NORMAL, "Cov(X, Y | S > 0)", "closed form", -1 / math.pi),
        (NORMAL, "E(X | X > 20)", "closed form", 20.049753068527842),
        (NORMAL, "P(X > 1 | X > 0, Y > 5)", "closed form", math.erfc(1 / math.sqrt(2))),
        (NORMAL, "P(X > 0 | S > 0)", "sampled", 3 / 4),
        (NORMAL, "P(X < 0 | X > 1)", "exact", 0),
        (NORMAL, "P(X >= 1 | do(X=1))", "exact", 1),
        (NORMAL, "P(X > 1 | do(X=1))", "exact", 0),
        (SQUARE, "E(S | X > 1/2)", "exact", Fraction(5, 4)),
        (SQUARE, "P(X < 3/4, Y < 1/3 | X > 1/2)", "exact", Fraction(1, 6)),
        (SQUARE, "Cov(X, Y | S > 1)", "sampled", -1 / 36),
        (SQUARE, "E(X | S > 0.8)", "sampled", (1 / 2 - 0.32 * 0.8 / 3) / 0.68),
    ],
)
def test_a_result_says_how_it_was_found(text, query, method, value):
    result = parse_model(text).query(query)
    assert result.method == method
    assert result.value == (
        value if method == "exact" else pytest.approx(value, abs=4 * result.standard_error + 1e-9)
    )
    assert (method in str(result)) == (method != "exact")
    assert result.standard_error < 0.002


@pytest.mark.parametrize(
    ("text", "event", "merged"),
    [
        (SQUARE, "S > 0.8", True),
        (SQUARE, "S > 0", False),
        (NORMAL, "X > 0, Y > 0", False),
        (NORMAL, "X > 0, Y > 0, S > 0", False),
        (NORMAL, "X > 0, Y > 0, S > 1", True),
    ],
)
def test_noise_merges_only_if_the_selected_region_is_no_product(text, event, merged):
    assert bool(parse_model(text).condition(event, keep=True).marginalise("S").graph().bidirected) == merged


def test_effects_are_products_of_slopes_round_the_loop():
    model = parse_model("cyclic; U ~ normal(0, 1); X = U; M = 2 * X + Y / 6; Y = 3 * M + X + U")
    assert [effect.value for effect in model.mediation("X", "Y", "M", given="Y > 0")] == [14, 1, 13]


@pytest.mark.parametrize(
    ("text", "query", "message"),
    [
        (NORMAL + "; Z = X * Y", "", "is linear"),
        (NORMAL + "; B ~ ber(1/2)", "", "each noise is normal"),
        ("U ~ normal(0, 0)", "", "must be positive"),
        ("cyclic; U ~ normal(0, 1); X = 2 * Y + U; Y = X / 2 + Z; Z = X", "", "X, Y have no solution"),
        (SQUARE + "; let c = 2; given S > c", "", "probability 0"),
        (NORMAL, "E(X | X > 0, Y > 0, S < 0)", "probability 0"),
        (NORMAL, "E(X | S = 1)", "inequalities"),
        (NORMAL, "P(X)", "inequalities"),
        (NORMAL, "E(S | do(X))", "needs a value"),
        (NORMAL, "E(1e400 * X | S > 0)", "floating point"),
    ],
)
def test_faults_are_named(text, query, message):
    with pytest.raises(InputError, match=message):
        parse_model(text).query(query)


def test_a_group_too_rare_to_sample_is_refused():
    with pytest.raises(LimitError, match="too rare"):
        parse_model(SQUARE).query("E(X | S > 1.9999)")


def test_an_equation_may_have_noise_of_its_own():
    model = parse_model("X = normal(1, 2); U_Y = 5; Y = 3 * X + normal(0, 1) - 2 * uniform(0, 3)")
    assert model.blocks == [("U_X",), ("U_Y_2",), ("U_Y_3",)]
    for same in (model, parse_model(str(model))):
        assert (same.query("E(Y)").value, same.query("Cov(Y, Y)").value) == (0, 40)
    with pytest.raises(InputError, match="no variable U_X"):
        parse_model("X = normal(0, 1); Y = U_X")
    with pytest.raises(InputError, match="constant parameters"):
        parse_model("X = normal(0, 1); Y = normal(X, 1)")
