"""The public contents of a fight's card, and the outbox message that refreshes it."""

from itertools import groupby
from operator import attrgetter
from typing import NamedTuple

from bot.campaign.model.command_outcome import CommandOutcome
from bot.campaign.model.report_options import ExtraButton
from bot.campaign.model.reports import Report
from bot.campaign.model.viewer import Viewer
from bot.campaign.reporting.outbox_messages import Destination, OutboxMessage

_get_roster_fields = attrgetter("name", "owner_id", "hidden", "retired", "scene_id")


class TurnEntry(NamedTuple):
    """One turn of the public order."""

    names: tuple[str, ...]
    initiative: float | None  # None if it is secret


def is_fight_card_report(report: Report) -> bool:
    """Return whether `report` is published as the fight's card. One that starts a turn needs its own message."""
    return report.extra_button is ExtraButton.JOIN_FIGHT and not any(section.is_turn for section in report.sections)


def list_turn_entries(public_viewer: Viewer) -> list[TurnEntry]:
    """Return the turns of the visible characters, in order."""
    characters = {character.id: character for character in public_viewer.get_visible_characters()}
    order = public_viewer.fight.order if public_viewer.fight else ()
    entries = []
    for _, group in groupby((turn for turn in order if turn.character_id in characters), lambda turn: turn.key):
        turns = list(group)
        # A moved turn has the initiative of the turn that it precedes, which may be an NPC's.
        is_secret = any(characters[turn.character_id].is_npc or turn.moved_before for turn in turns)
        names = tuple(characters[turn.character_id].name for turn in turns)
        entries.append(TurnEntry(names, None if is_secret else turns[0].initiative))
    return entries


def has_unjoined_player(public_viewer: Viewer) -> bool:
    """Return whether a player has a living character that Join would add to the announced fight."""
    fight = public_viewer.announced_fight
    return fight is not None and any(
        character.owner_id and not character.is_dead and not fight.has_joined(character.id)
        for character in public_viewer.get_visible_characters()
    )


def build_card_refresh_messages(outcome: CommandOutcome, public_report: Report | None) -> list[OutboxMessage]:
    """Return a message that edits the fight's card if its order or Join button changed, unless `public_report` does."""
    fight = outcome.viewer.announced_fight
    if fight is None or (public_report and is_fight_card_report(public_report)):
        return []
    original_fight = outcome.original_game.scenes.get(outcome.viewer.scene_id, outcome.original_game).fight
    if original_fight is None or not original_fight.is_announced or original_fight.id != fight.id:
        return []
    if original_fight.order == fight.order and not _has_roster_changed(outcome):
        return []  # fast path for hits
    before, after = outcome.get_original_viewer(None), outcome.get_current_viewer(None)
    if (list_turn_entries(before), has_unjoined_player(before)) == (
        list_turn_entries(after),
        has_unjoined_player(after),
    ):
        return []
    return [OutboxMessage(Destination.FIGHT_CARD, fight_id=fight.id)]


def _has_roster_changed(outcome: CommandOutcome) -> bool:
    """Return whether a character was added, removed, renamed, reassigned, hidden, revealed, retired or moved."""
    original_characters = outcome.original_game.characters
    if len(original_characters) != len(outcome.viewer.game.characters):
        return True
    for character_id, update in outcome.updates.items():
        before = original_characters.get(character_id)
        if before is None or _get_roster_fields(before) != _get_roster_fields(update.character):
            return True
    return False
