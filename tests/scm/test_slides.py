"""Each result of Chen, Zoeter and Mooij's talk, exactly, on random acyclic and cyclic models."""

import math
import random
from itertools import chain

import pytest

from berkson.graph.projection import conditioned, project
from berkson.scm import parse_model
from scm.definitions import (
    positive,
    random_event,
    random_setting,
    simple_world,
    spelt,
    subsets,
    term,
    within,
)

seeds = pytest.mark.parametrize("seed", range(40))


class Case:
    """A model, a selection event on one or two of its variables, and the conditioned model."""

    def __init__(self, seed):
        self.rng = rng = random.Random(seed)
        self.world = world = simple_world(seed)
        self.model = world.model
        self.event = random_event(rng, world, rng.sample(self.model.variables, rng.choice((1, 1, 2))))
        self.rest = [v for v in self.model.variables if v not in self.event.names]
        self.above = self.model.graph().ancestors(self.event.names)
        self.conditioned = self.model.condition(str(self.event))

    def setting(self, least=0):
        return random_setting(self.rng, self.world, self.rest, least)

    def below(self, setting):
        """The part of a setting that is not on ancestors of selection."""
        return {v: x for v, x in setting.items() if v not in self.above}

    def truth(self, settings, selected_under=None):
        """The joint law of the remaining variables in several worlds, given selection in one."""
        solve = self.world.solve
        return self.world.law(
            lambda unit: tuple(x[v] for x in [solve(unit, do) for do in settings] for v in self.rest),
            lambda unit: self.event(solve(unit, selected_under)),
        )


def potential_outcomes(model, names, settings):
    return positive(model.query(f"P({', '.join(term(v, do) for do in settings for v in names)})"))


def assert_counterfactually_equivalent(case, first, *others):
    names = sorted(first.variables)
    settings = [random_setting(case.rng, case.world, names) for _ in range(2)]
    for other in others:
        assert sorted(other.variables) == names
        assert potential_outcomes(other, names, settings) == potential_outcomes(first, names, settings)


def assert_equivalent(case, first, second):
    """The same solution under every intervention, for each value of the noise that both models keep."""
    assert_counterfactually_equivalent(case, first, second)
    names = sorted(first.variables) + sorted(first.noise.keys() & second.noise.keys())
    for v in first.variables:
        do = {u: case.rng.randrange(case.world.states[u]) for u in first.variables if u != v}
        assert potential_outcomes(first, names, [do]) == potential_outcomes(second, names, [do])


@seeds
def test_main_result_1_observational(seed):
    case = Case(seed)
    assert potential_outcomes(case.conditioned, case.rest, [{}]) == case.truth([{}])
    assert positive(case.model.query(f"P({', '.join(case.rest)} | {case.event})")) == case.truth([{}])


@seeds
def test_main_result_2_interventional(seed):
    case = Case(seed)
    do = case.setting(1)
    truth = case.truth([do], case.below(do))
    assert positive(case.conditioned.query(f"P({', '.join(case.rest)} | do({spelt(do)}))")) == truth
    assert potential_outcomes(case.conditioned.intervene(do), case.rest, [{}]) == truth


@seeds
def test_main_result_3_counterfactual_by_twinning(seed):
    case = Case(seed)
    do, other = case.setting(), case.setting(1)
    twin = case.conditioned.twin().intervene(do | {f"{v}'": x for v, x in other.items()})
    names = case.rest + [f"{v}'" for v in case.rest]
    assert potential_outcomes(twin, names, [{}]) == case.truth([do, other], case.below(do))


@seeds
def test_main_result_4_potential_outcomes(seed):
    case = Case(seed)
    case.rest = case.rest[-3:]
    settings = [case.setting() for _ in range(3)]
    truth = case.truth(settings)
    assert potential_outcomes(case.conditioned, case.rest, settings) == truth
    terms = ", ".join(term(v, do) for do in settings for v in case.rest)
    assert positive(case.model.query(f"P({terms} | {case.event})")) == truth


@seeds
def test_the_noise_merges_by_the_finest_partition(seed):
    case = Case(seed)
    blocks = list(case.world.noise)
    selected = [unit for unit, _ in case.world.units if case.event(case.world.solve(unit))]

    def count(part):
        return len({tuple(unit[u] for u in chain(*part)) for unit in selected})

    splitting = [set(p) for p in subsets(blocks) if count(p) * count(set(blocks) - set(p)) == len(selected)]
    finest = {frozenset(chain(*set.intersection(*(p for p in splitting if b in p)))) for b in blocks}
    assert set(map(frozenset, case.model.condition(str(case.event), keep=True).blocks)) == finest


def test_parity_ties_three_bits_that_are_pairwise_independent():
    model = parse_model(
        "A ~ ber(1/2); B ~ ber(1/2); C ~ ber(1/2); D ~ ber(1/2); S = (A xor B xor C) or not D"
    )
    assert model.condition("S = 0", keep=True).blocks == [("A", "B", "C"), ("D",)]


@seeds
def test_conditioning_and_marginalising_keep_a_model_simple_or_acyclic(seed):
    case = Case(seed)
    for derived in (case.conditioned, case.model.marginalise(case.event.names)):
        saved = parse_model(str(derived))  # which checks that it is simple
        assert saved.graph() == derived.graph()
        assert derived.graph().acyclic or not case.model.graph().acyclic
        assert_equivalent(case, derived, saved)


@seeds
def test_conditioning_commutes_with_intervening_on_a_non_ancestor(seed):
    case = Case(seed)
    do = case.below(dict.fromkeys(case.rest[-2:], 0))
    assert_equivalent(
        case, case.conditioned.intervene(do), case.model.intervene(do).condition(str(case.event))
    )


def test_conditioning_does_not_commute_with_intervening_on_an_ancestor():
    model = parse_model("U ~ ber(1/2); T = U; Y = U; S = bernoulli(9/10 if T else 1/10)")
    assert model.condition("S=1").intervene("T=1").query("P(Y=1)").value * 10 == 9
    assert model.intervene("T=1").condition("S=1").query("P(Y=1)").value * 10 == 5


@seeds
def test_conditioning_commutes_with_marginalising(seed):
    case = Case(seed)
    hidden = case.rng.sample(case.rest, case.rng.randint(1, 2))
    first, second = (
        case.conditioned.marginalise(hidden),
        case.model.marginalise(hidden).condition(str(case.event)),
    )
    assert_equivalent(case, first, second)
    assert first.graph() == second.graph()


@seeds
def test_conditioning_commutes_with_conditioning(seed):
    case = Case(seed)
    unit = next(unit for unit, _ in case.world.units if case.event(case.world.solve(unit)))
    first, second = (
        str(case.event),
        str(random_event(case.rng, case.world, [case.rng.choice(case.rest)], unit)),
    )
    model = case.model
    assert_counterfactually_equivalent(
        case,
        model.condition(f"{first}, {second}"),
        model.condition(first).condition(second),
        model.condition(second).condition(first),
    )


@seeds
def test_marginalising_keeps_every_potential_outcome(seed):
    case = Case(seed)
    settings = [case.setting(), case.setting()]
    case.model, case.event = case.model.marginalise(case.event.names), lambda solution: True
    assert potential_outcomes(case.model, case.rest, settings) == case.truth(settings)


@seeds
def test_marginalising_commutes_with_intervening(seed):
    case = Case(seed)
    hidden, do, model = case.event.names, case.setting(1), case.model
    assert_equivalent(case, model.marginalise(hidden).intervene(do), model.intervene(do).marginalise(hidden))


@seeds
def test_marginalising_commutes_with_marginalising(seed):
    case = Case(seed)
    first, second, model = case.event.names, [case.rng.choice(case.rest)], case.model
    at_once = model.marginalise(first + second)
    assert_equivalent(case, at_once, model.marginalise(first).marginalise(second))
    assert_equivalent(case, at_once, model.marginalise(second).marginalise(first))


@pytest.mark.parametrize("seed", range(120))
def test_a_derived_models_graph_lies_within_the_derived_graph(seed):
    case = Case(seed)
    graph = case.model.graph()
    assert within(case.model.marginalise(case.event.names).graph(), project(graph, case.rest))
    assert within(
        case.conditioned.graph(), project(conditioned(graph.with_selection(case.event.names)), case.rest)
    )


@seeds
def test_separation_in_the_conditioned_graph_is_independence_in_the_selected_group(seed):
    case = Case(seed)
    graph = project(conditioned(case.model.graph().with_selection(case.event.names)), case.rest)
    law = case.truth([{}])

    def chance(names, at):
        places = [case.rest.index(v) for v in names]
        return sum(p for x, p in law.items() if all(x[i] == at[i] for i in places))

    for a, b in (pair for pair in subsets(case.rest) if len(pair) == 2):
        for given in subsets([v for v in case.rest if v not in (a, b)]):
            for at in law if graph.separated([a], [b], given) else ():
                joint = chance([a, b, *given], at) * chance(given, at)
                assert joint == math.prod(chance([v, *given], at) for v in (a, b))


@seeds
def test_every_simple_model_meets_the_natural_bound(seed):
    case = Case(seed)
    (t, y), model = case.rng.sample(case.rest, 2), case.conditioned
    both, treated, effect = (
        model.query(q).value for q in (f"P({t}=1, {y}=1)", f"P({t}=1)", f"P({y}=1 | do({t}=1))")
    )
    assert both <= effect <= both + 1 - treated
