"""The projection of a character that players see. Only the fields listed here are copied."""

from collections import Counter

from bot.rules.core.character import MAX_HP_KEY, Character, Injury
from bot.rules.core.character_update import RuleContext
from bot.rules.core.effect import Effect
from bot.rules.core.traits import get_trait_name
from bot.rules.core.variables import Audience, Values


def build_public_view(context: RuleContext, character: Character) -> Character:
    rules = context.rules
    revealed_injuries = {injury.id: injury for injury in character.injuries if injury.revealed}
    public_character = Character(
        id=character.id,
        name=character.name,
        hp=character.hp,
        base_max_hp=character.base_max_hp,
        owner_id=character.owner_id,
        mook=character.mook,
        hidden=character.hidden,
        scene_id=character.scene_id,
        retired=character.retired,
        retired_at=character.retired_at,
        resist=character.resist,
        immune=character.immune,
        vulnerable=character.vulnerable,
        ruleset_values=_filter_values(rules.public_keys, character.ruleset_values),
        status=character.status,
        status_started_at=character.status_started_at,
        temp_hp=character.temp_hp,
        effects=tuple(
            [
                _build_public_effect(effect, is_injury_revealed=effect.injury_id in revealed_injuries)
                for effect in character.effects
                if not effect.secret
            ]
        ),
        concentration_checks=tuple([check for check in character.concentration_checks if not check.secret]),
        injuries=tuple(
            [_build_public_injury(injury, rules.public_injury_keys) for injury in revealed_injuries.values()]
        ),
        scars=tuple([scar for scar in character.scars if scar.revealed]),
        care=character.care,
        unexplained_losses=_sum_unexplained_losses(context, character)
        if character.injuries or character.effects
        else {},
        saves=character.saves,
        traits=_filter_traits(context, character) if character.traits else (),
    )
    for component in rules.components_by_hook.extend_public_view:
        public_character = component.extend_public_view(context, character, public_character)
    return public_character


def _filter_values(keys: frozenset[str], values: Values) -> Values:
    return {key: value for key, value in values.items() if key in keys}


def _filter_traits(context: RuleContext, character: Character) -> tuple[str, ...]:
    public_names = {name for name, trait in context.rules.traits.items() if trait.audience is Audience.TABLE}
    return tuple(entry for entry in character.traits if get_trait_name(entry) in public_names)


def _build_public_effect(effect: Effect, *, is_injury_revealed: bool) -> Effect:
    """Return a copy of `effect` without its source character, who may be hidden."""
    return Effect(
        kind=effect.kind,
        name=effect.name,
        value=effect.value,
        injury_id=effect.injury_id if is_injury_revealed else 0,
        mortal=effect.mortal,
        id=effect.id,
        note=effect.note,
        concentration=effect.concentration,
        damage=effect.damage,
        healing=effect.healing,
        stopped_by=effect.stopped_by,
        save_dc=effect.save_dc,
        save_bonus=effect.save_bonus,
        resist=effect.resist,
        immune=effect.immune,
        vulnerable=effect.vulnerable,
        max_hp=effect.max_hp,
        ticks_at_turn_end=effect.ticks_at_turn_end,
        fades=effect.fades,
        tick_decrement=effect.tick_decrement,
        is_doubled=effect.is_doubled,
        until=effect.until,
        ends_at=effect.ends_at,
        turn=effect.turn,
        starts_late=effect.starts_late,
        next_phase=effect.next_phase,
        is_stopped=effect.is_stopped,
        interval_seconds=effect.interval_seconds,
        next_tick_at=effect.next_tick_at,
        max_hp_per_tick=effect.max_hp_per_tick,
        levels_per_tick=effect.levels_per_tick,
        required_successes=effect.required_successes,
        success_count=effect.success_count,
    )


def _build_public_injury(injury: Injury, public_keys: frozenset[str]) -> Injury:
    """Return a copy of `injury` without its countdowns or non-public values."""
    return Injury(
        id=injury.id,
        key=injury.key,
        name=injury.name,
        started_at=injury.started_at,
        revealed=True,
        row=injury.row,
        body_part=injury.body_part,
        severed=injury.severed,
        digits=injury.digits,
        thumb=injury.thumb,
        detail=injury.detail,
        note=injury.note,
        losses=injury.losses,
        ruleset_values=_filter_values(public_keys, injury.ruleset_values),
    )


def _sum_unexplained_losses(context: RuleContext, character: Character) -> dict[str, int]:
    """Return, by key, the total reduction of each public stat from unrevealed injuries and secret effects."""
    losses: Counter[str] = Counter()
    for injury in character.active_injuries:
        if not injury.revealed:
            losses.update(injury.losses)
    losses[MAX_HP_KEY] -= sum(effect.max_hp for effect in character.effects if effect.secret)
    return {
        key: reduction
        for key, reduction in losses.items()
        if reduction and (key == MAX_HP_KEY or key in context.rules.public_keys)
    }
