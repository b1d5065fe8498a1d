"""An estimate as plain text."""

from __future__ import annotations

import itertools
import math
import textwrap
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from berkson.core.term import quoted
from berkson.estimation.result import Cell, Estimate, Row, Sensitivity, Worlds
from berkson.explain.worlds import table

_MOST_ROWS = 60
_MOST_CELLS = 10
_MOST_CURVES = 3


def estimate_text(result: Estimate) -> str:
    answer, level = result.answer, f"{100 * result.confidence:g}% interval"
    read = [
        [s.role, s.name, f"{s.rows:,} rows" * bool(s.rows), s.reading, ", ".join(s.variables)]
        for s in result.sources
    ]
    data = read and f"Data:\n{table(read)}"
    sections: list[Any]
    if answer.formula:
        sections = [
            str(replace(answer, derivation=None)),
            data,
            _rows(f"Estimates, by {result.method.replace('-', ' ')}:", result.rows, level),
            _rows("Comparisons:", result.contrasts, level),
            _empty_cells(result),
        ]
    else:
        shown = replace(answer, counterexample=result.worlds.counterexample) if result.worlds else answer
        by_basis = itertools.groupby(result.bounds, lambda row: row.basis)
        sections = [
            str(shown),
            result.worlds and _legend(result.worlds),
            data,
            _rows("There is no corrected number. The sample alone shows:", result.rows, level),
            *(_rows(f"What holds given {basis}:", list(rows), level) for basis, rows in by_basis),
            *map(_curve, result.sensitivity[:_MOST_CURVES]),
            len(result.sensitivity) > _MOST_CURVES and "The other curves are in the JSON.",
            result.suggestions and "\n".join(["What to measure:", *(f"  - {s}" for s in result.suggestions)]),
        ]
    return "\n\n".join(filter(None, [*sections, *map(_paragraph, result.notes)]))


def _paragraph(text: str) -> str:
    return textwrap.fill(text, 100, break_long_words=False, break_on_hyphens=False)


def _number(value: float | None) -> str:
    if value is None:
        return ""
    if math.isinf(value):
        return "infinity"
    return (
        f"{value:,.1f}" if abs(value) >= 100 else f"{value:.3g}" if 0 < abs(value) < 0.001 else f"{value:.4f}"
    )


def _span(low: float | None, high: float | None) -> str:
    return "" if low is None else f"{_number(low)} to {_number(high)}"


def _cell(at: Cell) -> str:
    return ", ".join(
        f"{quoted(v)}={level if level.isprintable() else ascii(level)}" for v, level in at.items()
    )


def _rows(title: str, rows: Sequence[Row], level: str) -> str:
    if not rows:
        return ""
    columns = {
        "": [row.measure for row in rows],
        "at": [_cell(row.at) for row in rows],
        "against": [_cell(row.versus) for row in rows],
        "estimate": [_number(row.estimate) for row in rows],
        "range": [_span(row.least, row.most) for row in rows],
        level: [_span(row.low, row.high) for row in rows],
        "naive": [_number(row.naive) for row in rows],
    }
    kept = [[name, *texts[:_MOST_ROWS]] for name, texts in columns.items() if any(texts)]
    more = f"\n  and {len(rows) - _MOST_ROWS:,} more, in the JSON" * (len(rows) > _MOST_ROWS)
    return f"{title}\n{table(zip(*kept, strict=True))}{more}"


def _empty_cells(result: Estimate) -> str:
    if not result.empty_share:
        return ""
    cells = result.empty_cells
    listing = [[_cell(c.at), f"{c.share:.3%}", f"no row in {c.data}"] for c in cells[:_MOST_CELLS]]
    lines = [f"Empty cells hold {result.empty_share:.2%} of the population{':' if cells else '.'}"]
    lines += [table(listing)] if cells else []
    lines += [f"  and {len(cells) - _MOST_CELLS:,} more, in the JSON"] * (len(cells) > _MOST_CELLS)
    return "\n".join(lines)


def _legend(worlds: Worlds) -> str:
    states = (f"{quoted(v)}: {', '.join(levels)}" for v, levels in worlds.levels.items())
    return _paragraph(
        "Both worlds reproduce your own table of these variables exactly. "
        f"From state 0, the levels are {'; '.join(states)}."
    )


def _curve(curve: Sensitivity) -> str:
    outcome, *group = ({v: level} for v, level in curve.at.items())
    title = f"If units with {_cell(outcome)} were k times as likely as others to be selected"
    header = ["k", f"P({_cell(outcome)}{' | ' * bool(group)}{', '.join(map(_cell, group))})"]
    verdict = ""
    if curve.versus:
        header += [f"at {_cell(curve.versus)}", "odds ratio"]
        verdict = "The graph makes k the same in both groups, so no value of it flips the comparison."
    if not curve.shared:
        title += f", but equally likely at {_cell(curve.versus)}"
        verdict = (
            f"The comparison flips at k = {curve.flips_at:.3g}, or wherever one group's k is that many times "
            f"the other's. Its interval allows a flip from k = {curve.interval_flips_at:.3g}."
        )
    if curve.flipping_strength:
        verdict += (
            " To flip it, a hidden cause of selection and the outcome needs risk ratios of "
            f"{curve.flipping_strength:.3g} with both."
        )
    lines = [
        [f"{p.ratio:.3g}", *map(_number, (p.risk, p.reference_risk, p.odds_ratio))][: len(header)]
        for p in curve.points
    ]
    return "\n".join(filter(None, [_paragraph(f"{title}:"), table([header, *lines]), _paragraph(verdict)]))
