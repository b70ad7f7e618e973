"""Bleeding that follows a private roll in the same action. It depends on the result, so a reroll replays it."""

from collections.abc import Callable

from msgspec.structs import replace

from bot.rules.core.character import BleedingRecord, Character, RecordedDie, Status, rebase_effects
from bot.rules.core.character_update import CharacterUpdate

BleedingFunction = Callable[[CharacterUpdate], None]


def record_bleeding(
    update: CharacterUpdate, apply_bleeding: BleedingFunction, action_id: int, dice: tuple[RecordedDie, ...] = ()
) -> None:
    """Call `apply_bleeding`, keeping open the rolls of `action_id` that have no bleeding record yet.

    `dice` holds the faces from an earlier call, which are consumed before any new die is rolled.
    """
    before = update.character
    rolls = [roll for roll in before.rolls if roll.action_id == action_id and roll.is_open and roll.bleeding is None]
    if not rolls or not update.context.allows_new_injuries:
        apply_bleeding(update)
        return
    event_count, damage_count = len(update.events), len(update.damage_taken)
    with update.record_dice(dice) as recorded_dice:
        apply_bleeding(update)
    after = update.character
    record = BleedingRecord(
        after.strip_roll(rolls[-1].id), tuple(recorded_dice), len(update.damage_taken) > damage_count
    )
    rolls = [
        replace(roll, rollback_snapshot=roll.rollback_snapshot or before.strip_roll(roll.id), bleeding=record)
        for roll in rolls
    ]
    later_events = [event for roll in after.rolls if roll.id > rolls[-1].id for event in roll.public_events]
    events = [event for event in update.events[event_count:] if not event.secret and event not in later_events]
    rolls[-1] = replace(rolls[-1], public_events=(*rolls[-1].public_events, *events))
    rolls_by_id = {roll.id: roll for roll in (*after.rolls, *rolls)}
    update.character = replace(after, rolls=tuple(rolls_by_id[roll_id] for roll_id in sorted(rolls_by_id)))


def replay_bleeding(
    update: CharacterUpdate,
    apply_bleeding: BleedingFunction,
    action_id: int,
    record: BleedingRecord,
    latest_character: Character,
) -> None:
    """Repeat the bleeding in `record` after a reroll. `latest_character` is the state just before that reroll."""
    record_bleeding(update, apply_bleeding, action_id, record.dice)
    if record.dealt_damage:  # its concentration check has already been requested
        update.damage_taken.clear()
    if record.resulting_state.status is Status.DYING and update.character.status is Status.DYING:
        update.character = _apply_later_saves(update.character, record.resulting_state, latest_character)


def _apply_later_saves(character: Character, old: Character, new: Character) -> Character:
    """Apply to `character` what death saves changed between `old` and `new`."""
    values = {
        key: value
        for key, value in character.ruleset_values.items()
        if key in new.ruleset_values or key not in old.ruleset_values
    }
    values |= {key: value for key, value in new.ruleset_values.items() if value != old.ruleset_values.get(key)}
    effects = () if new.is_dead else rebase_effects(character.effects, old.effects, new.effects)
    return replace(
        character,
        hp=_rebase_value(character.hp, old.hp, new.hp),
        status=_rebase_value(character.status, old.status, new.status),
        status_started_at=_rebase_value(character.status_started_at, old.status_started_at, new.status_started_at),
        secretly_stable=_rebase_value(character.secretly_stable, old.secretly_stable, new.secretly_stable),
        beyond_healing=_rebase_value(character.beyond_healing, old.beyond_healing, new.beyond_healing),
        ended_by_death=_rebase_value(character.ended_by_death, old.ended_by_death, new.ended_by_death),
        ruleset_values=values,
        effects=effects,
    )


def _rebase_value[T](base: T, old: T, new: T) -> T:
    """Return `new` if it differs from `old`, otherwise `base`."""
    return base if new == old else new
