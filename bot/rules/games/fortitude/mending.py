"""The `mending` setting: fractures end after a fixed time, and open wounds end at full HP once they stop bleeding."""

from collections.abc import Iterator
from typing import override

from bot.rules.core.character import Character, Injury
from bot.rules.core.character_update import CharacterUpdate
from bot.rules.core.component import RuleComponent
from bot.rules.core.durations import WEEK
from bot.rules.core.settings import BOOLEAN_CHOICES, Setting
from bot.rules.core.value_types import HealingSource, HelpTopic, Penalty, ScheduledEvent
from bot.rules.core.variables import Audience, Variable
from bot.rules.games.fortitude.table import SCAR_KINDS_BY_ROW
from bot.rules.mechanics.body_parts import BodyPartKind, parse_body_part
from bot.rules.mechanics.injury_durations import get_countdown_time

MENDING = Setting("mending", "false", BOOLEAN_CHOICES, "Whether broken bones and closed wounds mend by themselves")
# Set on each injury that the setting applies to, because penalties are listed without the campaign's settings.
IS_MENDING = Variable[bool]("mending", default=False, audience=Audience.TABLE)
WEEKS_BY_FRACTURE = frozendict({"broken_digits": 3, "broken_appendage": 4, "broken_limb": 6})
DIGIT_ACTION_PENALTY = 2
DIGIT_SPEED_PENALTY = 5
_OPEN_WOUND_KEYS = frozenset({"mortally_wounded", *SCAR_KINDS_BY_ROW})

MENDING_TOPIC = HelpTopic(
    "Bones mend",
    rulings=(
        "These apply while the setting mending is true, as it is in a new mixed campaign.",
        f"**Broken Digits** end after {WEEKS_BY_FRACTURE['broken_digits']} weeks. Until then, "
        f"−{DIGIT_ACTION_PENALTY} with that hand, or −{DIGIT_SPEED_PENALTY} feet of speed.",
        f"A **Broken Appendage** ends after {WEEKS_BY_FRACTURE['broken_appendage']} weeks, and a **Broken Limb** after "
        f"{WEEKS_BY_FRACTURE['broken_limb']}. Until then the hand or arm cannot be used, or speed is halved.",
        "**Mortally Wounded** and the wound of a scar end once their bleeding has stopped and HP are full.",
        "Scars, lost parts and Niggling losses stay.",
        "Turning it on starts the time for those already hurt. Turning it off removes the time and the penalties.",
        "A duration from /injury edit replaces any of these endings.",
    ),
    keywords=("mend", "bones", "broken"),
)


class Mending(RuleComponent):
    def __init__(self, *, is_initially_enabled: bool) -> None:
        self.settings = (MENDING._replace(initial="true") if is_initially_enabled else MENDING,)

    @override
    def after_setting_change(self, update: CharacterUpdate) -> None:
        for injury in update.character.injuries:
            apply_mending_setting(update, injury)
        _end_closed_wounds(update)

    @override
    def after_healing(self, update: CharacterUpdate, source: HealingSource) -> None:
        _end_closed_wounds(update)

    @override
    def after_edit(self, update: CharacterUpdate, before: Character) -> None:
        _end_closed_wounds(update)

    @override
    def after_bleeding_stops(self, update: CharacterUpdate) -> None:
        _end_closed_wounds(update)

    @override
    def get_scheduled_events(self, update: CharacterUpdate) -> Iterator[ScheduledEvent]:
        """Yield an event for each wound that closed without a hook, as when the maximum fell to the current HP."""
        for injury in _list_closed_wounds(update.character):
            yield ScheduledEvent(update.now, f"{injury.name} closes")

    @override
    def run_due_events(self, update: CharacterUpdate) -> None:
        _end_closed_wounds(update)

    @override
    def list_penalties(self, character: Character) -> Iterator[Penalty]:
        for injury in character.active_injuries:
            if penalty := get_fracture_penalty(injury):
                yield penalty


def apply_mending_setting(update: CharacterUpdate, injury: Injury) -> Injury:
    """Start or stop the mending of `injury` to match the setting, and return the updated injury."""
    is_enabled = MENDING.is_enabled(update.context.settings)
    if is_enabled == IS_MENDING.get_value(injury) or not (_is_fracture(injury) or _is_open_wound(injury)):
        return injury
    injury = update.set_injury_variable(injury, IS_MENDING, is_enabled)
    if injury.edited_unit or not _is_fracture(injury):
        return injury
    ends_at = get_countdown_time(update, injury) + WEEKS_BY_FRACTURE[injury.key] * WEEK
    return update.update_injury(injury, ends_at=ends_at if is_enabled else None)


def get_fracture_penalty(injury: Injury) -> Penalty | None:
    if not (IS_MENDING.get_value(injury) and _is_fracture(injury) and injury.body_part):
        return None
    is_lower_limb = parse_body_part(injury.body_part).kind in (BodyPartKind.FOOT, "leg")
    if injury.key != "broken_digits":
        description, amount = "Half speed" if is_lower_limb else f"The {injury.body_part} cannot be used", 0
    elif is_lower_limb:
        description, amount = "feet of speed", -DIGIT_SPEED_PENALTY
    else:
        description, amount = f"with the {injury.body_part}", -DIGIT_ACTION_PENALTY
    return Penalty(description, amount, injury.name, group=description)


def ends_when_closed(injury: Injury) -> bool:
    """Return whether `injury` ends once its bleeding has stopped and HP are full."""
    return IS_MENDING.get_value(injury) and not injury.edited_unit and _is_open_wound(injury)


def _is_fracture(injury: Injury) -> bool:
    return not injury.row and injury.key in WEEKS_BY_FRACTURE


def _is_open_wound(injury: Injury) -> bool:
    is_facial_gash = injury.key == "facial_wound" and injury.body_part == "face"
    return not injury.row and (injury.key in _OPEN_WOUND_KEYS or is_facial_gash)


def _list_closed_wounds(character: Character) -> list[Injury]:
    injuries = [injury for injury in character.injuries if ends_when_closed(injury)]
    if not injuries or character.is_dead or character.hp < character.max_hp:
        return []
    bleeding_ids = {wound.injury_id for wound in character.wounds}
    return [injury for injury in injuries if injury.id not in bleeding_ids]


def _end_closed_wounds(update: CharacterUpdate) -> None:
    for injury in _list_closed_wounds(update.character):
        update.end_injury(injury)
