"""Reroll and Choose produce the same state and public reports as rolling that result originally."""

import pytest

from tests.support.buttons import choose_roll_result
from tests.support.scenario_runner import ScenarioRunner, get_message_text, remove_undo_button
from tests.support.scenario_scripts import KNOCKOUT_COMMAND, PARTY_SCRIPT

INJURY_TABLE_CSV = b"d2,Injury,Bleed\n1,Gash,3\n2,Bruise,\n"
# At the round's end Brann burns to -6, and makes a consciousness save and an injury save at DC 16.
BURNING_SCRIPT = """
    gm /fight start
    gm /hit target:Brann damage:20
    gm /effect add target:Brann name:Burning damage:9
"""
SECRET_SAVES = "gm /campaign set setting:secret_saves value:true\n"
BLESS = "gm /effect add target:Brann,Ilse name:Bless source:Brann concentration:true\n"


def get_effect_names(table, name):
    (character,) = [candidate for candidate in table.campaign.game.characters.values() if candidate.name == name]
    return [effect.name for effect in character.effects if effect.name]


def get_public_text(table):
    return [
        remove_undo_button(get_message_text(post))
        for channel in (table.channel, *table.get_threads())
        for post in table.get_posts(channel)
    ]


@pytest.mark.parametrize(
    "undone_command", ["gm /hit target:Brann damage:40", "gm /heal target:Brann amount:9 source:spell"]
)
@pytest.mark.parametrize("steps", ["gm /undo", "gm /undo\ngm /redo\ngm /undo"])
async def test_undone_report_is_not_edited_or_reposted(table, undone_command, steps):
    await table.run_script(f"{KNOCKOUT_COMMAND}\n{undone_command}")
    index = len(table.get_posts()) - 1
    await table.run_script(steps)
    before = get_public_text(table)
    await choose_roll_result(table, "lost_limb")
    after = get_public_text(table)
    assert (len(after), after[index]) == (len(before), before[index])
    assert "bleeding 3/round" in after[index - 1]
    assert "bleeding 3/round" in after[-1]


async def test_reroll_after_redo_edits_both_reports(table):
    await table.run_script(f"{KNOCKOUT_COMMAND}\ngm /undo\ngm /redo")
    await choose_roll_result(table, "lost_limb")
    bleeding = [table.find_bleeding_labels(text) for text in get_public_text(table)[-3:]]
    assert bleeding == [["bleeding 3/round"], [], ["bleeding 3/round"]]


async def test_effect_changes_allow_reroll_and_survive_it(table):
    await table.run_script(
        "gm /effect add target:Brann name:Shield\ngm /injury add target:Brann injury:niggling_wound dice:1"
    )
    await table.run_script("ada /effect add target:Brann name:Prone\ngm /effect remove target:Brann name:Shield")
    await choose_roll_result(table, "lost_eye")
    await table.run_script("? Brann hp=23 max_hp=23 injuries=lost_eye")
    assert get_effect_names(table, "Brann") == ["Prone"]


async def test_a_revealed_effect_stays_revealed_after_a_reroll(table):
    await table.run_script("gm /effect add target:Brann name:Hex secret:true")
    reveal = table.find_button("gm", "Reveal")
    await table.run_script("gm /injury add target:Brann injury:niggling_wound dice:1")
    await table.click_button("gm", reveal)
    await choose_roll_result(table, "lost_eye")
    await table.run_script("sam /status target:Brann\nsays Hex")


async def test_concentration_that_the_hit_ended_stays_ended(empty_table):
    await empty_table.run_script(
        PARTY_SCRIPT.format(rules="lingering") + BLESS + "gm /hit target:Brann damage:23 dice:3"
    )
    await choose_roll_result(empty_table, "limp")
    await empty_table.run_script("? Brann injuries=limp")
    assert get_effect_names(empty_table, "Brann") == get_effect_names(empty_table, "Ilse") == []


async def test_reroll_updates_concentration_when_result_drops_caster(empty_table):
    add_lung_injury = "gm /injury add target:Brann injury:punctured_lung\n"
    await empty_table.run_script(
        PARTY_SCRIPT.format(rules="lingering") + add_lung_injury + BLESS + add_lung_injury + "? Brann status=dying"
    )
    assert "Bless" not in get_effect_names(empty_table, "Ilse")
    for key, expected in (("punctured_lung", []), ("limp", ["Bless"]), ("punctured_lung", []), ("limp", ["Bless"])):
        await choose_roll_result(empty_table, key)
        assert get_effect_names(empty_table, "Brann") == get_effect_names(empty_table, "Ilse") == expected
        assert (await empty_table.run_script("sam /history")).count("Bless ends") == (0 if expected else 2)


@pytest.mark.parametrize("followup_script", ["", "restart", "gm /fight end"])
@pytest.mark.parametrize(
    ("dice", "key", "hp", "bleed"),
    [("1,20", "lost_limb", -9, 3), ("1,2,5,99", "lost_limb", -9, 3), ("1,2,5,99", "none", -6, 0)],
)
async def test_choose_recomputes_round_bleeding(table, followup_script, dice, key, hp, bleed):
    await table.run_script(f"{BURNING_SCRIPT}gm /round dice:{dice}\n{followup_script}")
    post_count = len(get_public_text(table))
    await choose_roll_result(table, key)
    await table.run_script(f"? Brann hp={hp} bleed={bleed} status=dying")
    (thread,) = table.get_threads()
    (ticks,) = [text for post in table.get_posts(thread) if "Round 1 ends" in (text := get_message_text(post))]
    assert (ticks.count("Bleeds"), "3 damage" in ticks, "keeps bleeding" in ticks) == (bool(bleed), bool(bleed), False)
    assert table.find_bleeding_labels(ticks) == (["bleeding 3/round"] if bleed else [])
    assert len(get_public_text(table)) == post_count
    assert table.is_archived(thread) == (followup_script == "gm /fight end")


async def test_chosen_result_matches_rolled_result(server):
    views = []
    for dice, key in (("1,20", ""), ("1,2,5,99", "none")):
        table = ScenarioRunner(server)
        await table.run_script(f"{PARTY_SCRIPT.format(rules='mixed')}{BURNING_SCRIPT}gm /round dice:{dice}")
        if key:
            await choose_roll_result(table, key)
        await table.run_script("sam /history\nsam /status target:Brann")
        views.append([remove_undo_button(text) for text in table.get_normalized_view("sam")])
    assert views[0] == views[1]


async def test_undo_of_a_choice_restores_the_thread(table):
    await table.run_script(f"{BURNING_SCRIPT}gm /round dice:1,2,5,99")
    before = get_public_text(table)
    await choose_roll_result(table, "lost_limb")
    await table.run_script("gm /undo\n? Brann hp=-7 bleed=1")
    assert get_public_text(table) == before


async def test_later_death_save_survives_bleeding_replay(table):
    await table.run_script(f"{BURNING_SCRIPT}gm /round dice:1,2,5,99\ngm /deathsave target:Brann dice:4")
    await choose_roll_result(table, "lost_limb")
    await table.run_script("? Brann hp=-9 failures=1")


async def test_choose_on_secret_save_replays_bleeding_with_same_dice(table):
    await table.run_script(
        f"{SECRET_SAVES}{KNOCKOUT_COMMAND}\ngm /round dice:99\ngm /round dice:4,99\n? Brann hp=-8 failures=1"
    )
    await table.run_script("gm [Choose]")
    await table.select_option("gm", "10")
    await table.run_script("? Brann hp=-8 failures=0 bleed=1\nsam /history")
    assert table.response_text.count("(99, typed)") == 2


async def test_choose_reverts_death_from_bleeding(table):
    await table.run_script(BURNING_SCRIPT.replace("damage:9", "damage:26") + "gm /effect add target:Brann name:Prone")
    await table.run_script("gm /round dice:1,19,5,99\n? Brann status=dead hp=-24")
    await choose_roll_result(table, "none")
    await table.run_script("? Brann status=dying hp=-23\nsam /history\nunsaid Dies")
    assert get_effect_names(table, "Brann") == ["Burning", "Prone"]
    await table.run_script("gm /effect remove target:Brann name:Burning\ngm /round dice:4\n? Brann failures=1")


async def test_custom_table_roll_can_be_changed_after_round_end(empty_table):
    empty_table.files["cuts.csv"] = INJURY_TABLE_CSV
    await empty_table.run_script(f"""{PARTY_SCRIPT.format(rules="5e")}
        gm /table import file:cuts.csv name:Cuts
        gm /campaign set setting:injury_table value:Cuts
        gm /fight start
        gm /hit target:Brann damage:20
        gm /effect add target:Brann name:Burning damage:3
        gm /round
    """)
    await choose_roll_result(empty_table, "gash")
    await empty_table.run_script("? Brann hp=0 status=dying injuries=gash")


async def test_next_round_bleeding_disables_reroll(table):
    await table.run_script(f"{BURNING_SCRIPT}gm /round dice:1,2,5,99")
    button = table.find_button("gm", "Reroll")
    await table.run_script("gm /effect remove target:Brann name:Burning\ngm /round dice:10,99")
    assert "has changed since" in await table.click_button("gm", button)


async def test_choose_replaces_the_roll(table):
    await table.run_script(f"{KNOCKOUT_COMMAND}\ngm [Choose]")
    await table.select_option("gm", "lost_eye")
    await table.run_script("? Brann injuries=lost_eye bleed=0\nhidden sam Lost Eye\ngm [Reveal]\nsees sam Lost Eye")
