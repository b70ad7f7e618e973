"""Parses the file of /monster import: a roster, a character sheet, or a zip archive of them."""

import io
import zipfile
from pathlib import PurePosixPath

from bot.errors import UserError
from bot.parsers.encodings import DEFAULT_ENCODING, require_known_encoding
from bot.parsers.limits import (
    MAX_ZIP_FILES,
    MAX_ZIP_ROWS,
    MAX_ZIP_UNPACKED_BYTES,
    MEGABYTE,
    validate_file_size,
)
from bot.parsers.roster import Roster, RosterRow, parse_roster
from bot.text_formatting import format_truncated_list, quote_input

_ZIP_SIGNATURES = (b"PK\x03\x04", b"PK\x05\x06")
# Entries that identify a zip archive as an office document, which `parse_roster` reads or rejects by name.
_DOCUMENT_ENTRY_NAMES = frozenset(
    {"xl/workbook.xml", "xl/workbook.bin", "word/document.xml", "content.xml", "index/document.iwa"}
)
# Written by operating systems and by Foundry's compendium tools.
_METADATA_FILE_NAMES = frozenset(
    {".ds_store", "thumbs.db", "desktop.ini", "_folders.json", "_folder.json", "_folder.yml"}
)
_ENCRYPTED_FLAG = 0x1
_MAX_PATH_LENGTH = 100
_CORRUPT_MESSAGE = "That zip or workbook is damaged or cut short. Create it again."
_TOO_LARGE_MESSAGE = f"That zip unpacks to more than {MAX_ZIP_UNPACKED_BYTES // MEGABYTE} MB. Split it."


def parse_monster_file(filename: str, data: bytes, fallback_encoding: str = DEFAULT_ENCODING) -> Roster:
    """Parse `data`. In a zip archive, an unreadable file or a duplicate name is skipped and reported in `notes`."""
    validate_file_size(len(data))
    require_known_encoding(fallback_encoding)
    if data.startswith(_ZIP_SIGNATURES):
        with _open_archive(data) as archive:
            if _DOCUMENT_ENTRY_NAMES.isdisjoint(name.lower() for name in archive.namelist()):
                return _parse_archive(archive, fallback_encoding)
    return parse_roster(filename, data, fallback_encoding)


def _open_archive(data: bytes) -> zipfile.ZipFile:
    try:
        return zipfile.ZipFile(io.BytesIO(data))
    except zipfile.BadZipFile, NotImplementedError, ValueError:
        raise UserError(_CORRUPT_MESSAGE) from None


def _list_file_entries(archive: zipfile.ZipFile) -> list[zipfile.ZipInfo]:
    entries = [entry for entry in archive.infolist() if not _is_metadata_or_directory(entry)]
    if not entries:
        raise UserError("That zip holds no files. Put rosters or actors in it.")
    if len(entries) > MAX_ZIP_FILES:
        raise UserError(f"That zip holds {len(entries):,} files, and I read at most {MAX_ZIP_FILES:,}. Split it.")
    if any(entry.flag_bits & _ENCRYPTED_FLAG for entry in entries):
        raise UserError("That zip is locked with a password. Create it again without one.")
    return entries


def _is_metadata_or_directory(entry: zipfile.ZipInfo) -> bool:
    path = entry.filename.replace("\\", "/")
    name = PurePosixPath(path).name.lower()
    return path.endswith("/") or name.startswith("._") or name in _METADATA_FILE_NAMES


def _read_entry(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> bytes:
    try:
        with archive.open(entry) as stream:
            return stream.read(entry.file_size + 1)  # bounds decompression if `file_size` is understated
    except NotImplementedError:
        raise UserError("That zip uses a compression method that I cannot read. Create it with Deflate.") from None
    except MemoryError:
        raise
    except Exception:  # each decompressor raises its own type for corrupt data
        raise UserError(_CORRUPT_MESSAGE) from None


def _get_unpacked_size(data: bytes) -> int:
    """Return the uncompressed size of `data` if it is a zip archive, such as an xlsx, and otherwise 0."""
    if not data.startswith(_ZIP_SIGNATURES):
        return 0
    try:
        with _open_archive(data) as archive:
            return sum(entry.file_size for entry in archive.infolist())
    except UserError:  # `parse_roster` reports the corrupt workbook
        return 0


def _parse_archive(archive: zipfile.ZipFile, fallback_encoding: str) -> Roster:
    entries = _list_file_entries(archive)
    unpacked_bytes = sum(entry.file_size for entry in entries)
    if unpacked_bytes > MAX_ZIP_UNPACKED_BYTES:
        raise UserError(_TOO_LARGE_MESSAGE)
    rows_by_name: dict[str, RosterRow] = {}
    error_notes: list[str] = []
    labels_by_note: dict[str, list[str]] = {}
    for entry in entries:
        label = quote_input(entry.filename[-_MAX_PATH_LENGTH:], _MAX_PATH_LENGTH)
        try:
            validate_file_size(entry.file_size)
        except UserError as error:
            error_notes.append(f"Skipped {label}: {error}")
            continue
        content = _read_entry(archive, entry)
        unpacked_bytes += _get_unpacked_size(content)
        if unpacked_bytes > MAX_ZIP_UNPACKED_BYTES:
            raise UserError(_TOO_LARGE_MESSAGE)
        try:
            roster = parse_roster(entry.filename, content, fallback_encoding)
        except UserError as error:
            error_notes.append(f"Skipped {label}: {error}")
            continue
        for note in roster.notes:
            labels_by_note.setdefault(note, []).append(label)
        for row in roster.rows:
            if rows_by_name.setdefault(row.name.casefold(), row) != row:
                error_notes.append(f"Skipped {row.name} in {label}: an earlier file has another monster of that name.")
        if len(rows_by_name) > MAX_ZIP_ROWS:
            raise UserError(f"That zip holds more than {MAX_ZIP_ROWS:,} monsters. Leave some out.")
    if not rows_by_name:
        raise UserError("\n".join(["I can read no file in that zip.", *error_notes[:3]]))
    file_notes = [f"{format_truncated_list(labels)}: {note}" for note, labels in labels_by_note.items()]
    return Roster(tuple(rows_by_name.values()), (*error_notes, *file_notes))
