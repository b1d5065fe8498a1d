"""Random models, and what the definitions say of them by brute force."""

import math
import random
from collections import defaultdict
from dataclasses import dataclass
from fractions import Fraction
from functools import cache, cached_property
from itertools import chain, combinations, product

from berkson.errors import InputError
from berkson.scm import parse_model


def subsets(items):
    return chain.from_iterable(combinations(items, size) for size in range(len(items) + 1))


@dataclass
class World:
    states: dict  # of every variable
    noise: dict  # a block's names -> {its values: their probability}
    equations: dict  # a variable -> (its inputs, {their values: its value})

    @cached_property
    def text(self):
        def rows(table):
            return "{" + "; ".join(f"{', '.join(map(str, key))}: {x}" for key, x in table.items()) + "}"

        lines = ["cyclic", *(f"{v} in 0..{count - 1}" for v, count in self.states.items())]
        lines += [f"{', '.join(names)} ~ {rows(law)}" for names, law in self.noise.items()]
        for v, (inputs, table) in self.equations.items():
            lines.append(
                f"{v} = table({', '.join(inputs)}) {rows(table)}" if inputs else f"{v} = {table[()]}"
            )
        return "\n".join(lines)

    @cached_property
    def model(self):
        return parse_model(self.text)

    @cached_property
    def units(self):
        """Each value of the noise that has a chance, with that chance."""
        names = list(chain(*self.noise))
        return [
            (dict(zip(names, chain(*(key for key, _ in rows)), strict=True)), chance)
            for rows in product(*(law.items() for law in self.noise.values()))
            if (chance := math.prod(p for _, p in rows))
        ]

    def assignments(self, names):
        return [dict(zip(names, x, strict=True)) for x in product(*(range(self.states[v]) for v in names))]

    def solutions(self, known):
        """Every solution of the equations whose variables are not in `known`."""
        found, left = [known], [v for v in self.equations if v not in known]
        while left:
            v = left.pop(0)
            ready = [
                (u, inputs, table)
                for u, (inputs, table) in self.equations.items()
                if u not in known and v in (u, *inputs) and not {u, *inputs}.intersection(left)
            ]
            tried = (x | {v: state} for x in found for state in range(self.states[v]))
            found = [
                x
                for x in tried
                if all(table[tuple(x[i] for i in inputs)] == x[u] for u, inputs, table in ready)
            ]
        return found

    def solve(self, unit, do=None):
        (solution,) = self.solutions(unit | (do or {}))
        return solution

    def is_simple(self):
        return all(
            len(self.solutions(unit | do)) == 1
            for held in subsets(list(self.equations))
            for do in self.assignments(held)
            for unit, _ in self.units
        )

    def law(self, quantity, given=lambda unit: True):
        """The distribution of a function of the unit."""
        law = defaultdict(Fraction)
        for unit, chance in self.units:
            if given(unit):
                law[quantity(unit)] += chance
        total = sum(law.values())
        return {value: p / total for value, p in law.items()}


def random_law(rng, keys, zeros=0.15):
    weights = [0 if rng.random() < zeros else rng.randint(1, 9) for _ in keys]
    weights[0] += not any(weights)
    return {key: Fraction(weight, sum(weights)) for key, weight in zip(keys, weights, strict=True)}


def grid(states, names):
    return list(product(*(range(states[v]) for v in names)))


def any_world(rng, size, loop=0):
    """The first `loop` variables after V0 may read one another, so the result need not be simple."""
    variables, sources = [f"V{i}" for i in range(size)], [f"U{i}" for i in range(rng.randint(3, 4))]
    states = {v: rng.choice((2, 2, 3)) for v in variables + sources}
    blocks = [tuple(sources[:2]), *zip(sources[2:])] if rng.random() < 0.3 else list(zip(sources))
    equations = {}
    for i, v in enumerate(variables):
        reach = variables[: loop + 1] if 0 < i <= loop else variables[:i]
        inputs = [u for u in reach if rng.random() < (0.15 if u == v else 0.6)][-3:]
        inputs += rng.sample(sources, rng.choice((0, 1, 1, 2) if inputs else (1, 2)))
        equations[v] = (inputs, {key: rng.randrange(states[v]) for key in grid(states, inputs)})
    return World(states, {names: random_law(rng, grid(states, names)) for names in blocks}, equations)


def with_loop(rng, world):
    """V1, V2 and V3 feed back: linearly modulo 3, or in an order that the noise picks."""
    states, loop, linear = dict(world.states), ["V1", "V2", "V3"][: rng.choice((2, 3))], rng.random() < 0.5
    states |= dict.fromkeys(loop, 3) if linear else {}
    orders = [rng.sample(loop, len(loop)) for _ in range(states["U0"])]
    equations = {}
    for v, (inputs, _) in world.equations.items():
        mates = [u for u in loop if u != v and v in loop]
        rest = [u for u in inputs if v not in loop or u not in loop]
        rest = ["U0", *(u for u in rest if u != "U0")][:3] if mates and not linear else rest
        slopes, shift = [rng.randrange(3) for _ in mates], defaultdict(lambda v=v: rng.randrange(states[v]))
        table = {}
        for own, x in product(grid(states, rest), grid(states, mates)):
            if linear:
                table[own + x] = (shift[own] + sum(a * b for a, b in zip(slopes, x, strict=True))) % states[v]
            else:
                earlier = [
                    s
                    for u, s in zip(mates, x, strict=True)
                    if orders[own[0]].index(u) < orders[own[0]].index(v)
                ]
                table[own + x] = shift[own, *earlier]
        equations[v] = (rest + mates, table)
    return World(states, world.noise, equations)


@cache
def simple_world(seed):
    """Acyclic for an even seed, and cyclic for an odd one."""
    rng = random.Random(seed)
    while seed % 2:
        world = with_loop(rng, any_world(rng, 5))
        if not parse_fails(world) and not world.model.graph().acyclic:
            return world
    return any_world(rng, 5)


def parse_fails(world):
    try:
        world.model  # noqa: B018
    except InputError as error:
        assert error.reason == "NOT_UNIQUELY_SOLVABLE"
        return True
    return False


@dataclass
class Event:
    names: list
    accepted: set

    def __call__(self, solution):
        return tuple(solution[v] for v in self.names) in self.accepted

    def __str__(self):
        cases = (
            " and ".join(f"{v} = {x}" for v, x in zip(self.names, key, strict=True))
            for key in sorted(self.accepted)
        )
        return " or ".join(cases)


def random_event(rng, world, names, unit=None):
    """An event on `names` that has a chance, and holds for `unit`."""
    solution = world.solve(unit or rng.choice(world.units)[0])
    accepted = {key for key in grid(world.states, names) if rng.random() < 0.3}
    return Event(names, accepted | {tuple(solution[v] for v in names)})


def random_setting(rng, world, among, least=0):
    chosen = rng.sample(among, rng.randint(least, min(2, len(among))))
    return {v: rng.randrange(world.states[v]) for v in chosen}


def spelt(setting):
    return ", ".join(f"{v}={x}" for v, x in setting.items())


def term(v, setting):
    return f"{v}[{spelt(setting)}]" if setting else v


def positive(result):
    return {at: p for at, p in result.rows.items() if p}


def within(graph, larger):
    return (
        set(graph.nodes) == set(larger.nodes)
        and set(graph.directed) <= set(larger.directed)
        and set(graph.bidirected) <= set(larger.bidirected)
    )
