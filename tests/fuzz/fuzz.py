"""Fuzz one target with atheris:  python tests/fuzz/fuzz.py graph -max_total_time=120

A target takes bytes. It may raise a BerksonError; any other exception, a failed assertion or a slow
input is a find, to be mended and kept as a test. To add a target, write a function and list its seeds.
"""

import sys
import tempfile
from contextlib import suppress
from pathlib import Path


def graph(data):
    from berkson.formats import graph_text, parse_graph

    read = parse_graph(data, cyclic=True)
    assert parse_graph(graph_text(read), cyclic=True) == read


def query(data):
    from berkson.errors import InputError
    from berkson.formats import parse_names, parse_query

    text = data.decode(errors="replace")
    with suppress(InputError):
        parse_names(text)
    read = parse_query(text)
    assert parse_query(str(read)) == read


def formula(data):
    from berkson.engine.pose import pose
    from berkson.formats import parse_formula

    problem = pose("Z -> X -> Y -> S; W -> Y; S [selected]", "P(Y | do(X))")
    read = parse_formula(data.decode(errors="replace"), problem)
    assert all(part < i for i, node in enumerate(read.nodes) for part in node.parts)
    assert parse_formula(read.text, problem).nodes


SEEDS = {
    graph: [
        'dag { bb="0,0,1,1" "a b" [exposure,pos="1,2"] {a b} -> c <-> d <- "e\\"\\u00e9" + "f" }',
        "strict digraph G { edge [dir=both]; subgraph s { a:n -> b, c [label=<<b>x</b>>] } /* c */ }",
        "X → Y, Y -> S; S [selected=true] # note",
        "a%20b E @0,1\nc O\n\na%20b c @1,1",
        "a E\nb U\n\n0 1\n1 0",
        'graph [ directed 1 node [ id 0 label "X" latent 1 ] node [ id 1 ] edge [ source 0 target 1 ] ]',
    ],
    query: ['P(Y, "a\\"b" | do(X=1, W), Z=z, S=1)', "P(Y[X], Z_{X} | S=1)", "OR(Y; X | C)"],
    formula: [
        "P(y|do(x)) = sum_{z,x'} P(z|x,S=1) * P(y|X=x',z) P(x') / [Σ_w P(w) 1]",
        r"\frac{f1(Y)}{\sum_y' f1(y')} where f1(Y) = f2() P(Y); f2() = sum_z Ps(z)",
    ],
}


def main(name, *flags):
    import atheris

    with atheris.instrument_imports(include=["berkson"]):
        import berkson.explain.formulas
        import berkson.formats
    target = {target.__name__: target for target in SEEDS}[name]

    def attempt(data):
        with suppress(berkson.errors.BerksonError):
            target(data)

    with tempfile.TemporaryDirectory() as corpus:
        for i, seed in enumerate(SEEDS[target]):
            Path(corpus, str(i)).write_bytes(seed if isinstance(seed, bytes) else seed.encode())
        finds = f"-artifact_prefix={tempfile.gettempdir()}/"
        atheris.Setup([sys.argv[0], corpus, "-timeout=5", finds, *flags], attempt)
        atheris.Fuzz()


if __name__ == "__main__":
    main(*sys.argv[1:])
