"""An adjustment checks a later trait reaction again, and doubles persistent damage."""

import pytest


async def endure_second_hit(table, rules, trait, second_damage):
    """Deal 5 and `second_damage` to a character with 20 HP, use `trait`, and open the first hit's Adjust modal."""
    await table.run_script(f"""
        gm /campaign start rules:{rules}
        gm /character add name:Ode hp:20 player:@sam "traits:{trait}"
        gm /hit target:Ode damage:5
    """)
    first_button = table.find_button("gm", "Adjust")
    await table.run_script(f"""
        gm /hit target:Ode damage:{second_damage}
        sam [Stay at 1 HP]
        ? Ode hp=1
    """)
    await table.click_button("gm", first_button)


async def test_endured_hit_kills_if_adjustment_makes_it_massive(empty_table):
    await endure_second_hit(empty_table, "5e", "relentless endurance", 30)
    await empty_table.run_script("gm submit Amount=10")
    (character,) = empty_table.campaign.game.characters.values()
    assert character.is_dead


@pytest.mark.parametrize(("rules", "trait"), [("5e", "relentless endurance"), ("pf2e", "ferocity")])
async def test_trait_is_unspent_if_endured_hit_no_longer_drops(empty_table, rules, trait):
    await endure_second_hit(empty_table, rules, trait, 16)
    await empty_table.run_script("""
        gm submit Change=Miss
        ? Ode hp=4
        gm /hit target:Ode damage:6
        sam [Stay at 1 HP]
        ? Ode hp=1
    """)


@pytest.mark.parametrize(("damage", "expected_hp"), [("4 slashing + 3 persistent fire", 26), ("3 persistent fire", 34)])
async def test_double_applies_to_persistent_damage(empty_table, damage, expected_hp):
    await empty_table.run_script(f"""
        gm /campaign start rules:pf2e
        gm /character add name:Ode hp:40 player:@sam
        gm /hit target:Ode "damage:{damage}"
        gm /adjust target:Ode change:double
        gm /round
        ? Ode hp={expected_hp}
    """)
