"""Applies a parsed `HitChange` to the damage that one target took, before defences."""

from collections.abc import Callable

from msgspec.structs import replace

from bot.campaign.actions.adjustment_parser import ChangeKind, HitChange
from bot.campaign.actions.amount_validation import warn_about_custom_types
from bot.campaign.history.timeline import StoredHit
from bot.campaign.model.command_context import CommandContext
from bot.campaign.model.operations import MISS, TargetHit
from bot.errors import UserError
from bot.rules.core.reactions import Reaction
from bot.rules.core.ruleset import Ruleset
from bot.rules.core.value_types import Damage, DamagePortion, DamageScale
from bot.rules.dice import amounts
from bot.rules.dice.amounts import Amount
from bot.rules.mechanics import damage_parser
from bot.rules.mechanics.defences import sum_by_type


def is_miss(hit: TargetHit) -> bool:
    return hit.damage is None and not hit.effects


def get_hit_total(rules: Ruleset, hit: TargetHit) -> int:
    return _sum_damage(rules, hit.damage) if hit.damage else 0


def _sum_damage(rules: Ruleset, damage: Damage) -> int:
    return sum(sum_by_type(damage, set(), rules.health).values())


def format_hit_amount(rules: Ruleset, hit: TargetHit) -> str:
    """Return the amount of `hit` after its save and before defences."""
    if is_miss(hit):
        return "miss"
    totals = [f"{get_hit_total(rules, hit):,}"] if hit.damage else []
    return " and ".join([*totals, *(effect.damage for effect in hit.effects)])


def remove_save_result(hit: TargetHit) -> TargetHit:
    return replace(hit.replace_save_scale(DamageScale.FULL), damage_by_save_scale={})


def build_moved_hit(context: CommandContext, stored_hit: StoredHit, change: HitChange | None) -> TargetHit:
    """Return the hit for another target: without the first target's save, halving and reaction, and with `change`."""
    hit = replace(remove_save_result(_get_base_hit(stored_hit)), reaction="", requires_trait=False)
    if hit.damage:
        hit = replace(hit, damage=hit.damage._replace(is_halved=amounts.HALF in hit.damage.tags))
    if change:
        hit = apply_change(context, stored_hit._replace(hit=hit, original_hit=hit), change)
    if hit.save and hit.damage:  # the public event of `is_halved` would reveal the new target's evasion
        return replace(hit, damage=_resolve_scaling(context.viewer.rules, hit.damage), damage_by_save_scale={})
    return hit


def is_plain_number(amount: Amount, stored_hit: StoredHit) -> bool:
    """Return whether `amount` has no dice or tags, and names no type except the only one of `stored_hit`."""
    return not amount.has_dice and _keeps_damage_types(amount, stored_hit)


def _keeps_damage_types(amount: Amount, stored_hit: StoredHit) -> bool:
    if amount.tags or amount.qualifiers:
        return False
    damage = _get_base_hit(stored_hit).damage
    new_types = {term.type for term in amount.terms}
    return new_types == {""} or (
        damage is not None and new_types == {portion.type for portion in damage.portions} and len(new_types) == 1
    )


def _get_base_hit(stored_hit: StoredHit) -> TargetHit:
    """Return the hit whose types and tags a new amount keeps. A miss has none, so it falls back to the original."""
    return stored_hit.original_hit if is_miss(stored_hit.hit) else stored_hit.hit


def apply_change(context: CommandContext, stored_hit: StoredHit, change: HitChange) -> TargetHit:
    """Return `stored_hit.hit` after `change`. Any dice of `change.amount` are rolled."""
    rules, hit = context.viewer.rules, stored_hit.hit
    if change.kind is ChangeKind.MISS:
        return MISS
    if change.kind is ChangeKind.AMOUNT:
        assert change.amount
        new_hit = replace(_replace_amount(context, stored_hit, change.amount), damage_by_save_scale={})
        if new_hit.damage and (original_damage := stored_hit.original_hit.damage):  # the save's result still applies
            return replace(new_hit, damage=new_hit.damage._replace(save_scale=original_damage.save_scale))
        return new_hit
    if change.kind is ChangeKind.HALF and not is_miss(hit):
        hit = _map_damage(hit, lambda damage: _halve_damage(context, stored_hit, damage))
        return replace(hit, effects=hit.halved_effects or hit.effects)
    if change.kind is ChangeKind.DOUBLE and not is_miss(hit):
        hit = _map_damage(hit, lambda damage: _double_damage(rules, damage))
        doubled_effects = tuple(damage_parser.double_effect(rules, effect) for effect in hit.effects)
        return replace(hit, effects=doubled_effects, halved_effects=hit.effects)
    if hit.damage is None:
        raise UserError("That hit deals no immediate damage. Give a new amount, like 9 fire.")
    if change.kind is ChangeKind.REDUCTION:
        assert change.amount
        difference = min(0, _roll_amount(context, change.amount))
        return _map_damage(hit, lambda damage: _set_total(rules, damage, _sum_damage(rules, damage) + difference))
    if hit.reaction:
        raise UserError(f"That hit already has {Reaction(hit.reaction).label}, and a hit takes one reaction.")
    return replace(hit, reaction=Reaction(change.kind))


def _map_damage(hit: TargetHit, transform_damage: Callable[[Damage], Damage]) -> TargetHit:
    """Apply `transform_damage` to `hit.damage`, and to its value for each result that a replay may give the save."""
    if hit.damage is None:
        return hit
    damage_by_save_scale = {
        scale: transform_damage(damage)
        for scale in DamageScale
        if hit.save and (damage := hit.replace_save_scale(scale).damage)
    }
    return replace(hit, damage=transform_damage(hit.damage), damage_by_save_scale=damage_by_save_scale)


def _double_damage(rules: Ruleset, damage: Damage) -> Damage:
    damage = _resolve_scaling(rules, damage)
    return damage._replace(portions=tuple(portion._replace(amount=2 * portion.amount) for portion in damage.portions))


def _halve_damage(context: CommandContext, stored_hit: StoredHit, damage: Damage) -> Damage:
    rules = context.viewer.rules
    damage = (_resolve_scaling(rules, damage) if damage.is_halved else damage)._replace(is_halved=True)
    # The public event of `is_halved` states the amount after the save, which would reveal an NPC's evasion.
    is_npc_save = stored_hit.hit.save and context.viewer.game.characters[stored_hit.character_id].is_npc
    return _resolve_scaling(rules, damage) if is_npc_save else damage


def _replace_amount(context: CommandContext, stored_hit: StoredHit, amount: Amount) -> TargetHit:
    rules, base_hit = context.viewer.rules, _get_base_hit(stored_hit)
    if base_hit.damage and _keeps_damage_types(amount, stored_hit):
        return replace(base_hit, damage=_set_total(rules, base_hit.damage, _roll_amount(context, amount)))
    warn_about_custom_types(context, damage_parser.find_unrecognized_words(rules, amount))
    immediate_amount, effects = damage_parser.extract_effects(rules, amount, is_halved=False)
    _, halved_effects = damage_parser.extract_effects(rules, amount, is_halved=True)
    damage_roll = damage_parser.roll_damage(rules, immediate_amount, context.unit_of_work.dice.roll_random)
    context.unit_of_work.notes += filter(None, [damage_roll.breakdown, amount.comment])
    damage = damage_roll.damage
    if base_hit.damage and amounts.CRITICAL in base_hit.damage.tags:  # a new type does not undo a critical hit
        damage = damage._replace(tags=damage.tags | {amounts.CRITICAL})
    return replace(
        base_hit,
        damage=damage if damage_roll.total or not effects else None,
        effects=tuple(effects),
        halved_effects=tuple(halved_effects),
    )


def _roll_amount(context: CommandContext, amount: Amount) -> int:
    roll = amounts.roll_total(amount, context.unit_of_work.dice.roll_random, may_be_negative=True)
    context.unit_of_work.notes += filter(None, [roll.breakdown if amount.has_dice else "", amount.comment])
    return roll.total


def _resolve_scaling(rules: Ruleset, damage: Damage) -> Damage:
    """Return `damage` with `save_scale` and `is_halved` applied to its portions, none of which is then negative."""
    if damage.save_scale is DamageScale.NONE:
        return damage
    portions: list[DamagePortion] = []
    for damage_type, total in sum_by_type(damage, set(), rules.health).items():
        type_portions = [portion for portion in damage.portions if portion.type == damage_type]
        unscaled_total = max(1, sum(portion.amount for portion in type_portions))
        portions += _distribute_total(
            [portion._replace(amount=portion.amount * total // unscaled_total) for portion in type_portions], total
        )
    return damage._replace(portions=tuple(portions), is_halved=False, save_scale=DamageScale.FULL)


def _set_total(rules: Ruleset, damage: Damage, total: int) -> Damage:
    """Return `damage` with the same types and tags, and portions that sum to `max(0, total)`."""
    damage = _resolve_scaling(rules, damage)
    return damage._replace(portions=tuple(_distribute_total(list(damage.portions), max(0, total))))


def _distribute_total(portions: list[DamagePortion], total: int) -> list[DamagePortion]:
    """Return non-negative `portions` that sum to `total`. The difference goes to the largest portions first."""
    portion_amounts = [max(0, portion.amount) for portion in portions]
    for index in sorted(range(len(portions)), key=lambda index: -portion_amounts[index]):
        portion_amounts[index] = max(0, portion_amounts[index] + total - sum(portion_amounts))
    return [portion._replace(amount=amount) for portion, amount in zip(portions, portion_amounts, strict=True)]
