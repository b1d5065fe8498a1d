"""The referee's script accepts every true counterexample and no damaged one."""

import ast
import subprocess
import sys
from dataclasses import replace
from fractions import Fraction

import pytest

from berkson import EvidenceError, Graph, Mechanism, Query, ask, pose, solve
from berkson.engine.ask import solve_quickly
from berkson.explain.script import counterexample_script
from definitions import random_problem

LEMMA_1 = ask("X -> Y -> S", "P(Y | X)", selection=["S"])


def run(answer, **changes):
    exec(counterexample_script(answer.problem, replace(answer.counterexample, **changes)), {})


@pytest.mark.parametrize("kind", ["conditional", "effect", "inside", "odds"])
def test_random_counterexamples(kind, capsys):
    answers = [solve_quickly(random_problem(seed, kind, seed % 2)) for seed in range(40)]
    answers.append(ask("X -> Y -> S; X -> S", "OR(Y, X)", selection=["S"]))
    for answer in answers:
        if answer and (pair := answer.counterexample):
            run(answer)
            assert f"{pair.first_value} in the first and {pair.second_value} in" in capsys.readouterr().out


def test_a_long_path_a_large_hedge_and_a_potential_outcome(capsys):
    path = "X -> Y; Y <- V0; " + "; ".join(f"V{i} -> V{i + 1}" for i in range(400)) + "; V400 -> S"
    hedge = "; ".join(f"V{i} -> V{i + 1}; V{i} <-> V{i + 1}" for i in range(30))
    run(ask(path, "P(Y | X)", selection=["S"]))
    run(ask(hedge, f"P(V30 | do({', '.join(f'V{i}' for i in range(30))}))", no_selection=True))
    run(ask("X -> Y; X <-> Y; X -> S", "P(Y[X] | S=1)", selection=["S"]))
    assert capsys.readouterr().out.count("not recoverable") == 3


def y_is(*entries, parents=()):
    return (Mechanism("Y", parents, tuple(map(Fraction, entries))),)


@pytest.mark.parametrize(
    ("changes", "complaint"),
    [
        ({"second": y_is("1/3", "2/3")}, "same data"),
        ({"second": y_is("1/3", "1/3")}, "valid table"),
        ({"second": y_is("1/10", "9/10", "1/10", "9/10", parents=("S",))}, "edge"),
        ({"first": y_is(0, 1), "second": y_is(0, 1)}, "positive"),
        ({"second": LEMMA_1.counterexample.first}, "differ"),
        ({"first_value": Fraction(1, 7)}, "as stated"),
        ({"second": y_is(*["1/10", "9/10"] * 4, parents=("X", "X"))}, "each parent once"),
        ({"second": y_is(*["1/10", "9/10"] * 2, parents=("Y",))}, "edge"),
        ({"second": (y_is("1/10", "9/10", 0)[0]._replace(states=3),)}, "same states"),
        ({"at": {"Y": 1, "X": 2}}, "states exist"),
    ],
)
def test_a_damaged_pair_fails(changes, complaint):
    with pytest.raises(SystemExit, match=complaint):
        run(LEMMA_1, **changes)


def test_a_second_table_for_a_variable_is_not_dropped():
    with pytest.raises(EvidenceError, match="two mechanisms"):
        run(LEMMA_1, second=y_is("1/3", "2/3") + LEMMA_1.counterexample.second)


def test_it_stands_alone_and_names_stay_text(tmp_path):
    x, y = "'''\"\"\"\n#\\", "__import__('os')._exit(7)\x1b[2J é"
    answer = solve(pose(Graph([(x, y), (y, "S")], selection=["S"]), Query((y,), given=(x,))))
    script = counterexample_script(answer.problem, answer.counterexample)
    imports = [node for node in ast.walk(ast.parse(script)) if isinstance(node, ast.Import | ast.ImportFrom)]
    modules = {getattr(node, "module", alias.name) for node in imports for alias in node.names}
    assert modules <= sys.stdlib_module_names
    (tmp_path / "referee.py").write_text(script, encoding="utf-8")
    printed = subprocess.check_output([sys.executable, "-I", "-S", "-O", tmp_path / "referee.py"])
    assert b"not recoverable" in printed
    assert b"\x1b" not in printed
