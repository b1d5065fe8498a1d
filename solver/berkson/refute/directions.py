"""Where a twin of a world may lie: directions that keep the data and move the query, to first order.

This is floating-point guidance only. It spares Z3 the worlds that have no twin nearby, and tells it
which few tables must change.
"""

from __future__ import annotations

from collections.abc import Collection, Sequence

import numpy as np

from berkson.core.factors import Table
from berkson.refute.worlds import Space, World

_TINY = 1e-9


class Directions:
    """The derivatives of the data and of the query in each entry of each table, bar a row's last."""

    def __init__(self, space: Space, world: World) -> None:
        self.entries = [
            (v, index)
            for v, table in world.items()
            for index in np.ndindex(*table.shape[:-1], table.shape[-1] - 1)
        ]
        # A step along the imaginary axis gives a derivative with no loss of digits.
        step, nudged = 1e-30, {}
        for v, table in world.items():
            rows = (table / table.sum(axis=-1, keepdims=True)).astype(complex)
            nudged[v] = np.repeat(rows[None], len(self.entries), axis=0)
        for i, (v, index) in enumerate(self.entries):
            nudged[v][(i, *index)] += step * 1j
            nudged[v][(i, *index[:-1], -1)] -= step * 1j
        shares = [cells / cells.sum(axis=1, keepdims=True) for cells in space.data(nudged)]
        data = np.log(np.hstack(shares)).imag.T / step if shares else np.zeros((1, len(self.entries)))
        self._data: Table = np.linalg.qr(data, mode="r")
        top, bottom = space.query(nudged)
        self._query: Table = (top / bottom).imag.reshape(len(self.entries), -1).T / step

    def columns(self, tables: Collection[str]) -> list[int]:
        return [i for i, (v, _) in enumerate(self.entries) if v in tables]

    def best(self, columns: Sequence[int]) -> tuple[int, Table] | None:
        """The cell of the query that these entries can move most, and a direction that moves it."""
        if not columns:
            return None
        free = self.free(columns)
        moves = self._query[:, columns] @ free.T
        speeds = np.linalg.norm(moves, axis=1).round(9)
        cell = int(np.argmax(speeds))
        return (cell, moves[cell] @ free) if speeds[cell] > 1e-6 else None

    def free(self, columns: Sequence[int]) -> Table:
        """Rows that span the directions in these entries that keep the data."""
        _, sizes, rows = np.linalg.svd(self._data[:, columns])
        return rows[int((sizes > _TINY).sum()) :]

    def pinnable(self, columns: Sequence[int], order: Sequence[int]) -> list[int]:
        """As many entries as the data leave free, the earliest in `order`: they determine the others."""
        free, chosen = self.free(columns), list[int]()
        for i in order:
            if np.linalg.matrix_rank(free[:, [*chosen, i]], tol=1e-6) > len(chosen):
                chosen.append(i)
        return chosen
