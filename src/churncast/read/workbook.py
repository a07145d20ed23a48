"""Excel and OpenDocument workbooks."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

import fastexcel
import polars as pl

from churncast.core.errors import InputError
from churncast.read.cells import listed
from churncast.read.grid import HEAD_ROWS, Layout
from churncast.read.table import LINE, Batch, Part

NOTE_ROWS = 10  # a sheet with fewer rows beside a longer one is a cover or a note
ERRORS = {"NA": "#N/A", "Div0": "#DIV/0!", "Name": "#NAME?", "Value": "#VALUE!", "Ref": "#REF!", "Num": "#NUM!"}


def workbook_part(name: str, content: bytes, sheet: str | None) -> Part | None:
    """None if the sheet is blank."""
    try:
        book = fastexcel.read_excel(content)
        if sheet is not None and sheet not in book.sheet_names:
            raise InputError(f"{name} has no sheet {sheet!r}. Give --sheet one of {listed(book.sheet_names)}.")
        grids = {
            title: _grid(book.load_sheet(title, header_row=None, skip_rows=0, dtypes="string"))
            for title in ([sheet] if sheet else book.sheet_names)
        }
    except fastexcel.FastExcelError as error:
        raise InputError(f"{name} cannot be read as a workbook: {error}. Save it again, or as CSV.") from None
    tables = [title for title, grid in grids.items() if grid.width > 1 and len(grid) >= NOTE_ROWS]
    if len(tables) > 1:
        raise InputError(f"{name} has several sheets of data: {listed(tables)}. Choose one with --sheet.")
    title = tables[0] if tables else max(grids, key=lambda title: grids[title].width * len(grids[title]))
    grid, head = grids[title], grids[title].head(HEAD_ROWS).rows()
    if not any(cell and cell.strip() for row in head for cell in row):
        return None
    layout = Layout.of(head)
    frame = grid[:, : len(layout.names)]
    frame.columns = layout.names

    def read(_columns: Sequence[str]) -> Iterator[Batch]:
        yield layout.data_rows(Batch(frame.with_columns(pl.row_index(LINE) + 1)[layout.start :], name))

    notes = (f"Read the sheet {title!r}. Choose another with --sheet.",) * (len(grids) > 1)
    return Part(name, layout.columns(head), read, (*notes, *layout.notes), layout.has_header)


def _grid(sheet: fastexcel.ExcelSheet) -> pl.DataFrame:
    """The cells as text. Those whose formula failed, which fastexcel blanks, read as in a CSV file."""
    cells, errors = sheet.to_arrow_with_errors()
    failed: dict[int, dict[int, str]] = {}
    for error in errors.errors if errors else ():
        row, column = error.offset_position
        if kind := re.search(r"Error\((\w+)\)", error.detail):
            failed.setdefault(column, {})[row] = ERRORS.get(kind[1], "#ERROR!")
    grid = pl.DataFrame(cells)
    return grid.with_columns(grid[:, at].scatter(list(rows), list(rows.values())) for at, rows in failed.items())
