"""Concentration links characters, so it is resolved after a command has updated all of them."""

from bot.campaign.model.unit_of_work import UnitOfWork
from bot.rules.core.character import Character
from bot.rules.core.effect import ConcentrationCheck, Effect
from bot.rules.mechanics import concentration, effects


def resolve_concentration(unit_of_work: UnitOfWork) -> None:
    """End the concentration of incapacitated or removed casters, and request checks from damaged ones."""
    if not unit_of_work.removed_ids and all(
        update.keeps_concentration and not update.damage_taken for update in unit_of_work.updates.values()
    ):
        return
    active_effects = get_concentration_effects(unit_of_work)
    for caster_id in get_concentration_effects(unit_of_work, include_retired=True):
        update = unit_of_work.updates.get(caster_id)
        if caster_id in unit_of_work.removed_ids or (update and not update.keeps_concentration):
            end_concentration(unit_of_work, caster_id)
        elif update and update.damage_taken and (caster_effects := active_effects.get(caster_id)):
            concentration.request_checks(
                update, secret=update.character.is_npc or not _has_public_effect(caster_effects)
            )


def _has_public_effect(caster_effects: list[tuple[Character, Effect]]) -> bool:
    return any(not effect.secret and not bearer.hidden for bearer, effect in caster_effects)


def is_check_applicable(unit_of_work: UnitOfWork, caster_id: int, check: ConcentrationCheck) -> bool:
    """Return whether `caster_id` has an effect that `check` applies to.

    A public check requires a public effect, or its button would reveal a secret one.
    """
    caster_effects = get_concentration_effects(unit_of_work).get(caster_id, [])
    return bool(caster_effects) if check.secret else _has_public_effect(caster_effects)


def begin_concentration(unit_of_work: UnitOfWork, effect: Effect) -> None:
    """End the caster's effects with another key than `effect`, and discard checks left from ended effects."""
    end_concentration(unit_of_work, effect.source_id, except_key=effect.key)
    checks = unit_of_work.viewer.game.characters[effect.source_id].concentration_checks
    if checks and not any(is_check_applicable(unit_of_work, effect.source_id, check) for check in checks):
        concentration.clear_checks(
            unit_of_work.get_character_update(unit_of_work.viewer.game.characters[effect.source_id])
        )


def get_concentration_effects(
    unit_of_work: UnitOfWork, *, include_retired: bool = False
) -> dict[int, list[tuple[Character, Effect]]]:
    """Return the `(bearer, effect)` pairs of all concentration effects, by caster ID."""
    effects_by_caster: dict[int, list[tuple[Character, Effect]]] = {}
    for character_id, stored_character in unit_of_work.viewer.game.characters.items():  # all scenes
        bearer = (
            unit_of_work.updates[character_id].character if character_id in unit_of_work.updates else stored_character
        )
        if bearer.retired and not include_retired:
            continue
        for effect in bearer.effects:
            if effect.concentration:
                effects_by_caster.setdefault(effect.source_id, []).append((bearer, effect))
    return effects_by_caster


def end_concentration(unit_of_work: UnitOfWork, caster_id: int, *, except_key: str | None = None) -> None:
    """End the effects that `caster_id` concentrates on, except those whose key is `except_key`."""
    affected_bearers = [
        bearer
        for bearer, effect in get_concentration_effects(unit_of_work, include_retired=True).get(caster_id, ())
        if effect.key != except_key
    ]
    for bearer in affected_bearers:
        effects.end_effects(
            unit_of_work.get_character_update(bearer),
            lambda effect: effect.concentration and effect.source_id == caster_id and effect.key != except_key,
        )
    if affected_bearers and (caster := unit_of_work.viewer.game.characters.get(caster_id)):
        concentration.clear_checks(unit_of_work.get_character_update(caster))
