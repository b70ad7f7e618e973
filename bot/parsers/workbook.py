"""Parses the visible worksheets of an xlsx workbook.

Calamine allocates every cell up to the last used one before the sheet's size is available, so only the worker process's
memory limit guards against a small file with one distant cell.
"""

import io
import zipfile
from collections.abc import Sequence

lazy from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from bot.errors import UserError
from bot.parsers.limits import MAX_ARCHIVE_ENTRIES, MAX_CELLS, MAX_LINES, MAX_UNPACKED_BYTES, MEGABYTE
from bot.parsers.tabular_data import Sheet, build_nonempty_rows

_COPY_ROWS_HINT = "Copy the rows that you need into a new workbook, or save them as CSV."
_TOO_LARGE_MESSAGE = (
    f"That workbook reaches past row {MAX_LINES:,} or spans over {MAX_CELLS:,} cells. {_COPY_ROWS_HINT}"
)
_CORRUPT_MESSAGE = "That workbook is damaged or locked with a password. Save it again as xlsx or CSV."


def parse_workbook(data: bytes) -> list[Sheet]:
    try:
        _validate_archive(data)
        with CalamineWorkbook.from_filelike(io.BytesIO(data)) as workbook:
            sheets = []
            cell_count = 0
            for metadata in workbook.sheets_metadata[:MAX_ARCHIVE_ENTRIES]:
                if metadata.visible == SheetVisibleEnum.Visible and metadata.typ == SheetTypeEnum.WorkSheet:
                    sheet = workbook.get_sheet_by_name(metadata.name, load_merged_cells=False)
                    last_row, last_column = sheet.end or (0, 0)
                    cell_count += (last_row + 1) * (last_column + 1)
                    if last_row >= MAX_LINES or cell_count > MAX_CELLS:
                        raise UserError(_TOO_LARGE_MESSAGE)
                    sheets.append(
                        _build_sheet(sheet.name, sheet.to_python(skip_empty_area=False, preserve_errors=True))
                    )
    except UserError, MemoryError, KeyboardInterrupt, SystemExit:
        raise
    # zipfile raises many types for corrupt data, and a calamine panic is not an Exception
    except BaseException:
        raise UserError(_CORRUPT_MESSAGE) from None
    return sheets


def _build_sheet(name: str, rows: Sequence[Sequence[object]]) -> Sheet:
    return Sheet(
        build_nonempty_rows(
            (row_number, [_format_cell(cell) for cell in row]) for row_number, row in enumerate(rows, 1)
        ),
        name,
    )


def _format_cell(cell: object) -> str:
    if isinstance(cell, str):
        return cell
    if isinstance(cell, float | int) and not isinstance(cell, bool):
        return f"{cell:.15g}"  # as Excel displays it: 23 for 23.0, and an exponent beyond 15 digits
    return str(getattr(cell, "value", cell))  # an error cell's `value` is its name, such as #REF!


def _validate_archive(data: bytes) -> None:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        entries = archive.infolist()
        entry_names = {name.lower() for name in archive.namelist()}
        if "word/document.xml" in entry_names:
            raise UserError("That is a Word document. Copy its table into a spreadsheet and save that as xlsx or CSV.")
        if entry_names & {"content.xml", "xl/workbook.bin", "index/document.iwa"}:
            raise UserError("That is an OpenDocument, Numbers or xlsb file. Save it as xlsx or CSV.")
        if "xl/workbook.xml" not in entry_names:
            raise UserError("That is a zip archive, not an xlsx workbook. Unpack it and attach one file.")
        if len(entries) > MAX_ARCHIVE_ENTRIES or sum(entry.file_size for entry in entries) > MAX_UNPACKED_BYTES:
            limit = f"{MAX_UNPACKED_BYTES // MEGABYTE} MB or {MAX_ARCHIVE_ENTRIES:,} parts"
            raise UserError(f"That workbook unpacks to more than {limit}. {_COPY_ROWS_HINT}")
