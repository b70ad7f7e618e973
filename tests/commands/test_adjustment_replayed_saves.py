"""An adjustment keeps a critical hit, and resolves later saves for the corrected character."""

import pytest

from tests.support.scenario_scripts import PARTY_SCRIPT


async def test_new_damage_type_keeps_critical_hit(empty_table):
    await empty_table.run_script(PARTY_SCRIPT.format(rules="pf2e"))
    await empty_table.run_script("""
        gm /hit target:Brann "damage:25 slashing" critical:true
        gm /adjust target:Brann "change:24 fire"
        ? Brann dying=2
    """)


@pytest.mark.parametrize(
    ("first_damage", "save_options", "expected_hp"),
    [
        (23, '"save:dex 1"', 18),  # the automatic failure at 0 HP becomes a roll, which always meets DC 1
        (3, '"save:dex 20" dice:20', 18),
        (3, '"save:dex 2" dice:1', 13),
        (3, '"save:dex 30" half:Brann', 18),
    ],
)
async def test_later_save_is_resolved_for_corrected_character(empty_table, first_damage, save_options, expected_hp):
    await empty_table.run_script(PARTY_SCRIPT.format(rules="5e"))
    await empty_table.run_script(f"""
        gm /hit target:Brann damage:{first_damage}
        gm /hit target:Brann damage:10 {save_options}
        gm [^Adjust]
        gm submit Change=Miss
        ? Brann hp={expected_hp}
    """)


@pytest.mark.parametrize(("change", "expected_hp"), [("half", 21), ("-2", 20), ("double", 13), ("8", 19)])
async def test_save_of_adjusted_later_hit_is_resolved_again(empty_table, change, expected_hp):
    """The automatic failure at 0 HP becomes a success, so `change` applies to half of the damage."""
    await empty_table.run_script(PARTY_SCRIPT.format(rules="5e"))
    await empty_table.run_script("gm /hit target:Brann damage:23")
    first_button = empty_table.find_button("gm", "Adjust")
    await empty_table.run_script(f"""
        gm /hit target:Brann damage:10 "save:dex 1"
        gm /adjust target:Brann change:{change}
    """)
    await empty_table.click_button("gm", first_button)
    await empty_table.run_script(f"""
        gm submit Change=Miss
        ? Brann hp={expected_hp}
    """)


async def test_adjustment_starts_from_replayed_save_result(empty_table):
    await empty_table.run_script(PARTY_SCRIPT.format(rules="5e"))
    await empty_table.run_script("""
        gm /hit target:Brann damage:23
        gm /hit target:Brann damage:10 "save:dex 1"
        gm [^Adjust]
        gm submit Change=Miss
        gm /adjust target:Brann change:-2
        says 5 → 3
        ? Brann hp=20
    """)
