"""The lifecycle of a private roll: requested, resolved, and then revealed, rerolled or confirmed."""

from collections.abc import Iterator
from contextlib import contextmanager

from msgspec.structs import replace

from bot.errors import UserError
from bot.rules.core.character import Character, Injury, PrivateRoll, RollState
from bot.rules.core.character_update import CharacterUpdate
from bot.rules.core.events import EventKind
from bot.rules.core.roll_tables import RollTableRow
from bot.rules.core.ruleset import Ruleset
from bot.rules.mechanics import bleeding, roll_bleeding
from bot.rules.mechanics.defences import is_immune_to_bleeding

ADDED_ROLL_KIND, DEATH_SAVE_ROLL_KIND = "added", "death save"
_PURPOSE_PREFIX = "roll "


def is_injury_roll_purpose(purpose: str) -> bool:
    """Return whether `purpose`, a `DiceRoller.purpose`, is that of a private roll other than a death save."""
    return purpose.startswith(_PURPOSE_PREFIX) and purpose != _PURPOSE_PREFIX + DEATH_SAVE_ROLL_KIND


def request_roll(update: CharacterUpdate, kind: str, question: str, bonus: int = 0) -> None:
    roll = PrivateRoll(kind, update.allocate_id(), RollState.REQUESTED, question, bonus=bonus)
    update.update_fields(rolls=(*update.character.rolls, roll))
    update.has_view_button = True
    update.add_event(question, kind=EventKind.RULING, secret=True)


def resolve_roll(update: CharacterUpdate, request: PrivateRoll, chosen_key: str | None = None) -> None:
    """Resolve `request` and record the roll. A result that kills a player character awaits the GM's confirmation."""
    is_save = request.kind == DEATH_SAVE_ROLL_KIND
    roll_id = max(update.allocate_id(), request.id + 1)
    update.character = update.character.close_rerolls(DEATH_SAVE_ROLL_KIND if is_save else None)
    before = update.character
    action_id = request.action_id or update.context.action_id
    roll = PrivateRoll(
        request.kind,
        roll_id,
        dc=request.dc,
        bonus=request.bonus,
        subject=request.subject,
        ruleset_values=request.ruleset_values,
        row=request.row,
    )
    resolver = update.rules.get_roll_component(roll)
    event_index = len(update.events)
    with update.keep_rolls_open(is_enabled=is_save), update.dice.use_purpose(_PURPOSE_PREFIX + roll.kind):
        result = resolver.resolve_roll(update, roll, chosen_key)
        breakdown = (
            result.breakdown if chosen_key is None else "; ".join(filter(None, ["chosen by the GM", result.breakdown]))
        )
        update.add_event(result.outcome, breakdown, EventKind.ROLL, secret=True)
        update.events.insert(event_index, update.events.pop())  # list the roll before its consequences
        if result.fatal and not update.character.is_dead and not before.is_npc:
            roll = _defer_fatal_roll(update, roll)
        elif result.fatal:
            resolver.confirm_roll(update, roll)
    after = update.character
    roll = replace(
        roll,
        outcome=result.outcome,
        breakdown=breakdown,
        avoided_injury=result.no_injury,
        is_open=True,
        rollback_snapshot=None
        if after.strip_roll(roll_id) == before.strip_roll(roll_id)
        else before.strip_roll(roll_id),
        action_id=action_id,
        public_events=tuple(event for event in update.events[event_index:] if not event.secret),
    )
    update.character = replace(after, rolls=(*after.rolls, roll))


@contextmanager
def keep_save_open(update: CharacterUpdate) -> Iterator[None]:
    """Keep open death saves open across the injury roll that one triggers.

    Rerolling the save also reverts the injury.
    """
    open_saves = [roll for roll in update.character.rolls if roll.kind == DEATH_SAVE_ROLL_KIND and roll.is_open]
    yield
    if open_saves:
        rolls = {roll.id: roll for roll in (*update.character.rolls, *open_saves)}
        update.character = replace(update.character, rolls=tuple(rolls[roll_id] for roll_id in sorted(rolls)))


def _defer_fatal_roll(update: CharacterUpdate, roll: PrivateRoll) -> PrivateRoll:
    effects = update.character.effects
    update.update_fields(effects=tuple(effect for effect in effects if effect.injury_id != roll.id))
    update.add_event("Fatal result: confirm, reroll or choose another", kind=EventKind.RULING, secret=True)
    update.halt_reason = "has a fatal roll to confirm"
    return replace(
        roll, state=RollState.FATAL, held_effects=tuple(effect for effect in effects if effect.injury_id == roll.id)
    )


def add_injury(update: CharacterUpdate, key: str, row: RollTableRow | None = None) -> None:
    """Add the injury `key`, as defined by `row` or else by the campaign's tables."""
    resolve_roll(update, PrivateRoll(ADDED_ROLL_KIND, subject=key, row=row))


def can_reroll(roll: PrivateRoll) -> bool:
    return roll.state is RollState.FATAL or roll.is_open


def check_can_reroll(character: Character, roll: PrivateRoll) -> None:
    if not can_reroll(roll):
        raise UserError(f"{character.name} has changed since that roll. Use /injury remove and /injury add instead.")


def replace_roll(update: CharacterUpdate, roll: PrivateRoll, chosen_key: str | None) -> None:
    """Revert `roll` and resolve it again: with the result `chosen_key`, or with new dice if that is None."""
    character = update.character
    resolver = update.rules.get_roll_component(roll)
    check_can_reroll(character, roll)
    if chosen_key is not None and chosen_key not in resolver.get_result_choices(update.context, character, roll):
        raise UserError("That result is no longer on the table. Press Choose again.")
    _revert_roll(update, roll)
    preceding_rolls = [
        other_roll
        for other_roll in character.rolls
        if other_roll.id < roll.id and other_roll.action_id == roll.action_id and other_roll.is_open
    ]
    resolve_roll(update, roll, chosen_key)
    if roll.kind == DEATH_SAVE_ROLL_KIND and chosen_key is None:
        update.rules.dying.after_save(update)
    _assign_action_id(update, roll, preceding_rolls)
    if roll.bleeding:
        roll_bleeding.replay_bleeding(update, bleeding.apply_bleeding, roll.action_id, roll.bleeding, character)
        _assign_action_id(update, roll, [])


def _revert_roll(update: CharacterUpdate, roll: PrivateRoll) -> None:
    """Revert `roll`, and the later rolls that it or its bleeding triggered."""
    character = update.character
    is_open_save = roll.kind == DEATH_SAVE_ROLL_KIND and roll.is_open
    later_rolls = [other_roll for other_roll in character.rolls if other_roll.id > roll.id]
    dependent_rolls = [
        other_roll
        for other_roll in later_rolls
        if is_open_save or (roll.bleeding and other_roll.action_id == roll.action_id)
    ]
    if any(other_roll.state is RollState.REVEALED for other_roll in (roll, *dependent_rolls)):
        update.add_event("The GM retracts the last reveal")
    with update.keep_rolls_open():
        if roll.rollback_snapshot:
            # later saves depend on `roll`
            earlier_rolls = tuple(other_roll for other_roll in character.rolls if other_roll.id <= roll.id)
            pending_rolls = [
                other_roll
                for other_roll in later_rolls
                if roll.bleeding and other_roll.is_pending and other_roll not in dependent_rolls
            ]
            update.character = replace(
                roll.rollback_snapshot.copy_metadata_from(character),
                rolls=(*earlier_rolls, *pending_rolls),
                injuries=character.injuries,
                scars=character.scars,
                concentration_checks=character.concentration_checks,
            )
        for other_roll in (*dependent_rolls, roll):
            update.rules.get_roll_component(other_roll).revert_roll(update, other_roll)
        # an effect has lowered the maximum since the snapshot
        if roll.rollback_snapshot and update.character.hp > update.character.max_hp:
            update.update_fields(hp=update.character.max_hp)


def _assign_action_id(update: CharacterUpdate, replaced_roll: PrivateRoll, preceding_rolls: list[PrivateRoll]) -> None:
    """Give this action's rolls the action ID of `replaced_roll`, and reopen `preceding_rolls`, which share that ID."""
    rolls = {other_roll.id: other_roll for other_roll in (*update.character.rolls, *preceding_rolls)}
    for roll_id, other_roll in rolls.items():
        if other_roll.action_id == update.context.action_id and replaced_roll.action_id:
            rolls[roll_id] = replace(other_roll, action_id=replaced_roll.action_id)
    update.character = replace(update.character, rolls=tuple(rolls[roll_id] for roll_id in sorted(rolls)))


def confirm_roll(update: CharacterUpdate, roll: PrivateRoll) -> None:
    if roll.state is not RollState.FATAL:
        raise UserError("That roll is no longer pending. See /pending.")
    confirmed_roll = replace(roll, state=RollState.ROLLED, held_effects=())
    update.update_fields(
        rolls=tuple(confirmed_roll if other_roll.id == roll.id else other_roll for other_roll in update.character.rolls)
    )
    if not update.character.is_dead and not is_immune_to_bleeding(update.character):
        update.update_fields(effects=(*update.character.effects, *roll.held_effects))
    update.rules.get_roll_component(roll).confirm_roll(update, roll)


def reveal_rolls(update: CharacterUpdate, selected_roll: PrivateRoll | None = None) -> None:
    """Reveal the result of `selected_roll` or, if it is None, all unrevealed injuries, scars and no-injury results."""
    character = update.character
    if selected_roll and selected_roll.state is RollState.REQUESTED:
        raise UserError("That roll has not been made yet. /pending has its buttons.")
    unconfirmed_ids = {roll.id for roll in character.fatal_rolls}

    def is_selected(roll_id: int) -> bool:
        return roll_id not in unconfirmed_ids and (selected_roll is None or roll_id == selected_roll.id)

    injuries = [injury for injury in character.injuries if not injury.revealed and is_selected(injury.id)]
    scars = [scar for scar in character.scars if not scar.revealed and is_selected(scar.injury_id)]
    unrevealed_rolls = [roll for roll in character.rolls if roll.state is RollState.ROLLED and is_selected(roll.id)]
    injury_ids = {injury.id for injury in character.injuries}
    harmless_rolls = [
        roll for roll in unrevealed_rolls if roll.id not in injury_ids and (selected_roll or roll.avoided_injury)
    ]
    if not (injuries or scars or harmless_rolls):
        if unconfirmed_ids and (selected_roll is None or selected_roll.id in unconfirmed_ids):
            raise UserError("This roll is fatal. Press Confirm to announce it, or reroll or choose another result.")
        raise UserError(f"{character.name} has nothing left to reveal. /injury roll and /injury add give an injury.")
    for injury in injuries:
        update.add_event(format_injury(update.rules, character, injury))
    for scar in scars:
        update.add_event(f"Leaves {scar.description}")
    for roll in harmless_rolls:
        update.add_event(roll.outcome)
    revealed_ids = {injury.id for injury in injuries} | {roll.id for roll in harmless_rolls}
    rolls = [replace(roll, state=RollState.REVEALED) if roll.id in revealed_ids else roll for roll in character.rolls]
    with update.keep_rolls_open():
        update.update_fields(
            injuries=tuple(
                replace(injury, revealed=True) if injury in injuries else injury for injury in character.injuries
            ),
            scars=tuple(replace(scar, revealed=True) if scar in scars else scar for scar in character.scars),
            rolls=tuple(roll for roll in rolls if roll.is_open or roll.state is not RollState.REVEALED),
        )


def format_injury(rules: Ruleset, character: Character, injury: Injury) -> str:
    details = " ".join(filter(None, [rules.injuries.format_effect(character, injury), injury.note]))
    return f"{rules.injuries.format_title(injury)}: {details}" if details else rules.injuries.format_title(injury)
