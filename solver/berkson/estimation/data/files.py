"""Open a file or a frame as a table in a private DuckDB, whose columns are c0, c1 and so on.

The user's names and levels never enter SQL, and the database can read nothing but that one table.
"""

from __future__ import annotations

import csv
import glob
import io
import itertools
import json
import os
import re
import shutil
import tempfile
import threading
import zipfile
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from importlib import import_module
from pathlib import Path
from typing import Any, BinaryIO

from berkson import limits
from berkson.errors import BerksonError, InputError, LimitError, listed
from berkson.estimation.data.spelling import name_key
from berkson.estimation.inputs import Data
from berkson.limits import Deadline

FIRST_ROWS = 5_000  # enough to tell what a column holds
TOTALS = ("total", "totals", "total:", "grand total", "sum")
_TITLE_ROWS = 100
_REJECTS = 10_000
_NUMBER_TYPES = ("double", "float", "decimal", "bigint", "integer", "smallint", "tinyint")
_COPIED_BYTES = 2**26
_NAME_ENCODING = "name its encoding (--encoding cp1252 for Windows)"


def needs(package: str) -> Any:
    try:
        return import_module(package)
    except ImportError:
        message = f"estimates need {package.partition('.')[0]}: pip install 'berkson[estimate]'"
        raise InputError(message, "MISSING_EXTRA") from None


class Sheet:
    """An open data set. `first` holds its first rows as text, and `whole` says that there are no more."""

    def __init__(
        self, data: Data, external: int, wanted: Collection[str], deadline: Deadline, stack: ExitStack
    ):
        """`external` counts the external data sets from 1, and is 0 for the sample."""
        self.data, self._external, self._deadline = data, external, deadline
        stored = isinstance(data.source, str | os.PathLike) and Path(data.source).name
        self.name = data.name or stored or (f"external data set {external}" if external else "the sample")
        self.separator = ""  # of a text file
        self._wanted = {name_key(column) for column in wanted}
        self._duckdb = needs("duckdb")
        self._folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="berkson-")))
        self._text = self._folder / "table.csv"
        self._database = stack.enter_context(
            self._duckdb.connect(
                config={
                    "autoinstall_known_extensions": False,
                    "autoload_known_extensions": False,
                    "python_enable_replacements": False,
                    "memory_limit": "700MB",
                    "threads": min(os.cpu_count() or 1, 4 if isinstance(data.source, bytes) else 16),
                    "temp_directory": str(self._folder / "spill"),
                }
            )
        )
        self._database.execute("SET enable_progress_bar = false")
        try:
            self._open(data.source)
        except OSError as error:
            raise self.error(error.strerror or "it cannot be read", "BAD_FILE") from None
        self._database.execute("SET enable_external_access = false; SET lock_configuration = true")
        first = self.fetch(f"SELECT COLUMNS(*)::VARCHAR FROM sheet LIMIT {self._first_rows + 1}")
        self.whole = len(first) <= self._first_rows
        self.first = [[v or "" for v in row] for row in first if any(v and v.strip() for v in row)]
        if self.whole and not self.first:
            raise self.error("it has a header and no rows", "NO_ROWS")

    def error(self, message: str, reason: str) -> InputError:
        if self._external:
            message = re.sub(r"--(?=weight|decimal|encoding|sheet)", "--external-", message)
        return InputError(f"{listed([self.name])}: {message}", reason)

    def title(self, column: int) -> str:
        return listed([self.header[column].strip()])

    @property
    def _first_rows(self) -> int:
        return min(FIRST_ROWS, 500_000 // len(self.header))

    @property
    def not_blank(self) -> str:
        """SQL: whether a row holds anything. With one column, an empty row is a missing value."""
        if len(self.header) == 1:
            return "true"
        return f"regexp_matches(concat({', '.join(f'c{i}' for i in range(len(self.header)))}), '[^\\s\\pZ]')"

    @property
    def totals(self) -> str:
        """SQL: whether a row is labelled as a spreadsheet's totals are."""
        # The first test spares the many rows that start with a number.
        return f"CASE WHEN c0 >= 'G' THEN lower(c0) IN {TOTALS} END" if self.separator else "false"

    def fetch(self, sql: str) -> list[tuple[Any, ...]]:
        with self.reading() as database:
            rows: list[tuple[Any, ...]] = database.execute(sql).fetchall()
        return rows

    @contextmanager
    def reading(self) -> Iterator[Any]:
        """The database, for a query that stops at the deadline and may skip no row that holds anything."""
        done = threading.Event()

        def watch() -> None:
            while not done.wait(0.05):
                if not self._deadline.remaining:
                    self._database.interrupt()

        threading.Thread(target=watch, daemon=True).start()
        try:
            yield self._database
            if self.separator:
                self._check_rejects()
        except self._duckdb.OutOfMemoryException:
            raise LimitError(f"{listed([self.name])} has too many distinct values to count") from None
        except self._duckdb.Error as error:
            self._deadline.enforce()
            cause = str(error).splitlines()[0].replace(str(self._folder), "")[:200]
            if self._text.parent != self._folder:
                cause += " If its line ends are mixed, --encoding utf-8 evens them out."
            raise self.error(f"it cannot be read as a table ({cause})", "BAD_FILE") from None
        finally:
            done.set()

    def _check_rejects(self) -> None:
        sql = "SELECT DISTINCT line, error_type, csv_line FROM reject_errors ORDER BY line"
        rejects = self._database.execute(sql).fetchall()
        for line, kind, text in rejects:
            if text.replace(self.separator, "").strip() or len(rejects) >= _REJECTS // 2:
                fault = (
                    f"is not UTF-8: {_NAME_ENCODING}" if "ENCODING" in kind else "has a stray quotation mark"
                )
                if "COLUMNS" in kind:
                    fault = f"does not have the header's {len(self.header)} fields"
                raise self.error(f"line {line} {fault}: {listed([text.strip()])}", "BAD_ROW")

    def _open(self, source: Any) -> None:
        if isinstance(source, str | os.PathLike):
            path = Path(source).expanduser()
            with path.open("rb") as file:
                if file.seekable():
                    self._open_file(file, path.resolve())
                else:  # a pipe
                    self._open_file(io.BytesIO(file.read()), None)
        elif isinstance(source, bytes):
            self._open_file(io.BytesIO(source), None)
        elif isinstance(source, Mapping):
            try:
                self._open_rows([list(source), *zip(*source.values(), strict=True)])
            except (TypeError, ValueError):
                raise self.error("each name must map to a column, all of one length", "BAD_FILE") from None
        elif hasattr(source, "reset_index"):  # pandas keeps the labels of grouped counts in the index
            labels = [
                n for n in source.index.names if n is not None and n not in getattr(source, "columns", ())
            ]
            self._open_frame(source.reset_index(labels) if labels else needs("pandas").DataFrame(source))
        else:
            self._open_frame(source)

    def _open_file(self, file: BinaryIO, path: Path | None) -> None:
        start = file.read(4)
        file.seek(0)
        if start == b"PAR1":
            self._open_parquet(file, path)
        elif start == b"PK\x03\x04":
            self._open_workbook(file)
        elif start == b"\xd0\xcf\x11\xe0":
            raise self.error("it is an old or locked Excel file: save it as .xlsx or CSV", "BAD_FILE")
        else:
            encoding = self.data.encoding or json.detect_encoding(start)
            try:
                # A copy evens out the encoding and the line ends, which a large export has no need of.
                if (
                    path
                    and encoding == "utf-8"
                    and not self.data.encoding
                    and path.stat().st_size > _COPIED_BYTES
                ):
                    self._text = path
                else:
                    with self._text.open("w", encoding="utf-8", newline="") as copy:
                        shutil.copyfileobj(io.TextIOWrapper(file, encoding), copy, 2**20)
                self._open_text(",;\t|")
            except UnicodeError:
                message = f"it is not {encoding} text, Parquet or .xlsx: if it is text, {_NAME_ENCODING}"
                raise self.error(message, "BAD_ENCODING") from None
            except LookupError:
                raise self.error(f"there is no text encoding {listed([encoding])}", "BAD_ENCODING") from None

    def _matches(self, row: Iterable[object]) -> int:
        return len(self._wanted.intersection(name_key(str(cell)) for cell in row))

    def _open_text(self, separators: str) -> None:
        """The header is the first row that names the most variables, and that settles the separator."""
        with self._text.open(encoding="utf-8") as file:
            start = file.read(2**20)
        found: list[tuple[int, int, int, str, list[str]]] = []
        for separator in separators:
            rows = csv.reader(io.StringIO(start), delimiter=separator, skipinitialspace=True)
            try:
                for i, row in enumerate(itertools.islice(rows, _TITLE_ROWS)):
                    limits.DATA_COLUMNS.enforce(len(row))
                    found += [(self._matches(row), len(row), -i, separator, row)] * any(row)
            except csv.Error:
                continue
        if not found:
            raise self.error("it is empty, or is not a table", "NO_ROWS")
        best = max(found, key=lambda candidate: candidate[:3])
        # Levels can be spelt as variables, as in "smoker,case", so a full row above that names any wins.
        full = (own for own in found if own[0] and all(own[4][1:]) and (own[1], own[3]) == (best[1], best[3]))
        _, _, above, self.separator, header = max([best, *full], key=lambda candidate: candidate[2])
        self._allow(self._text)
        columns = ", ".join(f"c{i}: 'VARCHAR'" for i in range(len(header)))
        self._view(
            f"read_csv({_literal(glob.escape(str(self._text)))}, auto_detect = false, header = false, "
            f"skip = {1 - above}, delim = '{self.separator}', quote = '\"', escape = '\"', "
            f"columns = {{{columns}}}, hive_partitioning = false, buffer_size = {2**23}, "
            f"store_rejects = true, rejects_limit = {_REJECTS})",
            header,
        )

    def _open_rows(self, rows: Iterable[Iterable[object]]) -> None:
        with self._text.open("w", encoding="utf-8", newline="") as file:
            csv.writer(file, lineterminator="\n").writerows(rows)
        self._open_text(",")

    def _open_workbook(self, file: BinaryIO) -> None:
        try:
            limits.WORKBOOK_BYTES.enforce(sum(part.file_size for part in zipfile.ZipFile(file).infolist()))
            book = needs("openpyxl").load_workbook(file, read_only=True, data_only=True)
            page = self._page({page.title: page for page in book.worksheets})
            width = max(map(len, page.iter_rows(max_row=_TITLE_ROWS, values_only=True)), default=1)
            self._open_rows(self._in_time(page.iter_rows(max_col=width, values_only=True)))
        except BerksonError:
            raise
        except Exception:  # openpyxl passes on whatever its zip and XML readers raise
            raise self.error("it is not an Excel workbook that can be read", "BAD_FILE") from None

    def _page(self, pages: Mapping[str, Any]) -> Any:
        scores = {}
        for title, page in pages.items():
            page.reset_dimensions()  # some programs write them wrongly, and rows would be lost
            top = page.iter_rows(max_row=_TITLE_ROWS, values_only=True)
            scores[title] = max(map(self._matches, top), default=0)
        best = [title for title in pages if scores[title] == max(scores.values())]
        if self.data.sheet:
            best = [title for title in pages if name_key(title) == name_key(self.data.sheet)]
        if len(best) != 1:
            raise self.error(
                f"choose one of the sheets {listed(best or pages)} (--sheet NAME)", "WHICH_SHEET"
            )
        return pages[best[0]]

    def _in_time(self, rows: Iterable[Sequence[object]]) -> Iterator[Sequence[object]]:
        for row in rows:
            self._deadline.enforce()
            if len(row) == 1 or any(cell is not None for cell in row):
                yield row

    def _open_parquet(self, file: BinaryIO, path: Path | None) -> None:
        stored = path or self._folder / "table.parquet"
        if not path:
            stored.write_bytes(file.read())
        self._allow(stored)
        table = f"read_parquet({_literal(glob.escape(str(stored)))}, hive_partitioning = false)"
        self._view(table, [column[0] for column in self.fetch(f"DESCRIBE FROM {table}")])
        if not path:
            limits.UPLOADED_ROWS.enforce(self.fetch("SELECT count(*) FROM sheet")[0][0])

    def _open_frame(self, frame: Any) -> None:
        try:
            self._database.register("frame", frame)
        except self._duckdb.Error:
            raise self.error("give a path, bytes, a data frame or a mapping of columns", "BAD_FILE") from None
        self._view("frame", list(map(str, getattr(frame, "column_names", frame.columns))))

    def _allow(self, path: Path) -> None:
        spellings = {_literal(str(path)), _literal(glob.escape(str(path)))}
        self._database.execute(f"SET allowed_paths = [{', '.join(spellings)}]")

    def _view(self, table: str, header: list[str]) -> None:
        limits.DATA_COLUMNS.enforce(len(header))
        self.header = header
        names = ", ".join(f"c{i}" for i in range(len(header)))
        try:
            self._database.execute(f"CREATE VIEW sheet AS FROM {table} AS named({names})")
            self.typed = [kind.id in _NUMBER_TYPES for kind in self._database.view("sheet").types]
        except self._duckdb.Error:
            raise self.error("it cannot be read as a table", "BAD_FILE") from None


def _literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"
