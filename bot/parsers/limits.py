"""Size limits for uploaded files. Each is well above the size of typical input."""

from bot.errors import UserError

MEGABYTE = 1024 * 1024

MAX_BYTES = 10 * MEGABYTE
MAX_UNPACKED_BYTES = 20 * MEGABYTE  # uncompressed size of an xlsx, which is a zip archive
MAX_ARCHIVE_ENTRIES = 1_000  # entries in an xlsx archive
MAX_ZIP_FILES = 2_000  # files in a zip archive of monsters
MAX_ZIP_ROWS = 2_000  # monsters in all of those files
MAX_ZIP_UNPACKED_BYTES = 64 * MEGABYTE  # includes the uncompressed size of each xlsx
MAX_LINES = 5_000  # text lines or sheet rows, including empty ones; a line break in a quoted cell does not count
MAX_LINE_BREAKS = 250_000  # including those in quoted cells
MAX_CELLS = 250_000  # including empty cells
MAX_JSON_VALUES = 500_000
MAX_JSON_DEPTH = 64

MAX_TABLE_ROWS = 1_000
MAX_RESULTS_PER_ROLL = 20  # in a Foundry RollTable
MAX_TABLES_OFFERED = 50  # per file
MAX_ROW_NAME_LENGTH = 100
MAX_EFFECT_LENGTH = 6_000


def validate_file_size(byte_count: int) -> None:
    if byte_count > MAX_BYTES:
        raise UserError(f"That file is larger than {MAX_BYTES // MEGABYTE} MB. Save only the part that you need.")
