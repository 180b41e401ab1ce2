"""A table of results, as `anticipation reproduce` prints it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from tabulate import tabulate


class Table(NamedTuple):
    title: str
    columns: Sequence[str]
    rows: dict[str, Sequence[float]]
    digits: int = 1

    def json(self) -> dict[str, object]:
        return {"title": self.title, "columns": self.columns, "rows": self.rows}

    def markdown(self) -> str:
        rows = [[name, *map(float, row)] for name, row in self.rows.items()]
        table = tabulate(rows, ["", *self.columns], "github", floatfmt=f".{self.digits}f")
        return f"{self.title}\n\n{table}\n"
