"""The four component interfaces that every ruleset implements: health, dying, injuries and recovery."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any

from bot.errors import UserError
from bot.rules.core.character import Care, Character, Injury, PrivateRoll, Status
from bot.rules.core.character_update import CharacterUpdate, RuleContext
from bot.rules.core.component import RuleComponent
from bot.rules.core.durations import HOUR
from bot.rules.core.roll_tables import RollTableRow
from bot.rules.core.value_types import (
    NO_SAVE_MODIFIERS,
    AppliedDamage,
    CriticalRule,
    Feature,
    Headings,
    HealingSource,
    PrivateRollResult,
    RestKind,
    SaveModifiers,
    SkillCheck,
)
from bot.rules.core.variables import Stat, Values, Variable


class PrivateRollComponent(RuleComponent):
    """A component that resolves private rolls of the kinds in `roll_kinds`, called by mechanics/private_rolls.py."""

    roll_kinds: tuple[str, ...] = ()

    def resolve_roll(self, update: CharacterUpdate, roll: PrivateRoll, chosen_key: str | None) -> PrivateRollResult:
        """Roll the result, or use `chosen_key` from `get_result_choices`, and apply everything except a death."""
        raise NotImplementedError

    def get_result_choices(self, context: RuleContext, character: Character, roll: PrivateRoll) -> dict[str, str]:
        """Return the labels of the results that the Choose button offers, by key."""
        return {}

    def get_prompt_choices(self, character: Character, roll: PrivateRoll) -> dict[str, str]:
        """Return the button labels for a `roll` that the GM has not made yet, by the `subject` that each sets."""
        return {}

    def confirm_roll(self, update: CharacterUpdate, roll: PrivateRoll) -> None:
        """Apply the death from the confirmed fatal `roll`."""
        if update.character.is_dead:
            update.update_fields(beyond_healing=True)
        else:
            update.rules.health.kill_character(update)

    def revert_roll(self, update: CharacterUpdate, roll: PrivateRoll) -> None:
        """Revert `roll` only, keeping all later changes."""
        update.update_fields(scars=tuple(scar for scar in update.character.scars if scar.injury_id != roll.id))
        update.remove_roll(roll.id)


class HealthComponent(RuleComponent, ABC):
    """Applies damage and healing to HP and status."""

    unit = "HP"
    first_aid_dc = 0  # 0 if first aid needs no check
    critical = CriticalRule.NOTHING
    uses_bloodied = False  # the rules define “Bloodied” as half HP or less
    knocked_out_status = Status.STABLE
    reduces_hp_with_maximum = False  # when an effect that raised the maximum ends; if False, HP are only clamped
    applies_weakness_first = False  # before resistance, if both have a numeric amount
    weaknesses_stack = False  # add every matching weakness; if False, only the highest for each portion
    bleed_is_physical = False
    minimum_damage = 0  # of a hit before defences, and of a positive total after halving
    defaults_to_spell_healing = False  # for healing without a source, in rulesets where the source rarely matters
    payment_methods: tuple[str, ...] = ()  # for /revive; the first is the default

    def can_be_hit(self, update: CharacterUpdate) -> bool:
        """Return whether a hit can affect the character, adding an event with the reason if not.

        Called before defences and temporary HP.
        """
        return True

    @abstractmethod
    def apply_hit(self, update: CharacterUpdate, applied_damage: AppliedDamage) -> None:
        """Apply `applied_damage`, whose amount is above 0, and make any rolls that it causes."""

    @abstractmethod
    def apply_nonlethal_hit(self, update: CharacterUpdate, applied_damage: AppliedDamage) -> None:
        """Apply nonlethal `applied_damage` to a conscious character, instead of `apply_hit`. Must not kill."""

    @abstractmethod
    def lose_hp(self, update: CharacterUpdate, amount: int) -> None:
        """Apply `amount` damage that is not a hit, such as bleeding, after temporary HP. `amount` may be 0."""

    def would_drop(self, character: Character, amount: int) -> bool:
        """Return whether `amount` damage would leave `character` down."""
        return amount >= character.hp

    def is_massive_damage(self, character: Character, amount: int) -> bool:
        """Return whether a lethal hit of `amount` kills `character` outright, under a rule for massive damage."""
        return False

    def can_lose_hp(self, character: Character) -> bool:
        """Return whether `lose_hp` would change `character`."""
        return not character.is_dead

    def check_healable(self, character: Character, source: HealingSource) -> None:
        """Raise UserError if `character` cannot receive healing or temporary HP from `source`."""
        if character.is_dead:
            raise UserError(f"{character.name} is dead, and healing will not help. The GM can use /revive.")

    @abstractmethod
    def apply_healing(self, update: CharacterUpdate, amount: int, source: HealingSource) -> None:
        """Restore up to `amount` HP, which is above 0, and update the status."""

    @abstractmethod
    def update_status(self, update: CharacterUpdate) -> None:
        """Clamp HP and set the matching status after any numeric change. Must not roll dice."""

    def needs_aid(self, character: Character) -> bool:
        """Return whether /stabilize could help `character`, using public information only."""
        return character.is_bleeding_or_dying

    @abstractmethod
    def apply_first_aid(self, update: CharacterUpdate, check: SkillCheck) -> None:
        """Apply one first aid attempt to a character for whom `needs_aid` is true."""

    def kill_character(self, update: CharacterUpdate) -> None:
        """Kill the character, for /kill or a confirmed fatal roll."""
        update.apply_death(beyond_healing=True)

    def after_revival(self, update: CharacterUpdate, seconds_dead: int, payment: str | None) -> None:
        """Finish /revive, which has restored the character to 1 HP."""
        self.update_status(update)

    def get_revival_fee(self, update: CharacterUpdate) -> int:
        """Return the cost of reviving the dead character at `update.now`."""
        return 0

    def list_revival_terms(self, update: CharacterUpdate) -> list[str]:
        """Return the character sheet's lines on the requirements for revival at `update.now`."""
        return []

    def change_constitution(self, update: CharacterUpdate, points: int) -> None:
        """Add `points` to Constitution: negative for /con damage, positive for /con restore."""
        raise update.rules.build_unsupported_error(Feature.CONSTITUTION)

    def apply_death_effect(self, update: CharacterUpdate, *, saved: bool) -> None:
        """Apply /con deatheffect. `saved` is whether the saving throw succeeded."""
        raise update.rules.build_unsupported_error(Feature.CONSTITUTION)

    def get_minimum_hp(self, character: Character) -> int:
        """Return the lowest HP at which `character` is still alive."""
        return 0

    def get_status_label(self, character: Character) -> str:
        """Return the status of `character` as displayed on cards."""
        return character.status.capitalize()

    def get_headings(self, character: Character) -> Headings:
        """Return the headings for reports that cover only `character`."""
        return Headings()


class DyingComponent(PrivateRollComponent):
    """Handles characters who are down. The base implementation has no death saves."""

    save_name = "Death save"
    death_escape_label = ""  # label of the player's button that escapes death; empty if there is none

    def drop_character(self, update: CharacterUpdate, applied_damage: AppliedDamage | None) -> None:
        """Set the status of a character who goes down. `applied_damage` is None if no hit caused it."""

    def apply_hit_while_down(self, update: CharacterUpdate, applied_damage: AppliedDamage) -> None:
        """Handle a hit that did not kill a character who was already down."""

    def stabilize_character(self, update: CharacterUpdate) -> None:
        """Stabilize the character after successful first aid, or healing that leaves them down.

        Also called for characters who are not dying.
        """

    def before_waking(self, update: CharacterUpdate) -> None:
        """Handle the character's return to `Status.ABLE`, before the status changes."""

    def needs_save(self, character: Character) -> bool:
        """Return whether a time advance calls `roll_save` at the end of the next round."""
        return False

    def roll_save(self, update: CharacterUpdate, terms: SaveModifiers = NO_SAVE_MODIFIERS) -> None:
        """Roll one death save for a character for whom `needs_save` is true."""

    def make_death_save(self, update: CharacterUpdate, terms: SaveModifiers = NO_SAVE_MODIFIERS) -> None:
        """Handle /deathsave, its button, or a save that was missed during play."""
        raise self.build_no_save_error(update.context, update.character)

    def build_no_save_error(self, context: RuleContext, character: Character) -> UserError:
        """Return the error for /deathsave in a ruleset without death saves."""
        return context.rules.build_unsupported_error(Feature.DEATH_SAVES)

    def can_escape_death(self, character: Character) -> bool:
        """Return whether `escape_death` is available to `character`, using public information only."""
        return False

    def escape_death(self, update: CharacterUpdate) -> None:
        raise update.rules.build_unsupported_error("way to escape death")

    def should_hide_saves(self, context: RuleContext) -> bool:
        """Return whether death saves are hidden from the public view."""
        return False

    def after_save(self, update: CharacterUpdate) -> None:
        """Handle a death save after its die has been rolled or rerolled and applied."""

    def get_owner_context(self, context: RuleContext) -> RuleContext:
        """Return the context for a player's view of their own character.

        It differs from `context` if saves are visible to the owner but not public.
        """
        return context


class InjuryComponent(PrivateRollComponent, ABC):
    """Defines the available injuries, when they are rolled and how they are displayed."""

    injury_stats: tuple[Stat, ...] = ()  # options of /injury edit
    injury_variables: tuple[Variable[Any], ...] = ()
    allows_custom_injuries = True  # whether /injury add accepts a name that is in no table
    plays_death_columns = False  # whether a row's `dies_in`, `out_for` and `heals` are applied

    def after_drop(self, update: CharacterUpdate, applied_damage: AppliedDamage | None) -> None:
        """Handle damage for which the health component requires an injury roll. The character is alive."""

    def after_hit(self, update: CharacterUpdate, applied_damage: AppliedDamage, max_hp: int) -> None:
        """Handle a hit that has caused no injury roll yet. The character is alive and not a mook."""

    def after_death_save(self, update: CharacterUpdate, face: int, *, is_secret: bool) -> None:
        """Handle a death save whose d20 showed `face`. The character is alive."""

    def after_removal(self, update: CharacterUpdate, injury: Injury) -> None:
        """Handle /injury remove for `injury`, before the status is updated."""

    @abstractmethod
    def roll_injury(self, update: CharacterUpdate, *, lethal: bool | None) -> None:
        """Handle /injury roll."""

    @abstractmethod
    def get_injury_names(self, context: RuleContext) -> dict[str, str]:
        """Return the names of the injuries that /injury add accepts, by key."""

    @abstractmethod
    def get_row(self, injury: Injury) -> RollTableRow:
        """Return the built-in or imported table row of `injury`."""

    @abstractmethod
    def set_duration(self, update: CharacterUpdate, injury: Injury, duration_row: RollTableRow) -> Injury:
        """Replace the duration of `injury` with that of `duration_row`, and return the updated injury."""

    def affects_odds(self, injury: Injury) -> bool:
        """Return False if /odds can omit `injury`, whose timer would otherwise make every round a distinct state."""
        return True

    def check_injury_stats(self, character: Character, injury: Injury, stats: Values) -> None:
        """Raise UserError for any of the `stats` from /injury edit that would have no effect on `injury`."""

    def format_title(self, injury: Injury) -> str:
        """Return the name of `injury`, with its body part if it has one."""
        return f"{injury.name} ({injury.body_part})" if injury.body_part else injury.name

    @abstractmethod
    def format_effect(self, character: Character, injury: Injury) -> str:
        """Return the effect of `injury` in full sentences. The text is public once the injury is revealed."""

    @abstractmethod
    def format_expiry(self, update: CharacterUpdate, injury: Injury) -> str:
        """Return the text on the GM's character sheet that states when `injury` ends."""


class RecoveryComponent(RuleComponent):
    """Handles rests and treatment. A subclass lists in `features` each optional command that it implements."""

    rest_lengths: Mapping[RestKind, int] = {RestKind.SHORT: HOUR, RestKind.LONG: 8 * HOUR}
    rests_heal = False
    treats_hp = False  # if True, /treat targets an injury only when one is named
    strain_takes_bonus = False
    helper_picks_dc = False  # for /treat; if False, only a GM may set the DC
    remembers_treatment_bonus = False  # /treat shares each member's last bonus with /stabilize

    def can_benefit_from_rest(self, character: Character, character_at_start: Character) -> bool:
        """Return whether a rest counts for `character`. If not, it ends nothing and `apply_rest` reports the reason."""
        return True

    def format_hp_sources(self, context: RuleContext) -> str:
        """Return a noun phrase that names what restores HP, for rulesets whose rests do not."""
        return "/heal"

    def has_strain_save(self, injuries: list[Injury]) -> bool:
        """Whether `injuries` make /strain roll a save that takes a bonus."""
        return False

    def apply_rest(self, update: CharacterUpdate, apply_rest: RestKind, character_at_start: Character) -> None:
        """Heal a living character as the last step of a completed `rest`, or report why it heals nothing."""
        character = update.character
        if character.hp > character_at_start.hp:
            return
        if character.hp < character.max_hp:
            update.add_event("", f"No healing from rest: it takes {self.format_hp_sources(update.context)}")
        else:
            update.add_event("", f"Already at full {update.rules.health.unit}")

    def can_spend_hit_dice(self, character: Character) -> bool:
        """Return whether `spend_hit_dice` would succeed for `character`."""
        return False

    def spend_hit_dice(self, update: CharacterUpdate, count: int) -> None:
        """Spend `count` hit dice, for /rest spend."""
        raise update.rules.build_unsupported_error(Feature.HIT_DICE)

    def get_new_effect_level(self, character: Character, key: str, value: int | None) -> int:
        """Return the level of the leveled effect `key` after /effect add with `value`."""
        return value or 1

    def apply_treatment(self, update: CharacterUpdate, injuries: list[Injury], check: SkillCheck) -> None:
        """Roll one /treat `check` for one of `injuries`, which the helper named or can see."""
        raise update.rules.build_unsupported_error(Feature.TREATMENT)

    def apply_combat_treatment(
        self, update: CharacterUpdate, injuries: list[Injury], check: SkillCheck, helper_ids: list[int]
    ) -> None:
        """Handle /treat in an announced fight.

        `helper_ids` are the caller's conscious characters, or `[0]` for a GM.
        """
        self.apply_treatment(update, injuries, check)

    def set_care(self, update: CharacterUpdate, care: Care) -> None:
        """Store the fields of `care` that this ruleset uses, for /care."""
        raise update.rules.build_unsupported_error(Feature.CARE)

    def apply_strain(self, update: CharacterUpdate, bonus: int | None) -> None:
        """Handle /strain for a conscious character."""
        raise update.rules.build_unsupported_error(Feature.STRAIN)

    def apply_formal_aid(self, update: CharacterUpdate) -> None:
        """Handle /medical."""
        raise update.rules.build_unsupported_error(Feature.FORMAL_AID)
