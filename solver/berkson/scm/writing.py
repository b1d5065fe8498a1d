"""Writing a model file, which reads back as the same model."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator
from fractions import Fraction

import numpy as np

from berkson import limits
from berkson.core.factors import Factor
from berkson.scm.equations import blocks_of
from berkson.scm.finite import FiniteModel
from berkson.scm.forms import Form
from berkson.scm.linear import LinearModel
from berkson.scm.model import StructuralModel
from berkson.scm.statements import VERSION
from berkson.scm.structure import in_stages
from berkson.scm.values import BINARY, Value, inferred, name_text, value_text


def model_text(model: StructuralModel) -> str:
    assert isinstance(model, FiniteModel | LinearModel)
    cyclic = len(in_stages(model.equations, model.equations)) < len(model.equations)
    body = _finite(model) if isinstance(model, FiniteModel) else _linear(model)
    lines, size = [], limits.Budget(limits.MODEL_BYTES)  # what cannot be read back is not written
    for line in itertools.chain([f"berkson model {VERSION}"], ["cyclic"] * cyclic, [""], body):
        lines.append(line + "\n")
        size.spend(len(lines[-1].encode()))
    return "".join(lines)


def _linear(model: LinearModel) -> Iterator[str]:
    for u, (kind, first, second) in model.noise.items():
        yield f"{name_text(u)} ~ {kind}({value_text(first)}, {value_text(second)})"
    for bound in model.bounds:
        yield f"given {Form(dict(sorted(bound.terms.items())))} > {value_text(-bound.constant)}"
    yield ""
    for v, form in model.equations.items():
        yield f"{name_text(v)} = {form}"


def _finite(model: FiniteModel) -> Iterator[str]:
    values = model.values
    for block in blocks_of(model.noise, model.noise):
        names, total = ", ".join(map(name_text, block.names)), block.table.sum()
        if len(block.names) == 1 and values[block.names[0]] == BINARY:
            yield f"{names} ~ bernoulli({value_text(Fraction(block.table[1], total))})"
            continue
        cells = np.argwhere(block.table != 0 if block.table.size > 16 else np.ones(block.table.shape))
        for axis, u in enumerate(block.names):
            if inferred(values[u][state] for state in dict.fromkeys(cells[:, axis].tolist())) != values[u]:
                yield _declaration(u, values[u])
        chances = (value_text(Fraction(block.table[tuple(cell)], total)) for cell in cells)
        yield from _braces(f"{names} ~", model, block, cells.tolist(), chances)
    yield ""
    for v, equation in model.equations.items():
        if values[v] != BINARY:
            yield _declaration(v, values[v])
        if equation.source or not equation.names:
            yield f"{name_text(v)} = {equation.source or value_text(values[v][equation.table])}"
            continue
        spelt = [value_text(value) for value in values[v]]
        head = f"{name_text(v)} = table({', '.join(map(name_text, equation.names))})"
        results = (spelt[state] for state in equation.table.flat)
        yield from _braces(head, model, equation, np.ndindex(equation.table.shape), results)


def _declaration(name: str, values: tuple[Value, ...]) -> str:
    if (
        len(values) > 3
        and isinstance(low := values[0], int)
        and values == tuple(range(low, low + len(values)))
    ):
        return f"{name_text(name)} in {value_text(low)}..{value_text(values[-1])}"
    return f"{name_text(name)} in {{{', '.join(map(value_text, values))}}}"


def _braces(
    head: str, model: FiniteModel, table: Factor, cells: Iterable[Iterable[int]], results: Iterable[str]
) -> Iterator[str]:
    spelt = [[value_text(value) for value in model.values[v]] for v in table.names]
    yield head + " {"
    for cell, result in zip(cells, results, strict=True):
        yield f"  {', '.join([column[state] for column, state in zip(spelt, cell, strict=True)])}: {result}"
    yield "}"
