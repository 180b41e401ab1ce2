"""A table of results, as `anticipation reproduce` prints it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple


class Table(NamedTuple):
    title: str
    columns: Sequence[str]
    rows: dict[str, Sequence[float]]
    digits: int = 1

    def json(self) -> dict[str, object]:
        return {"title": self.title, "columns": self.columns, "rows": self.rows}

    def markdown(self) -> str:
        lines = [["", *self.columns]]
        lines += [[name, *(f"{v:.{self.digits}f}" for v in row)] for name, row in self.rows.items()]
        first, *widths = (max(map(len, column)) for column in zip(*lines, strict=True))
        lines.insert(1, ["-" * width for width in (first, *widths)])
        return f"{self.title}\n\n" + "".join(
            f"| {' | '.join([name.ljust(first), *map(str.rjust, cells, widths)])} |\n"
            for name, *cells in lines
        )
