"""Fuzz model files with atheris:  python tests/fuzz/models.py -max_total_time=120

The input is a model file, and after `??` a query and then an event. Anything but a BerksonError is a find.
"""

import sys
import tempfile
from contextlib import suppress
from pathlib import Path

SEEDS = [
    " ?? ".join(parts)
    for parts in [
        (
            "berkson model 1\nlet d = 1/10\nU ~ ber(1 - d); B = U; S = B and not U or B xor 1",
            "P(S[B=1] | B)",
            "B = 1",
        ),
        (
            "A in {a, b}; A = {a: 0.5, b: 1/2}; Y = table(A) {a: ber(.1); else: 1}",
            "E(Y[A] - Y | A = a)",
            "A in {a}",
        ),
        (
            "cyclic; U, W ~ {0, 1: 1/3; 2, 0: 2/3}; X, Y in 0..2; X = (Y + U) % 3; Y = (2 * X + W) % 3",
            "Cov(X, Y)",
            "0 < X < 3",
        ),
        (
            '"a b" = choice(-1, 2); M = abs("a b") if "a b" > 0 else min(1, 2) // 1; Y = M',
            'P(Y[M["a b"=2]] = 1)',
            "M != 1",
        ),
        (
            "U ~ normal(0, 1); W ~ uniform(0, 2); given U > W; X = -U / 2; Y = 3 * X + W",
            "E(Y | do(X=1), Y < 9)",
            "X <= 0",
        ),
        ("cyclic; U ~ normal(1, 2); X = Y / 2 + U; Y = X - 1", "P(X > 1, Y < 3 | X > 0)", "Y > 0"),
    ]
]


def model(data):
    from berkson.errors import BerksonError
    from berkson.scm import parse_model

    text, query, event = [*data.decode(errors="replace").split("??"), "", ""][:3]
    read = parse_model(text)

    def round_trip(written):
        text, graph = str(written), written.graph()
        try:
            again = parse_model(text)
        except ValueError as error:
            raise AssertionError(text) from error
        assert again.graph() == graph
        assert getattr(again, "values", None) == getattr(written, "values", None)

    for step in (
        lambda: round_trip(read),
        lambda: round_trip(read.twin().marginalise(read.variables[:1])),
        lambda: round_trip(read.condition(event)),
        lambda: round_trip(read.intervene(event)),
        lambda: str(read.query(query, draws=10)),
        lambda: read.sample(2),
    ):
        with suppress(BerksonError):
            step()


def main(*flags):
    import atheris

    with atheris.instrument_imports(include=["berkson.scm"]):
        import berkson.scm.writing

    def attempt(data):
        with suppress(berkson.errors.BerksonError):
            model(data)

    with tempfile.TemporaryDirectory() as corpus:
        for i, seed in enumerate(SEEDS):
            Path(corpus, str(i)).write_bytes(seed.encode())
        finds = f"-artifact_prefix={tempfile.gettempdir()}/"
        atheris.Setup([sys.argv[0], corpus, "-timeout=20", finds, *flags], attempt)
        atheris.Fuzz()


if __name__ == "__main__":
    main(*sys.argv[1:])
