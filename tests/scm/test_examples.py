import re
import runpy
from fractions import Fraction
from pathlib import Path

import pytest

from berkson.scm import parse_model

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture
def output(capsys):
    def run(name):
        runpy.run_path(EXAMPLES / f"{name}.py")
        return re.sub(" +", " ", capsys.readouterr().out)

    return run


@pytest.mark.parametrize(("d", "e"), [(Fraction(1, 10), Fraction(1, 20)), (Fraction(2, 7), Fraction(3, 5))])
def test_the_car_mechanics_table_is_the_talks(d, e):
    text = (EXAMPLES / "car_mechanic.scm").read_text().replace("= 1/10", f"= {d}").replace("= 1/20", f"= {e}")
    model, broken = parse_model(text), d + (1 - d) * e
    table = {(0, 0): d * e / broken, (0, 1): d * (1 - e) / broken, (1, 0): (1 - d) * e / broken, (1, 1): 0}
    assert model.condition("S0=0").query("P(U_B, U_E)").rows == table
    assert model.condition("S0=0").blocks == [("U_B", "U_E")]
    assert model.condition("S0=1").blocks == [("U_B",), ("U_E",)]


def test_car_mechanic(output):
    assert "P(S1=1 | do(B1=1)) 19/29 19/29 19/20\nP(S1=1 | do(E1=1)) 9/29 9/29 9/10\n" in output(
        "car_mechanic"
    )


def test_covid(output):
    everyone, cases = output("covid").split("Confirmed cases")
    assert "P(F | do(C)) P(F | C)" in everyone
    assert "A <-> C\n P(F | do(C)) not recoverable" in cases
    effect, association = map(Fraction, re.findall(r"= (\S+) \(", cases))
    assert effect < 0 < association


def test_natural_bound(output):
    text = output("natural_bound")
    assert "9/10 <= P(Y=1 | do(T=1)) <= 1" in text
    assert "P(Y=1 | do(T=1), S=1) = 1/2 (0.5), outside the bound" in text


def test_reichenbach(output):
    _, none, *rows = output("reichenbach").splitlines()
    assert none.split() == ["0", "1/2", "1/2", "none"]
    assert len(rows) == 15
    assert all(Fraction(row.split()[0]) > 0 and "->" in row for row in rows)
    assert rows[2].removesuffix("a common cause") == rows[3].removesuffix("latent selection")


def test_the_manual_names_tests_that_exist():
    named = re.findall(
        r"`(test_\w+)`", (EXAMPLES.parent / "docs/latent-selection.md").read_text(encoding="utf-8")
    )
    source = "".join(path.read_text(encoding="utf-8") for path in Path(__file__).parent.glob("test_*.py"))
    assert named
    assert [name for name in named if f"def {name}(" not in source] == []
