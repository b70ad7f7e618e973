"""The report title for new NPCs."""

from collections.abc import Sequence

from bot.campaign.model.name_normalization import strip_name_number
from bot.campaign.model.plurals import format_plural

_MAX_LISTED_GROUPS = 3


def format_arrival_title(names: Sequence[str]) -> str:
    """Return a title such as `5 goblins and Ogre appear` for the NPCs with `names`."""
    names_by_stem: dict[str, list[str]] = {}
    for name in names:
        names_by_stem.setdefault(strip_name_number(name), []).append(name)
    if len(names_by_stem) > _MAX_LISTED_GROUPS:
        return f"{len(names)} creatures appear"
    *leading_labels, last_label = (
        f"{len(group)} {format_plural(stem.lower())}" if len(group) > 1 else group[0]
        for stem, group in names_by_stem.items()
    )
    subject = f"{', '.join(leading_labels)} and {last_label}" if leading_labels else last_label
    return f"{subject} {'appear' if len(names) > 1 else 'appears'}"
