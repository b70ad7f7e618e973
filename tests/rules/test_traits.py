"""Relentless Endurance, Ferocity, Shield Block and trait autocomplete."""

from random import Random

import pytest

from bot.campaign.actions.character_input import CharacterInput
from bot.campaign.actions.character_traits import apply_traits
from bot.campaign.queries.trait_autocomplete import suggest_traits
from bot.rules import RULESETS
from bot.rules.core import clock
from bot.rules.core.character import Character, Status
from bot.rules.core.character_update import CharacterUpdate, RuleContext
from bot.rules.core.durations import DAY
from bot.rules.core.reactions import Reaction
from bot.rules.core.value_types import Damage, DamagePortion, RestKind
from bot.rules.dice.roller import DiceRoller
from bot.rules.mechanics import damage, effects, reactions


def create_update(ruleset_key, *traits, **fields):
    character = Character(1, "Mira", 30, 30, owner_id=1, traits=traits, **fields)
    return CharacterUpdate(character, RuleContext(RULESETS[ruleset_key], {}), DiceRoller(Random(0)))


def apply_hit(update, amount, damage_type="slashing", reaction=None):
    damage.apply_hit(update, Damage((DamagePortion(amount, damage_type),)), reaction)


def list_reactions(update, amount, damage_type="slashing"):
    context = RuleContext(update.rules, {}, now=update.now)
    trial_update = CharacterUpdate(update.character, context, update.dice)
    apply_hit(trial_update, amount, damage_type)
    hit = Damage((DamagePortion(amount, damage_type),))
    return reactions.list_reactions(context, update.character, trial_update.character, hit)


@pytest.mark.parametrize(("ruleset_key", "trait"), [("5e", "relentless endurance"), ("pf2e", "ferocity")])
@pytest.mark.parametrize(("amount", "is_offered"), [(29, False), (30, True), (59, True), (60, False)])
def test_staying_at_1_hp_is_offered_for_a_drop_without_massive_damage(ruleset_key, trait, amount, is_offered):
    assert (Reaction.STAY_AT_1_HP in list_reactions(create_update(ruleset_key, trait), amount)) is is_offered


def test_relentless_endurance_is_restored_only_by_a_long_rest():
    update = create_update("5e", "relentless endurance")
    apply_hit(update, 35, reaction=Reaction.STAY_AT_1_HP)
    assert (update.character.hp, update.character.status, update.damage_taken) == (1, Status.ABLE, [35])
    assert "relentless endurance (spent)" in update.rules.list_facts(update.character)
    for rest, expected in ((RestKind.SHORT, ()), (RestKind.LONG, (Reaction.STAY_AT_1_HP,))):
        for component in update.rules.components:
            component.end_rest(update, rest)
        assert list_reactions(update, 5) == expected


def test_relentless_endurance_is_not_spent_without_a_drop():
    update = create_update("5e", "relentless endurance")
    apply_hit(update, 10, reaction=Reaction.STAY_AT_1_HP)
    assert update.character.hp == 20
    assert list_reactions(update, 20) == (Reaction.STAY_AT_1_HP,)


def test_ferocity_adds_wounded_and_is_restored_after_one_day():
    update = create_update("pf2e", "ferocity")
    apply_hit(update, 35, reaction=Reaction.STAY_AT_1_HP)
    assert (update.character.hp, effects.get_level(update.character, "wounded")) == (1, 1)
    clock.advance_time([update], DAY - 1)
    assert list_reactions(update, 5) == ()
    clock.advance_time([update], DAY)
    assert list_reactions(update, 5) == (Reaction.STAY_AT_1_HP,)
    assert "ferocity" in update.rules.list_facts(update.character)


@pytest.mark.parametrize("ruleset_key", RULESETS)
def test_staying_at_1_hp_applies_without_a_trait(ruleset_key):
    update = create_update(ruleset_key)
    assert list_reactions(update, 35) == ()
    apply_hit(update, 100, reaction=Reaction.STAY_AT_1_HP)
    assert (update.character.hp, update.character.status) == (1, Status.ABLE)


@pytest.mark.parametrize(
    ("amount", "expected_hp", "shield_text", "is_offered_again"),
    [
        (3, 30, "20/20 HP", True),
        (14, 21, "11/20 HP", True),
        (15, 20, "10/20 HP, broken", False),
        (30, 5, "0/20 HP, broken", False),
    ],
)
def test_shield_block_subtracts_hardness_and_damages_the_shield(amount, expected_hp, shield_text, is_offered_again):
    update = create_update("pf2e", "shield 5/20")
    apply_hit(update, amount, reaction=Reaction.SHIELD_BLOCK)
    assert update.character.hp == expected_hp
    assert f"shield (Hardness 5, {shield_text})" in update.rules.list_facts(update.character)
    assert (Reaction.SHIELD_BLOCK in list_reactions(update, 1)) is is_offered_again


def test_shield_block_applies_after_resistance_and_before_temporary_hp():
    update = create_update("pf2e", "shield 5/20", resist=("slashing 2",), temp_hp=4)
    apply_hit(update, 16, reaction=Reaction.SHIELD_BLOCK)
    assert (update.character.hp, update.character.temp_hp) == (25, 0)
    assert "shield (Hardness 5, 11/20 HP)" in update.rules.list_facts(update.character)


def test_shield_block_does_not_apply_to_energy_damage():
    update = create_update("pf2e", "shield 5/20")
    assert list_reactions(update, 10, "fire") == ()
    apply_hit(update, 10, "fire", Reaction.SHIELD_BLOCK)
    assert update.character.hp == 20


@pytest.mark.parametrize(
    ("ruleset_key", "query", "expected"),
    [
        ("archive", "", ["ally", "synthetic", "staff", "none"]),
        ("lingering", "Ally,", ["ally, evasion"]),
        ("5e", "evasion, fort", ["evasion, undead fortitude"]),
        ("pf2e", "shi", ["shield 5/20"]),
        ("pf2e", "shield 8/64", ["shield 8/64"]),
    ],
)
def test_autocomplete_completes_the_last_trait(ruleset_key, query, expected):
    assert suggest_traits(RULESETS[ruleset_key], query) == expected


def test_listing_traits_again_repairs_the_shield_but_does_not_restore_ferocity():
    update = create_update("pf2e", "ferocity", "shield 5/20")
    apply_hit(update, 20, reaction=Reaction.SHIELD_BLOCK)
    apply_hit(update, 20, reaction=Reaction.STAY_AT_1_HP)
    assert list_reactions(update, 5) == ()
    apply_traits(update, CharacterInput(traits=("ferocity", "shield 5/20")))
    assert list_reactions(update, 5) == (Reaction.SHIELD_BLOCK,)
