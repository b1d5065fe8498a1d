"""An estimate as titled tables of text, for a report to set in HTML or LaTeX."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from berkson.core.term import quoted
from berkson.explain.panels import MOST_ROWS

if TYPE_CHECKING:
    from berkson.estimation.result import Cell, Estimate, Row


class Section(NamedTuple):
    """A sentence, and the table that it introduces, if any. The first row holds the headings."""

    sentence: str
    table: Sequence[Sequence[str]] = ()


def estimate_sections(result: Estimate) -> list[Section]:
    sources = [(s.name, s.role, f"{s.rows:,}" if s.rows else "", s.reading) for s in result.sources]
    if result.answer.formula:
        titled = [
            (f"Corrected, by {result.method.replace('-', ' ')}", result.rows),
            ("Comparisons", result.contrasts),
        ]
    else:
        titled = [("There is no corrected number. The sample alone shows", result.rows)]
        by_basis = itertools.groupby(result.bounds, lambda row: row.basis)
        titled += [(f"What holds given {basis}", tuple(rows)) for basis, rows in by_basis]
    sections = [Section("Data:", [("Source", "Role", "Rows", "Read as"), *sources])] if sources else []
    sections += [_rows(title, rows, result.confidence) for title, rows in titled if rows]
    if result.empty_share:
        sections.append(Section(f"Cells with no data hold {result.empty_share:.2%} of the population."))
    return sections + [Section(note) for note in result.notes]


def _rows(title: str, rows: Sequence[Row], confidence: float) -> Section:
    shown = rows[:MOST_ROWS]
    columns = {
        "Measure": [row.measure for row in shown],
        "At": [_cell(row.at) for row in shown],
        "Against": [_cell(row.versus) for row in shown],
        "Estimate": [_figures(row.estimate) for row in shown],
        "Range": [_figures(row.least, row.most) for row in shown],
        f"{100 * confidence:g}% interval": [_figures(row.low, row.high) for row in shown],
        "Naive": [_figures(row.naive) for row in shown],
    }
    table = zip(*([heading, *cells] for heading, cells in columns.items() if any(cells)), strict=True)
    part = f" (the first {len(shown)} of {len(rows):,} rows)" if len(shown) < len(rows) else ""
    return Section(f"{title}{part}:", list(table))


def _cell(at: Cell) -> str:
    return ", ".join(f"{quoted(v)}={level}" for v, level in at.items())


def _figures(*values: float | None) -> str:
    return " to ".join(f"{v:,.1f}" if abs(v) >= 1000 else f"{v:#.4g}" for v in values if v is not None)
