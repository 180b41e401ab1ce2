"""Tables as people and spreadsheets save them: any separator, a title, stray spaces, empty rows."""

from __future__ import annotations

import csv
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from anticipation_ros.core.errors import InputError
from anticipation_ros.core.limits import MAX_LABEL_BYTES

_FORMULA = re.compile(r"[\t\r]|\s*[=+\-@']")
SEPARATORS = ("\t", ";", "|", ",", " ")
_TITLE_ROWS = 40  # How far down a header is looked for.
_TIME = re.compile(r"(?:(?:(\d+):)?(\d+):)?(\d+\.?\d*|\.\d+)(e[+-]?\d+)? ?(?:s|sec)?", re.ASCII)
# Thousands are told from decimals by a space, or by a decimal mark of the other kind after them.
_THOUSANDS = re.compile(r"(?<=\d)( (?=\d{3}\b)|,(?=\d{3}\.)|\.(?=\d{3},))")
_YES = ("yes", "y", "true", "1", "x")
_NO = ("no", "n", "false", "0")


class RowError(InputError):
    """A fault of one row, which leaves the others readable."""

    place: Place


class Place(NamedTuple):
    file: Path
    row: int  # From 1, as an editor or a spreadsheet counts.
    unit: str = "row"

    def __str__(self) -> str:
        return f"{self.file}, {self.unit} {self.row}"

    def error(self, cause: str) -> RowError:
        error = RowError(f"{self}: {cause}")
        error.place = self
        return error


class Record(NamedTuple):
    place: Place
    cells: Mapping[str, str]  # By column. One that the table lacks is absent.
    texts: Sequence[str] = ()  # All of the row's cells, in order.

    def renamed(self, **columns: str) -> Record:
        return self._replace(cells={columns.get(k, k): v for k, v in self.cells.items()})

    def seconds(self, column: str) -> float:
        if (seconds := parse_seconds(text := self.cells[column])) is None:
            raise self.place.error(
                f"{column} should be a time from 0 on, such as 62.5 or 1:02.5, not {text[:40]!r}"
            )
        return seconds

    def flag(self, column: str) -> bool | None:
        text = self.cells.get(column, "").casefold()
        if text and text not in (*_YES, *_NO):
            raise self.place.error(f"{column} should be yes or no, not {text[:40]!r}")
        return text in _YES if text else None


class Header(NamedTuple):
    place: Place
    separator: str
    headings: list[str]
    columns: dict[str, int]

    def records(
        self, lines: Sequence[str], faults: list[RowError] | None = None
    ) -> Iterator[Record]:
        keys = [heading_key(heading) for heading in self.headings]
        if twice := [self.headings[i] for i in self.columns.values() if keys.count(keys[i]) > 1]:
            raise self.place.error(f"two columns are headed {twice[0]!r}")
        rows = split_rows(self.place.file, lines, self.separator)
        body = ((n, cells) for n, cells in rows if n > self.place.row and cells != self.headings)
        return records(self.place.file, body, self.columns, len(self.headings), faults)


def read_lines(path: Path) -> list[str]:
    if path.stat().st_size > MAX_LABEL_BYTES:
        raise InputError(f"{path} is larger than the limit of {MAX_LABEL_BYTES // 10**6} MB")
    try:
        return unicodedata.normalize("NFC", path.read_text(encoding="utf-8-sig")).split("\n")
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text: save it as CSV UTF-8") from None


def parse_seconds(text: str) -> float | None:
    """Read seconds, mm:ss or h:mm:ss, with a decimal point or comma."""
    if not (match := _TIME.fullmatch(_THOUSANDS.sub("", text).lower().replace(",", "."))):
        return None
    hours, minutes, seconds, exponent = match.groups("")
    if minutes and (float(seconds) >= 60 or (hours and float(minutes) >= 60)):
        return None
    return 3600 * float(hours or 0) + 60 * float(minutes or 0) + float(seconds + exponent)


def split_rows(
    path: Path, lines: Iterable[str], separator: str, *, comments: bool = False
) -> Iterator[tuple[int, list[str]]]:
    """Yield each row's number and cells, without the empty rows, comments and empty last cells."""
    ended = (f"{line.strip(' ')}\n" for line in lines)
    reader = csv.reader(ended, delimiter=separator, skipinitialspace=True)
    number = 1
    try:
        for row in reader:
            # Left open, a quote would swallow every row after it.
            if row and row[-1].endswith("\n") and row[-1].count("\n") > 1:
                raise csv.Error("a quote is never closed")
            cells = [" ".join(cell.split()) for cell in row]
            while cells and not cells[-1]:
                cells.pop()
            if cells and (comments or len(cells) > 1 or not cells[0].startswith("#")):
                yield number, cells
            number = reader.line_num + 1
    except csv.Error as error:
        raise Place(path, number).error(f"it is no row of a table ({error})") from None


def opening_rows(path: Path, lines: Sequence[str]) -> Iterator[tuple[str, int, list[str]]]:
    """Yield the first rows as each separator would split them."""
    for separator in SEPARATORS:
        with suppress(RowError):  # Sound quotes may look unclosed under the wrong separator.
            for number, cells in islice(split_rows(path, lines, separator), _TITLE_ROWS):
                yield separator, number, cells


def find_header(
    path: Path,
    lines: Sequence[str],
    names: Mapping[str, Sequence[str]],
    suffices: Callable[[Mapping[str, int]], bool],
) -> Header | None:
    """Return the first header whose columns suffice, or None if there is none.

    `names` gives each column's possible headings as patterns, the most fitting first.
    """
    for separator, number, headings in opening_rows(path, lines):
        if suffices(columns := find_columns(headings, names)):
            return Header(Place(path, number), separator, headings, columns)
    return None


def find_columns(headings: Sequence[str], names: Mapping[str, Sequence[str]]) -> dict[str, int]:
    keys = [heading_key(heading) for heading in headings]
    return {
        column: found[0]
        for column, patterns in names.items()
        if (found := [i for p in patterns for i, key in enumerate(keys) if re.fullmatch(p, key)])
    }


def records(
    path: Path,
    rows: Iterable[tuple[int, list[str]]],
    columns: Mapping[str, int],
    width: int,
    faults: list[RowError] | None = None,
) -> Iterator[Record]:
    """A row that is too wide is added to `faults`, or with none is raised."""
    for number, cells in rows:
        if len(cells) <= width:
            cells += [""] * (width - len(cells))
            yield Record(
                Place(path, number), {name: cells[i] for name, i in columns.items()}, cells
            )
            continue
        fault = Place(path, number).error(
            f"it has {len(cells)} cells, and the table {width} columns: "
            "put quotes around a value that holds the separator"
        )
        if faults is None:
            raise fault
        faults.append(fault)


def heading_key(heading: str) -> str:
    return re.sub(r"[\W_]+", "", heading[:100].casefold())


def listing(names: Iterable[str], most: int = 40) -> str:
    *others, last = [repr(name[:80]) for name in names]
    if len(others) >= most:
        others, last = others[:most], f"{len(others) + 1 - most} more"
    return f"{', '.join(others)} and {last}" if others else last


def some(names: Iterable[str]) -> str:
    first, *others = names
    return f"{first} and {len(others)} more" if others else first


def as_text(value: str) -> str:
    """Quote what a spreadsheet would run as a formula. `from_text` gives it back."""
    return f"'{value}" if _FORMULA.match(value) else value


def from_text(cell: str) -> str:
    return cell[1:] if cell[:1] == "'" and _FORMULA.match(cell[1:]) else cell
