"""SQL that selects one character's journal entries by searching the text of their reports.

Users' text cannot match a pattern, because JSON escapes its quotation marks and control characters. Each pattern has
two forms, because the reports of format 2 are not abbreviated.
"""

from typing import Any

from sqlalchemy import ColumnElement, Select, Text, case, func, or_, select, type_coerce

from bot.storage.abbreviated_json import abbreviate_json
from bot.storage.schema import journal

HIT_TITLE_PREFIXES = ("Hit for ", "Critical hit for ")  # stored tallies are relative to these, so never change them
_SUMMARY_START = '{"summary":{"id":'
_UNDO_FIELD = '"verb":"Undone"'


def get_report_column(*, include_private: bool) -> ColumnElement[str]:
    return func.coalesce(journal.c.private, journal.c.public) if include_private else journal.c.public


def build_character_filter(report: ColumnElement[str], character_id: int) -> ColumnElement[bool]:
    """Return the condition that `report` has a section for `character_id`."""
    stored_text = type_coerce(report, Text)
    summary = f"{_SUMMARY_START}{character_id}"
    patterns = (
        abbreviate_json(f',"sections":[{summary},"name":"'),
        abbreviate_json(f'{summary},"name":"'),
        f"{summary},",
    )
    # The first condition rejects most rows in one pass over their text.
    return stored_text.contains(str(character_id)) & or_(*map(stored_text.contains, patterns))


def select_implied_hit_count(campaign_id: int, character_id: int, *, include_private: bool) -> Select[Any]:
    """Select the number of reports of a hit that have a section for `character_id`, counting each undo as -1."""
    report = get_report_column(include_private=include_private)
    stored_text = type_coerce(report, Text)
    titles = [f'{{"title":"{prefix}' for prefix in HIT_TITLE_PREFIXES]
    prefixes = [*map(abbreviate_json, titles), *titles]
    # SQLite's LIKE ignores case, so the prefix is compared by equality.
    is_hit = or_(*(func.substr(stored_text, 1, len(prefix)) == prefix for prefix in prefixes))
    sign = case((stored_text.contains(_UNDO_FIELD), -1), else_=1)
    return select(func.coalesce(func.sum(sign), 0)).where(
        journal.c.campaign_id == campaign_id, is_hit, build_character_filter(report, character_id)
    )


def select_tallies(campaign_id: int, character_id: int) -> Select[Any, int]:
    """Select each distinct `tally` value that has the key `character_id`, and its number of rows."""
    has_character = journal.c.tally.contains(f'"{character_id}"')
    query = select(journal.c.tally, func.count()).where(journal.c.campaign_id == campaign_id, has_character)
    return query.group_by(journal.c.tally)
