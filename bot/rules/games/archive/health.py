"""Hits, the downed status, first aid and revival fees."""

from collections.abc import Iterator
from typing import override

from bot.errors import UserError
from bot.rules.core.character import Character, Status
from bot.rules.core.character_update import CharacterUpdate
from bot.rules.core.durations import format_rounded_duration
from bot.rules.core.interfaces import HealthComponent
from bot.rules.core.settings import Setting
from bot.rules.core.traits import build_flag_trait
from bot.rules.core.value_types import AppliedDamage, Headings, HealingSource, Penalty, SkillCheck
from bot.rules.games.archive import tables
from bot.rules.games.archive.injuries import FIRST_AID, INTENT, roll_aid, roll_intent
from bot.rules.games.archive.tables import AID_REQUESTED, DEGREE, STAFF, SYNTHETIC, get_labels
from bot.rules.mechanics import private_rolls
from bot.rules.mechanics.injury_bonus import compute_injury_bonus

STAFF_NOTE = Setting("staff_death_note", "", (), "Your own words on what happens when a staff member dies")


def _format_fee(seconds_dead: int) -> str:
    duration_text = f"Dead for {format_rounded_duration(seconds_dead)}" if seconds_dead else "Just died"
    fee = tables.get_fee(seconds_dead)
    return f"{duration_text}: the fee is {fee:,} gold" if fee else f"{duration_text}: no fee"


class ArchiveHealth(HealthComponent):
    settings = (STAFF_NOTE,)
    stats = (SYNTHETIC, STAFF)
    traits = (build_flag_trait(SYNTHETIC), build_flag_trait(STAFF))
    variables = (DEGREE, AID_REQUESTED)
    options = ("payment",)
    unit = "hits"
    defaults_to_spell_healing = True
    knocked_out_status = Status.UNCONSCIOUS
    payment_methods = ("gold", "lunar contract", "barter")

    @override
    def can_be_hit(self, update: CharacterUpdate) -> bool:
        is_up = update.character.status in (Status.ABLE, Status.UNCONSCIOUS)
        if not is_up:
            update.add_event("Already down: the hit has no effect")
        return is_up

    @override
    def apply_hit(self, update: CharacterUpdate, applied_damage: AppliedDamage) -> None:
        self.lose_hp(update, applied_damage.amount)

    @override
    def apply_nonlethal_hit(self, update: CharacterUpdate, applied_damage: AppliedDamage) -> None:
        if applied_damage.amount <= update.character.hp:
            self.lose_hp(update, applied_damage.amount)
            return
        bonus = compute_injury_bonus(update, applied_damage.amount - update.character.hp)
        update.set_status(Status.DOWNED, "Is downed (nonlethal)", hp=0)
        if not update.character.mook:
            update.announce_private_roll(self.get_headings(update.character).injury)
            roll_intent(update, bonus, lethal=False)

    @override
    def would_drop(self, character: Character, amount: int) -> bool:
        return amount > character.hp

    @override
    def can_lose_hp(self, character: Character) -> bool:
        return character.status is Status.ABLE

    @override
    def lose_hp(self, update: CharacterUpdate, amount: int) -> None:
        remaining_hp = update.character.hp - amount
        update.update_fields(hp=max(0, remaining_hp))
        if remaining_hp < 0 and update.character.mook:
            self.kill_character(update)
        elif remaining_hp < 0:
            update.set_status(Status.DOWNED, "Is downed: incapacitated and prone until the GM rules")
            private_rolls.request_roll(
                update, INTENT, "Was the intent lethal?", compute_injury_bonus(update, -remaining_hp)
            )

    @override
    def check_healable(self, character: Character, source: HealingSource) -> None:
        super().check_healable(character, source)
        if character.status in (Status.DOWNED, Status.DYING):
            remedy = "the GM’s ruling" if character.status is Status.DOWNED else "/stabilize or the GM’s /medical"
            raise UserError(f"{character.name} is down, and gets up only through {remedy}.")

    @override
    def apply_healing(self, update: CharacterUpdate, amount: int, source: HealingSource) -> None:
        update.update_fields(hp=update.character.hp + amount)
        self.update_status(update)

    @override
    def update_status(self, update: CharacterUpdate) -> None:
        update.update_fields(hp=max(0, min(update.character.hp, update.character.max_hp)))
        # regeneration has restored a hit
        if update.character.status is Status.UNCONSCIOUS and update.character.hp > 0:
            update.set_status(Status.ABLE, "Wakes")

    @override
    def kill_character(self, update: CharacterUpdate) -> None:
        super().kill_character(update)
        self._show_staff_note(update)

    @override
    def after_revival(self, update: CharacterUpdate, seconds_dead: int, payment: str | None) -> None:
        update.update_fields(hp=update.character.max_hp)
        if STAFF.get_value(update.character):
            update.add_event("Staff pay no fee")
            self._show_staff_note(update)
        elif tables.get_fee(seconds_dead):
            payment_text = "in gold" if payment in (None, "gold") else f"by {payment}"
            update.add_event(f"{_format_fee(seconds_dead)}, paid {payment_text}")
        else:
            update.add_event(_format_fee(seconds_dead))

    def _show_staff_note(self, update: CharacterUpdate) -> None:
        if STAFF.get_value(update.character) and (note := STAFF_NOTE.get_value(update.context.settings)):
            update.add_event(note)

    @override
    def needs_aid(self, character: Character) -> bool:
        return character.status is Status.DYING

    @override
    def apply_first_aid(self, update: CharacterUpdate, check: SkillCheck) -> None:
        character = update.character
        labels = get_labels(update.character)
        if not self.needs_aid(character):
            raise UserError(f"{character.name} is not dying. For an injury, use /treat.")
        if not check.by_player:
            roll_aid(update, FIRST_AID, labels.first_aid)
        elif AID_REQUESTED.get_value(character):
            raise UserError(
                f"{labels.first_aid} has been tried on {character.name} already. Only the GM can roll again."
            )
        else:
            update.set_variable(AID_REQUESTED, value=True)
            update.add_event(f"{labels.first_aid}: waiting for the GM’s roll")
            private_rolls.request_roll(update, FIRST_AID, f"{labels.first_aid} was given, and needs your roll")

    @override
    def end_fight(self, update: CharacterUpdate) -> None:
        if update.character.status is Status.ABLE and update.character.hp < update.character.max_hp:
            update.update_fields(hp=update.character.max_hp)
            update.add_event("Back to full hits")

    # Queries

    @override
    def get_headings(self, character: Character) -> Headings:
        return tables.SYNTHETIC_HEADINGS if SYNTHETIC.get_value(character) else Headings()

    @override
    def get_status_label(self, character: Character) -> str:
        if character.status is not Status.DYING:
            return super().get_status_label(character)
        return get_labels(character).dying + (
            f", degree {DEGREE.get_value(character)}" if DEGREE.get_value(character) else ""
        )

    @override
    def list_facts(self, character: Character) -> Iterator[str]:
        if STAFF.get_value(character):
            yield "Staff"
        if SYNTHETIC.get_value(character):
            yield "synthetic"
        if degree := DEGREE.get_value(character):
            fatal_percent = tables.get_fatal_percent(tables.FORMAL_AID[degree])
            yield f"{get_labels(character).formal_aid.lower()} would kill {fatal_percent}% of the time"

    @override
    def list_risks(self, update: CharacterUpdate) -> list[str]:
        character = update.character
        labels = get_labels(update.character)
        if character.status is Status.DOWNED:
            return ["Down until the GM rules whether the attack was lethal."]
        if character.status is not Status.DYING:
            return []
        remedy = "the GM’s next roll for it" if AID_REQUESTED.get_value(character) else "/stabilize"
        return [
            f"{labels.dying}: needs {labels.first_aid.lower()} ({remedy}), "
            f"or {labels.formal_aid.lower()} (the GM’s /medical), which can kill."
        ]

    @override
    def get_revival_fee(self, update: CharacterUpdate) -> int:
        return (
            0 if STAFF.get_value(update.character) else tables.get_fee(update.now - update.character.status_started_at)
        )

    @override
    def list_revival_terms(self, update: CharacterUpdate) -> list[str]:
        if STAFF.get_value(update.character):
            return ["Staff pay no fee"]
        seconds_dead = update.now - update.character.status_started_at
        later_fees = [
            f"{gold:,} gold once dead for more than {format_rounded_duration(duration)}"
            for duration, gold in reversed(tables.FEES)
            if seconds_dead <= duration
        ]
        return [_format_fee(seconds_dead), *later_fees]

    @override
    def list_penalties(self, character: Character) -> Iterator[Penalty]:
        if character.status in (Status.DOWNED, Status.DYING):
            source = "downed" if character.status is Status.DOWNED else get_labels(character).dying.lower()
            yield Penalty("Incapacitated and prone: no actions, reactions or movement", 0, source)
