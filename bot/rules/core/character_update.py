"""The working state, dice and resulting events of one character during one action."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import TYPE_CHECKING, Unpack

from msgspec import Struct
from msgspec.structs import replace

from bot.errors import UserError
from bot.rules.core.affliction_totals import AfflictionTotals
from bot.rules.core.character import (
    MAX_INJURIES,
    Character,
    CharacterChanges,
    Injury,
    InjuryChanges,
    InjuryDetails,
    NonStatusChanges,
    RecordedDie,
    RollState,
    Status,
)
from bot.rules.core.effect import NAMED, Effect, EffectChanges
from bot.rules.core.events import Event, EventKind
from bot.rules.core.roll_tables import RollTable
from bot.rules.core.value_types import SkillCheck, format_bonus
from bot.rules.core.variables import Value, Variable
from bot.rules.dice.roller import DiceRoller

if TYPE_CHECKING:
    from bot.rules.core.ruleset import Ruleset


class RuleContext(Struct, frozen=True):
    """The campaign state that the rules may read."""

    rules: Ruleset
    settings: Mapping[str, str]
    now: int = 0
    fight_id: int = 0
    action_id: int = 1  # unique to the action; new IDs are derived from it
    injury_tables: Mapping[str, RollTable] = {}  # by damage type; "" is the key of the fallback table
    allows_new_injuries: bool = True  # False while computing odds


class CharacterUpdate:
    __slots__ = (
        "_cumulative_events",
        "_keeps_rolls_open",
        "_recorded_dice",
        "_replayed_dice",
        "affliction_totals",
        "character",
        "context",
        "damage_taken",
        "dice",
        "drop_count",
        "event_time_origin",
        "events",
        "halt_reason",
        "has_dropped",
        "has_view_button",
        "injury_roll_count",
        "is_in_time_advance",
        "moves_before_current_turn",
        "now",
        "save_face",
        "was_incapacitated",
    )

    def __init__(self, character: Character, context: RuleContext, dice: DiceRoller) -> None:
        self.character = character
        self.context = context
        self.dice = dice
        self.now = context.now
        self.events: list[Event] = []
        self.halt_reason = ""  # if set on a player character, a time advance stops here
        self.has_view_button = False  # publicly signals a GM-only report, so it must never depend on a secret
        self.event_time_origin: int | None = None  # in a time advance, the time that event offsets are relative to
        self.is_in_time_advance = False
        self.injury_roll_count = 0  # injury rolls caused by damage so far
        self.save_face = 0  # d20 face of the latest death save
        self.moves_before_current_turn = False  # in the turn order
        self.has_dropped = False  # stays True if the character gets up again
        self.drop_count = 0  # changes from an awake status to any other
        self.was_incapacitated = False  # by a condition that this action added
        self.damage_taken: list[int] = []  # amount of each instance of damage, before temporary HP
        self.affliction_totals: dict[int, AfflictionTotals] = {}  # in a time advance, by effect ID
        self._cumulative_events: dict[str, tuple[int, int | None]] = {}  # by text, the event index and the total
        self._keeps_rolls_open = False
        self._recorded_dice: list[RecordedDie] | None = None
        self._replayed_dice: tuple[RecordedDie, ...] = ()

    @property
    def rules(self) -> Ruleset:
        return self.context.rules

    @property
    def keeps_concentration(self) -> bool:
        return self.character.can_concentrate and not (
            self.has_dropped or self.was_incapacitated or self.character.retired
        )

    def add_event(
        self, text: str, numeric_detail: str = "", kind: EventKind = EventKind.NOTE, *, secret: bool = False
    ) -> None:
        offset_seconds = 0 if self.event_time_origin is None else self.now - self.event_time_origin
        self.events.append(Event(text, numeric_detail, kind, secret, offset_seconds))

    def add_cumulative_event(
        self, text: str, amount: int | None, format_total: Callable[[int], str], first_time: int, last_time: int
    ) -> None:
        """Report `amount`, which accrued from `first_time` to `last_time`. If it is None, no total is shown.

        A time advance keeps one event with `text` for each status. Separate events would reveal the times at which
        secret scheduled events divided the advance.
        """
        if self.event_time_origin is None:
            self.add_event(text, "" if amount is None else format_total(amount))
            return
        index, total = self._cumulative_events.get(text, (len(self.events), 0))
        total = None if total is None or amount is None else total + amount
        self._cumulative_events[text] = index, total
        if index == len(self.events):
            self.events.append(Event(text, offset_seconds=first_time - self.event_time_origin))
        event, last_offset = self.events[index], last_time - self.event_time_origin
        self.events[index] = replace(
            event,
            numeric_detail="" if total is None else format_total(total),
            last_offset_seconds=0 if last_offset == event.offset_seconds else last_offset,
        )

    def add_injury_event(self, injury: Injury, text: str) -> None:
        self.add_event(f"{injury.name} {text}", secret=not injury.revealed)

    def announce_private_roll(self, roll_name: str) -> None:
        self.has_view_button = True
        self.add_event(f"{roll_name}: rolled in secret")

    def update_fields(self, **changes: Unpack[CharacterChanges]) -> None:
        if self._keeps_rolls_open:
            self.character = replace(self.character, **changes)
        elif self.character.rolls and changes.keys() == {"effects"} and self._preserves_rolls(changes["effects"]):
            self.character = self.character.replace_named_effects(changes["effects"])
        else:
            self.character = self.character.replace_fields(**changes)

    def _preserves_rolls(self, effects: tuple[Effect, ...]) -> bool:
        """Return whether `effects` has the character's current wounds and leveled effects, which a roll's result may
        depend on.
        """

        def select_related_effects(effect_list: tuple[Effect, ...]) -> list[Effect]:
            return [
                effect for effect in effect_list if effect.kind != NAMED or effect.key in self.rules.leveled_effects
            ]

        return select_related_effects(effects) == select_related_effects(self.character.effects)

    def set_variable[T: Value | None](self, variable: Variable[T], value: T) -> None:
        if value != variable.get_value(self.character):
            self.update_fields(ruleset_values=variable.merge_value(self.character.ruleset_values, value))

    @contextmanager
    def keep_rolls_open(self, *, is_enabled: bool = True) -> Iterator[None]:
        """Keep rerolls open for changes made in this context, such as a death save, a note or a reveal."""
        previous_value = self._keeps_rolls_open
        self._keeps_rolls_open = is_enabled
        try:
            yield
        finally:
            self._keeps_rolls_open = previous_value

    def set_status(self, status: Status, text: str, **changes: Unpack[NonStatusChanges]) -> None:
        """Set `status` and `changes`, and clear the requested rolls and variables of the previous status."""
        rolls = tuple(roll for roll in self.character.rolls if roll.state is not RollState.REQUESTED)
        expired_keys = {variable.key for variable in self.rules.variables if variable.ends_with_status}
        values = {key: value for key, value in self.character.ruleset_values.items() if key not in expired_keys}
        started_at = 0 if status is Status.ABLE else self.now
        was_awake = self.character.is_awake
        self._cumulative_events.clear()
        self.update_fields(
            status=status,
            status_started_at=started_at,
            secretly_stable=False,
            rolls=rolls,
            ruleset_values=values,
            **changes,
        )
        self.drop_count += was_awake and not self.character.is_awake
        self.has_dropped |= status is not Status.ABLE
        if text:
            self.add_event(text, kind=EventKind.STATUS)
        if status is Status.DYING or status is Status.DEAD:
            self.halt_reason = "died" if status is Status.DEAD else "is dying"
        if not self.character.is_awake:
            for component in self.rules.components_by_hook.on_drop:
                component.on_drop(self)

    def apply_death(self, numeric_detail: str = "", *, text: str = "", beyond_healing: bool = False) -> None:
        self.set_status(Status.DEAD, "", effects=(), beyond_healing=beyond_healing or self.character.mook)
        for component in self.rules.components:
            component.on_death(self)
        self.add_event(text or "Dies", numeric_detail, EventKind.STATUS if text else EventKind.DEATH)

    def absorb_damage(self, amount: int) -> int:
        """Subtract `amount` from temporary HP, and return the damage that remains."""
        if amount and not self.is_in_time_advance:
            self.damage_taken.append(amount)
        absorbed = min(amount, self.character.temp_hp)
        if absorbed:
            self.update_fields(temp_hp=self.character.temp_hp - absorbed)
            self.add_event("", f"Temp HP absorb {absorbed:,}")
        return amount - absorbed

    def roll_die(self, sides: int, *, secret: bool = False, thresholds: tuple[int, ...] = ()) -> tuple[int, str]:
        """Roll a die that a rule specifies, and return its face and breakdown."""
        if self._replayed_dice and (die := self._take_replayed_die(sides, is_secret=secret)):
            face = die.face
            breakdown = die.breakdown
        else:
            face = self.dice.roll_die(sides, secret=secret, thresholds=thresholds)
            breakdown = f"d{sides} ({face}{', typed' if self.dice.last_was_typed else ''})"
        if self._recorded_dice is not None:
            self._recorded_dice.append(RecordedDie(sides, secret, face, breakdown))
        return face, breakdown

    @contextmanager
    def record_dice(self, replayed_dice: tuple[RecordedDie, ...]) -> Iterator[list[RecordedDie]]:
        """Yield a list that collects each die of `roll_die`.

        A matching die of `replayed_dice` is used before a new one.
        """
        recorded_dice: list[RecordedDie] = []
        self._recorded_dice = recorded_dice
        self._replayed_dice = replayed_dice
        try:
            yield recorded_dice
        finally:
            self._recorded_dice = None
            self._replayed_dice = ()

    def _take_replayed_die(self, sides: int, *, is_secret: bool) -> RecordedDie | None:
        for index, die in enumerate(self._replayed_dice):
            if (die.sides, die.is_secret) == (sides, is_secret):
                self._replayed_dice = self._replayed_dice[:index] + self._replayed_dice[index + 1 :]
                return die
        return None

    def roll_d20_face(self, thresholds: tuple[int, ...], *, advantage: bool, secret: bool) -> tuple[int, str]:
        """Roll a d20, or the higher of two with `advantage`, and return its face and breakdown."""
        face, breakdown = self.roll_die(20, secret=secret, thresholds=thresholds)
        if not advantage:
            return face, breakdown
        other_face, other_breakdown = self.roll_die(20, secret=secret, thresholds=thresholds)
        return max(face, other_face), f"the higher of {breakdown} and {other_breakdown}"

    def roll_d20(
        self, bonus: int, dc: int, *, secret: bool = False, thresholds: tuple[int, ...] = ()
    ) -> tuple[int, str]:
        """Roll d20 + `bonus`, and return the total and breakdown.

        `thresholds` are totals besides `dc` that change the outcome.
        """
        face, die_breakdown = self.roll_die(
            20, secret=secret, thresholds=tuple(total - bonus for total in (dc, *thresholds))
        )
        return face + bonus, f"{die_breakdown} {format_bonus(bonus)} = {face + bonus}"

    def roll_check(
        self, title: str, roll_check: SkillCheck, dc: int, *, secret: bool = False, thresholds: tuple[int, ...] = ()
    ) -> int:
        """Roll and report a helper's check against `dc`, and return its total."""
        total, breakdown = self.roll_d20(roll_check.bonus, dc, secret=secret, thresholds=thresholds)
        self.add_check_event(
            f"{title} {'succeeds' if total >= dc else 'fails'}", breakdown, roll_check, dc, secret=secret
        )
        return total

    def add_check_event(
        self, outcome: str, breakdown: str, check: SkillCheck, dc: int | None, *, secret: bool = False
    ) -> None:
        """Add the event that reports `check`. Pass None as `dc` if it must be hidden from players."""
        breakdown += " (bonus assumed)" if check.is_bonus_assumed else ""
        dc_text = "" if dc is None else f"DC {dc}"
        if check.by_player and self.character.is_npc:  # the player may see their own roll, but not an NPC's DC
            self.add_event(f"{outcome}, {breakdown}", dc_text, EventKind.ROLL, secret=secret)
        else:
            self.add_event(
                outcome, f"{breakdown} vs {dc_text}" if dc_text else breakdown, EventKind.ROLL, secret=secret
            )

    def find_effect(self, effect_id: int) -> Effect | None:
        """Return the current state of the named effect `effect_id`, or None if it has ended."""
        return next((effect for effect in self.character.effects if effect.id == effect_id), None)

    def update_effect(self, effect: Effect, **changes: Unpack[EffectChanges]) -> Effect:
        updated = replace(effect, **changes)
        if updated != effect:
            self.update_fields(
                effects=tuple(
                    [
                        updated if current_effect.id == effect.id else current_effect
                        for current_effect in self.character.effects
                    ]
                )
            )
        return updated

    def allocate_id(self) -> int:
        character = self.character
        used_ids = [roll.id for roll in character.rolls] + [injury.id for injury in character.injuries]
        return max(self.context.action_id, max(used_ids, default=0) + 1)

    def add_injury(self, injury_id: int, key: str, name: str, **injury_fields: Unpack[InjuryDetails]) -> Injury:
        if len(self.character.injuries) >= MAX_INJURIES:
            raise UserError(f"A character holds at most {MAX_INJURIES} injuries. The GM can /injury remove old ones.")
        injury = Injury(injury_id, key, name, self.now, self.context.fight_id, **injury_fields)
        self.update_fields(injuries=(*self.character.injuries, injury))
        return injury

    def update_injury(self, injury: Injury, **changes: Unpack[InjuryChanges]) -> Injury:
        updated = replace(injury, **changes)
        self.update_fields(
            injuries=tuple(
                updated if current_injury.id == injury.id else current_injury
                for current_injury in self.character.injuries
            )
        )
        return updated

    def set_injury_variable[T: Value | None](self, injury: Injury, variable: Variable[T], value: T) -> Injury:
        return self.update_injury(injury, ruleset_values=variable.merge_value(injury.ruleset_values, value))

    def end_injury(self, injury: Injury, text: str = "has healed") -> None:
        self.update_fields(
            injuries=tuple(
                current_injury for current_injury in self.character.injuries if current_injury.id != injury.id
            )
        )
        self.add_injury_event(injury, text)

    def remove_roll(self, roll_id: int) -> None:
        """Remove the roll `roll_id` with its injury, bleeding and unrevealed scar."""
        character = self.character
        self.update_fields(
            rolls=tuple(roll for roll in character.rolls if roll.id != roll_id),
            injuries=tuple(injury for injury in character.injuries if injury.id != roll_id),
            effects=tuple(effect for effect in character.effects if effect.injury_id != roll_id),
            scars=tuple(scar for scar in character.scars if scar.injury_id != roll_id or scar.revealed),
        )
