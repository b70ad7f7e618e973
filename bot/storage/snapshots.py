"""Consistent copies of a SQLite file that is in use."""

import sqlite3
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path


def build_snapshot_path(directory: Path, label: str) -> Path:
    return directory / f"{label}-{datetime.now(UTC):%Y%m%d-%H%M%S-%f}.db"


def create_partial_file(destination: Path) -> Path:
    """Create an empty owner-only temporary file, which the caller renames to `destination` once it is complete."""
    destination.parent.mkdir(parents=True, exist_ok=True)
    partial_path = destination.with_name(f"{destination.name}.partial")
    partial_path.unlink(missing_ok=True)
    partial_path.touch(mode=0o600)
    return partial_path


def create_snapshot(source: Path, destination: Path) -> None:
    partial_path = create_partial_file(destination)
    try:
        with closing(sqlite3.connect(f"{source.resolve().as_uri()}?mode=ro", uri=True)) as connection:
            connection.execute("VACUUM INTO ?", [str(partial_path)])
        partial_path.replace(destination)
    finally:
        partial_path.unlink(missing_ok=True)


def prune_snapshots(directory: Path, label: str, retained_count: int) -> None:
    for path in sorted(directory.glob(f"{label}-*.db"), reverse=True)[retained_count:]:
        path.unlink()
