"""Which column is which variable, and what one row stands for."""

from __future__ import annotations

import enum
import math
import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from itertools import accumulate

from berkson.errors import InputError, listed
from berkson.estimation.data import spelling
from berkson.estimation.data.files import Sheet
from berkson.estimation.data.spelling import level_key, name_key
from berkson.graph.graph import Graph

MANY_VALUES = 25  # a numeric variable with more is a measurement, and not a set of codes
_ROUNDING = 0.05  # of a total of shares

_COUNT = re.compile(
    r"^(n|f|num|number|units|persons|people|obs|obs_value|anzahl|effectif|n_\w*|ncases|ncontrols)$"
    r"|(^|_)(counts?|cnt|freq|frequency|total|pop|population)$"
)
_SHARE = re.compile(
    r"(^|_)(shares?|prop|proportion|pct|percent|percentage|prob|probability|prevalence)$|^[p%]$"
)
_WEIGHT = re.compile(
    r"weight|wgt|wght|gewicht|poids|peso|pond|waga|wts?\d?$|^wt_?[a-z]|^w\d$|(^|_)w(_|$)"
    r"|^([psfd]w|s?ip[cts]?w|raked|factor|fexp|expansion)$"
)


class Unit(enum.Enum):
    ROWS = "each row counts once"
    COUNTS = "counts"
    WEIGHTS = "survey weights"
    SHARES = "shares"


@dataclass(frozen=True)
class Layout:
    """Columns by position. A row is in the sample when each of `selected` has its level."""

    sheet: Sheet
    variables: dict[str, int]
    selected: dict[int, str]
    weight: int | None
    unit: Unit

    def values(self, column: int) -> list[str]:
        return _values(self.sheet, column)

    def mark(self, column: int) -> str:
        return _mark(self.sheet, column)


def is_measurement(values: Collection[str]) -> bool:
    """Whether the values are many, and mostly numbers."""
    distinct = set(values)
    enough = max(MANY_VALUES, len(distinct) // 2)
    return any(count > enough for count in accumulate(map(spelling.looks_numeric, distinct)))


def lay_out(sheet: Sheet, graph: Graph) -> Layout:
    data = sheet.data
    found = _match(sheet, graph)
    selected = {found.pop(s): "1" for s in graph.selection if s in found}
    if data.selected:
        column, equals, level = data.selected.partition("=")
        selected = {find(sheet, column): level_key(level) if equals else "1"}
    declared = data.count or data.weight
    weight = None if not declared or name_key(declared) == "none" else find(sheet, declared)
    variables = {v: i for v, i in found.items() if i != weight}
    if not variables:
        message = (
            f"no column is named as a variable of the graph: it has {listed(sheet.header)}, and the graph "
            f"has {listed(graph.observed)} (--column VARIABLE=COLUMN pairs them)"
        )
        raise sheet.error(message, "NO_COLUMN")
    if not declared:
        _refuse_undeclared(sheet, [*variables.values(), *selected])
    unit = Unit.ROWS if weight is None else _unit(sheet, weight, [*variables.values(), *selected])
    return Layout(sheet, variables, selected, weight, unit)


def find(sheet: Sheet, name: str) -> int:
    places = [i for i, title in enumerate(sheet.header) if title.strip() == name.strip()]
    places = places or [i for i, title in enumerate(sheet.header) if name_key(title) == name_key(name)]
    if not places:
        raise sheet.error(f"it has no column {listed([name])}, only {listed(sheet.header, 20)}", "NO_COLUMN")
    if len(places) > 1:
        raise sheet.error(f"{len(places)} columns are named {listed([name])}", "REPEATED_COLUMN")
    return places[0]


def _match(sheet: Sheet, graph: Graph) -> dict[str, int]:
    titles = {title.strip() for title in sheet.header}
    keys = set(map(name_key, titles))
    renamed = sheet.data.columns
    graph.known(renamed)
    found = {v: find(sheet, column) for v, column in renamed.items() if name_key(column) in keys}
    taken = set(found.values())
    others = [v for v in graph.nodes if v not in found and name_key(v) in keys and v not in graph.latent]
    exact = {v: find(sheet, v) for v in others if v in titles}
    loose = {v: i for v in others if v not in titles and (i := find(sheet, v)) not in exact.values()}
    if len(set(loose.values())) < len(loose):
        raise sheet.error(f"one column could be more than one of {listed(loose)}", "REPEATED_COLUMN")
    return found | {v: i for v, i in (exact | loose).items() if i not in taken}


def _values(sheet: Sheet, column: int) -> list[str]:
    return [v for v in dict.fromkeys(row[column] for row in sheet.first) if not spelling.is_missing(v)]


def _mark(sheet: Sheet, column: int) -> str:
    if sheet.typed[column]:
        return "."
    try:
        return sheet.data.decimal or spelling.decimal_mark(_values(sheet, column), sheet.separator not in ",")
    except InputError as error:
        raise sheet.error(f"in the column {sheet.title(column)}, {error}", error.reason) from None


def _is_table(sheet: Sheet, by: Iterable[int]) -> bool:
    """Whether the rows are the cells of a table by these columns: none twice, and most of them there."""
    columns = list(by)
    cells = {tuple(row[i] for i in columns) for row in sheet.first}
    if not sheet.whole or len(cells) < len(sheet.first):
        return False
    levels = [{cell[i] for cell in cells} for i in range(len(columns))]
    return 2 * len(cells) > math.prod(map(len, levels)) and not any(map(is_measurement, levels))


def _tabulates(sheet: Sheet, column: int, used: Sequence[int]) -> bool:
    """Whether the file is a table by the graph's variables, or by those and others that the graph lacks."""
    if _is_table(sheet, used):
        return True
    others = [i for i in range(len(sheet.header)) if i != column and i not in used]
    return len(others) < 20 and _is_table(
        sheet, [*used, *(i for i in others if 2 * len(_values(sheet, i)) <= len(sheet.first))]
    )


def _refuse_undeclared(sheet: Sheet, used: Sequence[int]) -> None:
    named: list[str] = []
    shaped: list[str] = []
    for i, title in enumerate(sheet.header):
        suggestive = any(pattern.search(name_key(title)) for pattern in (_COUNT, _SHARE, _WEIGHT))
        values = _values(sheet, i) if i not in used and (suggestive or sheet.whole) else []
        if 2 * sum(map(spelling.looks_numeric, values)) > len(values) and values != ["1"]:
            if suggestive:
                named.append(title.strip())
            elif not named and not shaped and _tabulates(sheet, i, used):
                shaped.append(title.strip())
    if suspects := named or shaped:
        message = (
            f"the column {listed(suspects)} looks like a weight or a count: declare it "
            f"(--weight {listed(suspects[:1])}), or say that rows count once each (--weight none)"
        )
        raise sheet.error(message, "UNDECLARED_WEIGHT")


def _unit(sheet: Sheet, column: int, used: Sequence[int]) -> Unit:
    """The three give the same estimate, and different intervals."""
    if sheet.data.count:
        return Unit.COUNTS
    title, mark, values = name_key(sheet.header[column]), _mark(sheet, column), _values(sheet, column)
    shares = _SHARE.search(title) or any("%" in value for value in values)
    counts = _COUNT.search(title) and not _WEIGHT.search(title)
    if shares and sheet.whole:
        total = sum(spelling.number(row[column].strip().removesuffix("%"), mark) or 0 for row in sheet.first)
        if any(math.isclose(total, whole, rel_tol=_ROUNDING) for whole in (1, 100)):
            return Unit.SHARES
        message = (
            f"the shares in {sheet.title(column)} add up to {total:.4g}, and not to 1 or 100%: "
            "give each row's share of the whole, or call the column weight"
        )
        raise sheet.error(message, "BAD_WEIGHT")
    table = _tabulates(sheet, column, used)
    if (counts or table) and all(n == int(n) for v in values if (n := spelling.number(v, mark))):
        return Unit.COUNTS
    return Unit.SHARES if table else Unit.WEIGHTS
