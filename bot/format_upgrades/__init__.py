"""Conversion of JSON stored by older releases to the current format. No other package handles old formats."""

from typing import Any

from bot.format_upgrades import v1_to_v2

CURRENT_FORMAT = 3


def upgrade_export(document: dict[str, Any]) -> dict[str, Any]:
    """Return `document` in the current format. Format 3 only adds fields with defaults, so format 2 is valid as is."""
    return v1_to_v2.convert_export(document) if document["format"] < 2 else document
