"""What the data sets measure, and their counts as one study."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass

import numpy as np

from berkson.core.formula import Probability
from berkson.core.term import Names
from berkson.errors import InputError, listed
from berkson.estimation.data import levels, spelling
from berkson.estimation.data.columns import Layout, Unit, find
from berkson.estimation.data.counting import Codes, Column, Counts, Floats, Mask, count, unsplit_sql
from berkson.estimation.data.files import Sheet
from berkson.estimation.data.prevalence import Prevalence
from berkson.estimation.inputs import Data, Settings
from berkson.estimation.result import Source
from berkson.estimation.study import Study, Tally, combined, holder
from berkson.graph.graph import Graph, as_names
from berkson.limits import Deadline

_YES_NO = {"yes": "1", "y": "1", "no": "0", "n": "0"}


def open_sheet(data: Data, graph: Graph, external: int, deadline: Deadline, stack: ExitStack) -> Sheet:
    if external and data.selected:
        raise InputError("an external data set has no selected rows: it is all population", "BAD_OPTION")
    return Sheet(data, external, [*graph.observed, *graph.selection, *data.columns.values()], deadline, stack)


@dataclass(frozen=True)
class Counted:
    """A data set's cells, of which only those `kept` take part."""

    name: str
    columns: Mapping[str, Column]
    numbers: Floats
    kept: Mask
    selected: Mask
    counts: Counts | None = None  # for a file


class Sources:
    """The sample's file comes first, then the external files, then the typed prevalences."""

    def __init__(
        self,
        graph: Graph,
        layouts: Sequence[Layout],
        prevalences: Mapping[str, Prevalence],
        biased: Iterable[str] | None,
        external: Iterable[Iterable[str]],
        settings: Settings,
    ) -> None:
        self.layouts, self._prevalences, self._settings = layouts, list(prevalences.values()), settings
        self._counts: dict[object, Counts] = {}
        self.notes: dict[str, None] = {}
        self.read: tuple[Source, ...] = ()
        sample = layouts[0]
        titles = {spelling.name_key(title) for layout in layouts for title in layout.sheet.header}
        for layout in layouts:
            for column in layout.sheet.data.columns.values():
                if spelling.name_key(column) not in titles:  # the pairs may be meant for another file
                    find(layout.sheet, column)
        self.biased = frozenset(sample.variables if biased is None else graph.known(biased))
        self.require(self.biased & graph.observed)
        if not graph.selection and (sample.selected or settings.missing == "selection"):
            raise InputError("rows can be selected only if the graph has a selection node", "BAD_SELECTION")
        offered = [self._population(graph), *(frozenset(layout.variables) for layout in layouts[1:])]
        self.external = _narrowed([*offered, *(frozenset([v]) for v in prevalences)], graph, list(external))

    @property
    def exact_sample(self) -> bool:
        """Whether the sample's noise is unknown, and so left out."""
        layout = self.layouts[0]
        return layout.unit is Unit.SHARES and not (layout.sheet.data.size or layout.sheet.data.census)

    @property
    def unused(self) -> list[str]:
        """The data sets that the last study did not read."""
        names = [*(own.sheet.name for own in self.layouts[1:]), *(own.name for own in self._prevalences)]
        return [name for name in names if all(name != source.name for source in self.read)]

    def require(self, variables: Iterable[str]) -> None:
        sample = self.layouts[0]
        if absent := set(variables).difference(sample.variables):
            message = f"it has no column for {listed(absent)} (--column VARIABLE=COLUMN names one)"
            message += "; a table of counts needs a row for each cell" * (sample.weight is not None)
            raise sample.sheet.error(message, "NO_COLUMN")

    def first_values(self, v: str) -> list[str]:
        return next((own.values(own.variables[v]) for own in self.layouts if v in own.variables), [])

    def population_term(self, wanted: Sequence[str]) -> Probability | None:
        """A term that counts the rows of the sample's file that are not in the sample, by what it can."""
        held = next((held for held, source in self.external if not source), None)
        if not held:
            return None
        names = [v for v in wanted if v in held] or [
            min(sorted(held), key=lambda v: len(self.first_values(v)))
        ]
        return None if holder(self.external, set(names)) else Probability(tuple(names))

    def note(self, text: str) -> None:
        self.notes[text] = None

    def _population(self, graph: Graph) -> Names:
        """The variables that the file has for every row, if it has rows that are not in the sample."""
        layout = self.layouts[0]
        by_column = layout.sheet.data.selected or len(layout.selected) == len(graph.selection) > 0
        if not by_column and self._settings.missing != "selection":
            return frozenset()
        # Only whether each value is missing matters here, so that the cells stay few.
        keys = [f"c{i}::VARCHAR" for i in layout.selected]
        keys += [spelling.missing_sql(f"c{i}", self._settings.missing) for i in layout.variables.values()]
        found = layout.sheet.fetch(
            f"SELECT DISTINCT {', '.join(keys)} FROM sheet WHERE {layout.sheet.not_blank}"
        )
        flags = {
            i: Column.of(np.array([row[k] or "" for row in found])) for k, i in enumerate(layout.selected)
        }
        missing = np.array([row[len(flags) :] for row in found], dtype=bool)
        inside = self._flagged(layout, flags, len(found))
        if self._settings.missing == "selection":
            inside &= ~missing[:, [v in self.biased for v in layout.variables]].any(axis=1)
        if inside.all():
            return frozenset()
        return frozenset(v for k, v in enumerate(layout.variables) if not missing[~inside, k].any())

    def _flagged(self, layout: Layout, columns: Mapping[int, Column], length: int) -> Mask:
        """The cells that the selection columns put in the sample."""
        inside = np.ones(length, bool)
        for i, level in layout.selected.items():
            spelt = columns[i].spellings
            keys = [_YES_NO.get(key, key) for key in map(spelling.level_key, spelt)]
            wanted = _YES_NO.get(level, level)
            named = bool(layout.sheet.data.selected)
            if (
                wanted not in keys
                or any(map(spelling.is_missing, spelt))
                or not (named or {*keys} <= {"0", "1"})
            ):
                message = (
                    f"the column {layout.sheet.title(i)} must say which rows are in the sample, and it "
                    f"holds {listed(s.strip() or 'empty cells' for s in spelt)} (--selected COLUMN=LEVEL)"
                )
                raise layout.sheet.error(message, "BAD_SELECTION")
            inside &= (np.array(keys) == wanted)[columns[i].codes]
        return inside

    def study(self, terms: Iterable[Probability], averaged: str | None, numeric: Collection[str]) -> Study:
        """Count what the terms need. The variables in `numeric` are used as numbers, and not as levels."""
        inside: set[str] = set()
        outside: dict[int, set[str]] = {0: set()}
        for term in terms:
            names = {*term.variables, *term.given}
            (inside if term.selected else outside.setdefault(holder(self.external, names), set())).update(
                names
            )
        used = sorted(outside)
        files = [i for i in used if i < len(self.layouts)]
        counted = [self._counted(i, set() if i else inside, outside[i], averaged) for i in files]
        counted += [
            self._typed(self._prevalences[i - len(self.layouts)], counted) for i in used[len(files) :]
        ]
        self.read = tuple(self._described(used, counted, inside, outside))
        spelt: dict[str, Sequence[str]] = {}
        values: dict[str, Floats] = {}
        codes: list[dict[str, Codes]] = [{} for _ in used]
        for v in sorted(inside.union(*outside.values())):
            holders = [k for k, own in enumerate(counted) if v in own.columns]
            if v == averaged:
                ends = np.concatenate([counted[k].numbers[counted[k].kept, 6:] for k in holders])
                values[v] = np.array([np.nanmin(ends), np.nanmax(ends)])
                spelt[v] = [f"{end:g}" for end in values[v]]
                continue
            seen = [self._seen(used[k], counted[k], v, v in numeric) for k in holders]
            spelt[v], maps = levels.reconcile(v, seen, self._settings, self.note)
            if v in numeric:
                values[v] = levels.as_numbers(seen, maps, len(spelt[v]))
            for k, own in zip(holders, maps, strict=True):
                codes[k][v] = own[counted[k].columns[v].codes][counted[k].kept]
        tallies, cells = zip(*map(_tally, counted, codes), strict=True)
        self.sample, self.sample_cells = counted[0], cells[0]  # as last counted
        external = tuple((held & outside[i], used.index(i)) for held, i in self.external if i in used)
        return Study(tallies, external, spelt, values, averaged)

    def _seen(self, source: int, counted: Counted, v: str, numeric: bool) -> levels.Seen:
        column = counted.columns[v]
        rows = np.bincount(column.codes, counted.numbers[:, 0] * counted.kept, len(column.spellings))
        mark = None
        if numeric:
            layout = self.layouts[source] if source < len(self.layouts) else None
            mark = layout.mark(layout.variables[v]) if layout else "."
        listed_only = np.bincount(column.codes, counted.numbers[:, 1] == 0, len(rows)) > 0
        return levels.Seen(counted.name, column.spellings, rows, listed_only, mark, source == 0)

    def _counted(self, source: int, inside: set[str], outside: set[str], averaged: str | None) -> Counted:
        layout, policy = self.layouts[source], self._settings.missing
        complete = self.biased if policy == "selection" and not source else inside
        names = sorted(inside | outside) or sorted(layout.variables)[:1]
        flags = layout.selected if not source else {}
        place = layout.variables
        by = {
            place[v]: f"if({spelling.missing_sql(f'c{place[v]}', policy)}, '', '0')" for v in sorted(complete)
        }
        by |= {place[v]: unsplit_sql(place[v]) if v == averaged else f"c{place[v]}" for v in names}
        by |= {i: f"c{i}" for i in flags}
        mean = place[averaged] if averaged and averaged in names else None
        key = (source, tuple(by.items()), mean)
        counts = self._counts[key] = self._counts.get(key) or count(layout, by, mean)
        rows, weight = counts.numbers[:, 0], counts.numbers[:, 1]
        selected = (
            self._flagged(layout, counts.columns, len(rows)) if not source else np.zeros(len(rows), bool)
        )
        missing = {v: self._missing(layout, counts, v, v == averaged) for v in {*names, *complete}}
        if policy == "selection" and not source:
            selected &= ~np.any([missing[v] for v in complete], axis=0)
        needed = {v: missing[v] & (weight > 0) & (selected & (v in inside) | (v in outside)) for v in names}
        lost = np.any(list(needed.values()), axis=0)
        if lost.any():
            where = listed(f"{v} in {rows[gap].sum():,.0f}" for v, gap in needed.items() if gap.any())
            what = f"{rows[lost].sum():,.0f} of {rows.sum():,.0f} rows have missing values ({where})"
            if policy != "drop":
                message = (
                    f"{what}. Leaving them out is a second selection. Say that the graph's selection node "
                    "stands for a complete row (--missing selection), that values are missing completely at "
                    "random (--missing drop), or that a marker such as NA is a level (--missing level)"
                )
                raise layout.sheet.error(message, "MISSING_VALUES")
            self.note(f"{layout.sheet.name}: {what}, and were dropped as if missing completely at random.")
        # A row that the sample loses stays in the population, which would otherwise lean to the unselected.
        selected &= ~lost
        in_population = ~np.any([missing[v] for v in outside], axis=0) if outside else False
        kept = (weight > 0) & (selected | in_population)
        if not (kept & (selected | bool(source))).any():
            raise layout.sheet.error("no row is left that is complete and has any weight", "NO_ROWS")
        numbers = counts.numbers.copy()
        data, noise = layout.sheet.data, [2, 4, 5] if averaged in names else [2]
        if data.size:
            numbers[:, noise] *= weight.sum() ** 2 / numbers[:, 2].sum() / data.size
        elif data.census or layout.unit is Unit.SHARES:
            numbers[:, noise] = 0
        columns = {v: counts.columns[place[v]] for v in names}
        return Counted(layout.sheet.name, columns, numbers, kept, selected, counts)

    def _missing(self, layout: Layout, counts: Counts, v: str, averaged: bool) -> Mask:
        i = layout.variables[v]
        column = counts.columns[i]
        if averaged and (bad := [s for s in column.spellings if s != "0" and not spelling.is_missing(s)]):
            raise levels.not_numbers(layout.sheet.name, v, bad, layout.mark(i))
        return column.where(lambda s: spelling.is_missing(s, "" if averaged else self._settings.missing))

    def _typed(self, prevalence: Prevalence, files: Sequence[Counted]) -> Counted:
        v = prevalence.variable
        columns = [own.columns[v].spellings for own in files if v in own.columns]
        known = [s for spelt in columns for s in spelt if not spelling.is_missing(s, self._settings.missing)]
        shares = prevalence.completed(known)
        weight = np.array(list(shares.values()))
        numbers = np.column_stack([np.ones(len(weight)), weight, weight / (prevalence.size or np.inf)])
        column = Column(list(shares), np.arange(len(shares)))
        return Counted(prevalence.name, {v: column}, numbers, weight > 0, np.zeros(len(weight), bool))

    def _described(
        self,
        used: Sequence[int],
        counted: Sequence[Counted],
        inside: set[str],
        outside: Mapping[int, set[str]],
    ) -> Iterable[Source]:
        for i, own in zip(used, counted, strict=True):
            reading, rows = "typed", np.zeros(len(own.kept))
            if i < len(self.layouts):
                layout, rows = self.layouts[i], own.numbers[:, 0]
                reading = layout.unit.value + (
                    "" if layout.weight is None else f" in {layout.sheet.title(layout.weight)}"
                )
            if not own.numbers[:, 2].any():
                reading += ", taken as exact"
            if not i and inside:
                yield Source(
                    own.name, "sample", tuple(sorted(inside)), int(rows[own.selected].sum()), reading
                )
            if outside[i]:
                yield Source(own.name, "external", tuple(sorted(outside[i])), int(rows.sum()), reading)


def _narrowed(
    offered: Sequence[Names], graph: Graph, asked: Sequence[Iterable[str]]
) -> list[tuple[Names, int]]:
    """Each set in `asked` narrows a data set that holds it: the first that is still whole, if one is."""
    found: list[tuple[Names, int]] = []
    for names in (frozenset(graph.known(as_names(each))) for each in asked):
        able = [i for i, held in enumerate(offered) if held and names <= held]
        if not able:
            message = (
                f"no external data set has {listed(names)} for every row (--external-data FILE gives one)"
            )
            raise InputError(message, "NO_COLUMN")
        found.append(
            (names, min(able, key=lambda i: (any(i == j for _, j in found), offered[i] != names, not i)))
        )
    narrowed = {i for _, i in found}
    return found + [(held, i) for i, held in enumerate(offered) if held and i not in narrowed]


def _tally(counted: Counted, codes: Mapping[str, Codes]) -> tuple[Tally, Codes]:
    """One cell for each combination of levels, in their order, so that no spelling can change a replicate.

    With it comes the place of each of the cells that were kept.
    """
    numbers, selected = counted.numbers[counted.kept], counted.selected[counted.kept]
    cell = combined([*codes.values(), selected.astype(np.intp)], len(numbers))
    first = np.unique(cell, return_index=True)[1]
    weight, variance = numbers[:, 1], numbers[:, 2]
    total, moments = np.bincount(cell, weight), None
    if numbers.shape[1] > 3:
        own, covariance, spread = np.nan_to_num(numbers[:, 3:6]).T
        mean = np.bincount(cell, weight * own) / total
        gap = own - mean[cell]
        parts = (covariance + gap * variance, spread + gap * (2 * covariance + gap * variance))
        moments = np.column_stack([mean, *(np.bincount(cell, part) for part in parts)])
    merged = {v: own[first] for v, own in codes.items()}
    return Tally(counted.name, merged, total, np.bincount(cell, variance), selected[first], moments), cell
