"""One pass of DuckDB over a data set gives its cells: the distinct rows, each with its total weight."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from berkson import limits
from berkson.errors import listed
from berkson.estimation.data import spelling
from berkson.estimation.data.columns import Layout, Unit
from berkson.estimation.data.files import TOTALS

Floats = NDArray[Any]
Codes = NDArray[np.intp]
Mask = NDArray[np.bool_]


@dataclass(frozen=True)
class Column:
    """Cell i has the value `spellings[codes[i]]`."""

    spellings: list[str]
    codes: Codes

    @classmethod
    def of(cls, values: Any) -> Column:
        texts = np.ma.filled(values, "").tolist()
        spellings = sorted(set(texts))
        place = dict(zip(spellings, range(len(spellings)), strict=True))
        return cls(spellings, np.fromiter(map(place.__getitem__, texts), np.intp, len(texts)))

    def where(self, test: Any) -> Mask:
        return np.array([test(text) for text in self.spellings], dtype=bool)[self.codes]


@dataclass(frozen=True)
class Counts:
    """The cells, by the SQL in `keys` over `table`.

    `numbers` has a row a cell. It holds the rows, the weight and the weight's variance, and for an
    averaged column the mean, its covariance with the weight, its variance, and the least and most value.
    """

    table: str
    keys: Mapping[int, str]
    columns: dict[int, Column]
    numbers: Floats


def count(layout: Layout, columns: Mapping[int, str], averaged: int | None = None) -> Counts:
    """Count by the value of each column's SQL, and take the moments of the `averaged` column."""
    sheet = layout.sheet
    keys = {f"k{i}": sql for i, sql in columns.items()}
    if layout.weight is not None:
        valid = "isfinite(w) AND w >= 0" + " AND w = round(w)" * (layout.unit is Unit.COUNTS)
        keys["bad"] = f"CASE WHEN {valid} THEN NULL ELSE concat('=', c{layout.weight}) END"
    keys["totals"] = sheet.totals
    square = "w * w" if layout.unit is Unit.WEIGHTS else "w"
    sums = ["count(*)", "sum(w)", f"sum({square})"] if layout.weight is not None else ["count(*)"] * 3
    origin = 0.0
    if averaged is not None:
        # Measuring from a typical value keeps the sums of squares from cancelling.
        mark = layout.mark(averaged)
        origin = next((float(n) for v in layout.values(averaged) if (n := spelling.number(v, mark))), 0.0)
        y = f"(y - {origin!r}::DOUBLE)"
        sums += [f"sum(w * {y})", f"sum({square} * {y})", f"sum({square} * {y} * {y})", "min(y)", "max(y)"]
        keys["weighted"] = "w > 0"  # a row with no weight must not widen the range
    table = numbers_sql(layout, averaged)
    found = _grouped(layout, table, keys, sums)
    texts = {key: Column.of(found[key]) for key in keys}
    blank = np.logical_and.reduce([texts[f"k{i}"].where(lambda text: not text.strip()) for i in columns])
    if blank.any():  # only now is it worth reading every column, to tell empty rows from missing values
        found = _grouped(layout, f"{table} WHERE {sheet.not_blank}", keys, sums)
        texts = {key: Column.of(found[key]) for key in keys}
    numbers = np.column_stack([np.ma.filled(found[f"s{i}"], np.nan) for i in range(len(sums))])
    _refuse_bad_rows(layout, texts, numbers)
    if averaged is not None:
        numbers[:, 3:] = _moments(numbers, origin)
    return Counts(table, columns, {i: texts[f"k{i}"] for i in columns}, numbers)


def unsplit_sql(column: int) -> str:
    """A key for the averaged column that is 0 for every number, and otherwise the text."""
    return f"CASE WHEN isfinite(y) THEN '0' ELSE c{column}::VARCHAR END"


def numbers_sql(layout: Layout, averaged: int | None) -> str:
    """The sheet, with each row's weight as w and its averaged value as y."""
    weight = "1" if layout.weight is None else _number_sql(layout, layout.weight)
    value = "NULL" if averaged is None else _number_sql(layout, averaged)
    return f"(SELECT *, {weight} AS w, {value} AS y FROM sheet)"


def _number_sql(layout: Layout, column: int) -> str:
    """The column as a number, or NULL. A mark of thousands is read only where it stands between thousands."""
    if layout.sheet.typed[column]:
        return f"c{column}::DOUBLE"
    mark = layout.mark(column)
    group = "." if mark == "," else ","
    text = f"replace(regexp_replace(c{column}::VARCHAR, '[\\s\\pZ]+$|^[\\s\\pZ]+|%$', '', 'g'), '−', '-')"
    shape = f"[+-]?(\\d*|[1-9]\\d{{0,2}}([{group}\\pZ]\\d{{3}})+)([{mark}]\\d*)?([eE][+-]?\\d+)?"
    # `text` appears once, or DuckDB would hoist it out of the coalesce and compute it for every row.
    careful = (
        f"replace(regexp_replace(regexp_extract({text}, '^{shape}$'), '[{group}\\pZ]', '', 'g'), ',', '.')"
    )
    quick = f"c{column}" if mark == "." else f"replace(replace(c{column}, '.', '?'), ',', '.')"
    return f"coalesce(TRY_CAST({quick} AS DOUBLE), TRY_CAST({careful} AS DOUBLE))"


def _grouped(layout: Layout, table: str, keys: Mapping[str, str], sums: Sequence[str]) -> Any:
    named = [f"{sql} AS {key}" for key, sql in keys.items()]
    named += [f"{sql}::DOUBLE AS s{i}" for i, sql in enumerate(sums)]
    as_text = ", ".join(f"{key}::VARCHAR AS {key}" for key in keys)
    cells = f"SELECT {', '.join(named)} FROM {table} GROUP BY {', '.join(keys)}"
    with layout.sheet.reading() as database:
        sql = f"SELECT * REPLACE ({as_text}) FROM ({cells}) LIMIT {limits.DATA_CELLS.most + 1}"
        found = database.execute(sql).fetchnumpy()
    limits.DATA_CELLS.enforce(len(found["s0"]))
    if not len(found["s0"]):
        raise layout.sheet.error("it has a header and no rows", "NO_ROWS")
    return found


def _refuse_bad_rows(layout: Layout, texts: Mapping[str, Column], numbers: Floats) -> None:
    rows, weight = numbers[:, :2].T
    labelled = rows[texts["totals"].where(lambda text: text == "true")].sum() == 1
    if labelled or (layout.weight is not None and any(_has_margin(own, weight) for own in texts.values())):
        message = "it has a row of totals, which would be counted twice: remove it"
        raise layout.sheet.error(message, "TOTAL_ROW")
    if layout.weight is not None and (bad := [text[1:] for text in texts["bad"].spellings if text]):
        kind = "a whole number" if layout.unit is Unit.COUNTS else "a number"
        message = (
            f"the weight {layout.sheet.title(layout.weight)} must be {kind} from 0 in every row, with "
            f"{layout.mark(layout.weight)} as its decimal mark (--decimal), but it holds "
            f"{listed(text.strip() or 'an empty cell' for text in bad)}"
        )
        raise layout.sheet.error(message, "BAD_WEIGHT")


def _has_margin(column: Column, weight: Floats) -> bool:
    """Whether a level such as Total weighs as much as the others together. A hip replacement may be total."""
    margin = column.where(lambda text: text.strip().lower() in (*TOTALS, "all"))
    return bool(margin.any() and np.isclose(weight[margin].sum(), weight[~margin].sum(), rtol=0.01))


@np.errstate(invalid="ignore")  # an infinite value, which is refused by name later
def _moments(numbers: Floats, origin: float) -> Floats:
    _, weight, square, total, square_total, square_square, least, most = numbers.T
    mean = total / np.where(weight > 0, weight, np.nan)
    variance = square_square - 2 * mean * square_total + mean * mean * square
    return np.column_stack([mean + origin, square_total - mean * square, variance, least, most])
