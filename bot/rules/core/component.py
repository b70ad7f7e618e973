"""Base class of ruleset components. A hook that a component does not override is a no-op."""

from collections.abc import Iterable, Mapping
from typing import Any

from bot.rules.core.character import Character
from bot.rules.core.character_update import CharacterUpdate, RuleContext
from bot.rules.core.effect import Effect
from bot.rules.core.settings import Setting
from bot.rules.core.tick_batch import TickBatch
from bot.rules.core.traits import Trait
from bot.rules.core.value_types import (
    Damage,
    Feature,
    HealingSource,
    Penalty,
    ProgressTrack,
    RestKind,
    ScheduledEvent,
)
from bot.rules.core.variables import Stat, Value, Variable


class RuleComponent:
    """A set of hooks. Each hook is called on every component, in the order of `Ruleset.components`."""

    features: tuple[Feature, ...] = ()
    settings: tuple[Setting, ...] = ()
    stats: tuple[Stat, ...] = ()
    read_stats: tuple[Stat, ...] = ()  # common stats that its rules read, which only a complete sheet lists
    traits: tuple[Trait, ...] = ()
    variables: tuple[Variable[Any], ...] = ()
    options: tuple[str, ...] = ()  # command options that are accepted only if a component lists them

    leveled_effects: tuple[str, ...] = ()  # lowercase names of the effects whose `value` this component applies

    # Life and death

    def before_healing(self, update: CharacterUpdate, amount: int, source: HealingSource) -> None:
        """Apply the cures of healing `amount` from `source`, before any HP are restored."""

    def after_healing(self, update: CharacterUpdate, source: HealingSource) -> None:
        """Handle healing from `source`, after HP and status have been updated."""

    def after_edit(self, update: CharacterUpdate, before: Character) -> None:
        """Handle a manual edit of the character `before`, after the status update. Must not roll dice."""

    def after_setting_change(self, update: CharacterUpdate) -> None:
        """Handle a change to one of `settings`. Called only for a character with injuries."""

    def after_bleeding_stops(self, update: CharacterUpdate) -> None:
        """Handle the end of one or more bleeding wounds, by treatment or by clotting."""

    def on_drop(self, update: CharacterUpdate) -> None:
        """Handle a change to a status for which `is_awake` is false."""

    def on_death(self, update: CharacterUpdate) -> None:
        """Clear state that applies only to living characters. Called after a death from any cause."""

    def before_revival(self, update: CharacterUpdate) -> None:
        """Clear any state that would kill the character again immediately after revival."""

    # Traits and reactions. `damage_by_type` is a hit's damage after defences and before temporary HP.

    def roll_to_prevent_drop(self, update: CharacterUpdate, damage: Damage, damage_by_type: Mapping[str, int]) -> bool:
        """Return whether the character stays at 1 HP. Called when `damage` would reduce them to 0 HP."""
        return False

    def can_endure_drop(self, update: CharacterUpdate) -> bool:
        """Return whether the character has an unspent trait that offers `Reaction.STAY_AT_1_HP`."""
        return False

    def spend_endurance(self, update: CharacterUpdate) -> None:
        """Spend the trait that offers `Reaction.STAY_AT_1_HP`. Called only if `can_endure_drop` is true."""

    def can_block_damage(self, character: Character, damage_by_type: Mapping[str, int]) -> bool:
        """Return whether `character` can use `Reaction.SHIELD_BLOCK` against `damage_by_type`."""
        return False

    def block_damage(self, update: CharacterUpdate, damage_by_type: Mapping[str, int]) -> dict[str, int]:
        """Apply `Reaction.SHIELD_BLOCK` and return the remaining damage. Called only if `can_block_damage` is true."""
        return dict(damage_by_type)

    def format_trait(self, character: Character, entry: str) -> str:
        """Return the character sheet's text for `entry`, an entry of one of `traits`."""
        return entry

    # Effects

    def configure_effect(self, update: CharacterUpdate, effect: Effect) -> Effect:
        """Return `effect` with the mechanics that its name implies in this ruleset. Called before it is added."""
        return effect

    def recalculate_effects(self, update: CharacterUpdate, before: Character) -> None:
        """Recalculate effects that depend on stats changed since `before`.

        Called after a manual edit, before HP are adjusted.
        """

    def build_hit_effect(self, damage_type: str, damage: str) -> Effect | None:
        """Return the effect that `damage` of `damage_type` adds in a hit, or None if that type is dealt immediately."""
        return None

    def should_keep_existing_effect(self, update: CharacterUpdate, existing_effect: Effect, effect: Effect) -> bool:
        """Return whether `existing_effect` is kept instead of the new `effect` of the same name."""
        return False

    def after_effects_change(self, update: CharacterUpdate, before: Character) -> None:
        """Handle the addition, replacement or removal of a named effect. `before` is the previous state."""

    def on_concentration_lost(self, update: CharacterUpdate, source_id: int) -> None:
        """Handle the loss of concentration by `source_id`, on which one of this character's effects depends."""

    def get_save_bonus(self, character: Character) -> int:
        """Return the modifier to the death saves and concentration saves of `character`."""
        return 0

    # Time

    def begin_fight(self, update: CharacterUpdate) -> None:
        """Handle the announcement of a fight."""

    def start_turn(self, update: CharacterUpdate) -> None:
        """Handle the start of the character's turn."""

    def end_turn(self, update: CharacterUpdate) -> None:
        """Handle the end of the character's turn, after any missed death save."""

    def needs_rounds(self, update: CharacterUpdate) -> bool:
        """Return whether `end_round` could change the character.

        The clock skips rounds while all components return False.
        """
        return False

    def end_round(self, update: CharacterUpdate) -> None:
        """Handle the end of a round, in play or in a time advance, after any missed death save."""

    def get_scheduled_events(self, update: CharacterUpdate) -> Iterable[ScheduledEvent]:
        """Return the future events that `run_due_events` handles. The clock processes no other timestamps."""
        return ()

    def run_due_events(self, update: CharacterUpdate) -> None:
        """Apply the events due at `update.now`. Also called at the timestamps of other components' events."""

    def apply_elapsed_time(self, update: CharacterUpdate, start_time: int) -> None:
        """Apply in one step all deterministic changes between `start_time` and `update.now`."""

    def plan_tick_batch(self, update: CharacterUpdate, end_time: int) -> TickBatch | None:
        """Return the affliction ticks up to `end_time` that a time advance may defer, or None."""
        return None

    def finish_time_advance(self, update: CharacterUpdate) -> None:
        """Handle the end of a time advance, after `apply_elapsed_time` has reached its end time."""

    def end_fight(self, update: CharacterUpdate) -> None:
        """Handle the end of the fight `update.context.fight_id`."""

    def count_encounter(self, update: CharacterUpdate) -> None:
        """Count the ended fight as an encounter. Not called for an unannounced fight that is closed by elapsed time."""

    def end_rest(self, update: CharacterUpdate, rest: RestKind) -> None:
        """End whatever lasts until a completed `rest`. Called before the rest's healing."""

    def end_session(self, update: CharacterUpdate) -> None:
        """Handle the end of a game session."""

    # Queries. Each receives the character as visible to the viewer and has no side effects.

    def extend_public_view(self, context: RuleContext, character: Character, public_view: Character) -> Character:
        """Return `public_view` plus the fields of `character` that `context.settings` make public."""
        return public_view

    def benefits_from_tending(self, character: Character) -> bool:
        """Return whether `character` has a condition that `Care.tended` would improve."""
        return False

    def list_facts(self, character: Character) -> Iterable[str]:
        """Return the labels that the character sheet lists after HP."""
        return filter(None, (stat.format_fact(character) for stat in self.stats))

    def list_tracks(self, context: RuleContext, character: Character, *, for_gm: bool) -> Iterable[ProgressTrack]:
        """Return the progress counters to draw on cards."""
        return ()

    def get_forecast_events(self, update: CharacterUpdate) -> Iterable[ScheduledEvent]:
        """Return the future events to list on the GM's character sheet."""
        return self.get_scheduled_events(update)

    def list_risks(self, update: CharacterUpdate) -> Iterable[str]:
        """Return one sentence for each lethal or worsening condition, with its remedy and without countdowns."""
        return ()

    def list_penalties(self, character: Character) -> Iterable[Penalty]:
        """Return the penalties that the character sheet totals."""
        return ()

    def list_reminders(self, character: Character) -> Iterable[str]:
        """Return the reminders to show at the start of the character's turn."""
        return ()

    def get_export_values(self, character: Character) -> dict[str, Value]:
        """Return derived values for /campaign export, by key."""
        return {}
