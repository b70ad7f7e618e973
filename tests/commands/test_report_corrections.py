"""Public messages after a reroll, a confirmation or an undo."""

import pytest

from tests.support.buttons import choose_roll_result
from tests.support.scenario_runner import ScenarioRunner, get_message_text
from tests.support.scenario_scripts import KNOCKOUT_COMMAND, PARTY_SCRIPT

SETUP_SCRIPT = "gm /campaign start\ngm /character add name:Wren hp:8 con:14 fort:0 player:@sam\ngm /board\n"


async def collect_player_views(server, scripts):
    views = []
    for script in scripts:
        table = ScenarioRunner(server)
        server.rng.seed(1)
        await table.run_script(script)
        views.append(table.get_normalized_view("sam"))
    return views


@pytest.mark.parametrize(
    "intervening_script",
    [
        "sam /status target:Wren\nsam /odds target:Wren\nsam /history",
        "gm /heal target:Wren amount:1 source:spell\nsam /status",
        "gm /stabilize target:Wren dice:20\ngm /fight end\nsam /status target:Wren",
    ],
)
async def test_unconfirmed_roll_is_indistinguishable_from_nonbleeding_roll(server, intervening_script):
    hit = SETUP_SCRIPT + "gm /hit target:Wren damage:21 dice:{}\n" + intervening_script
    pending_view, nonbleeding_view = await collect_player_views(server, [hit.format("1,9,3"), hit.format("1,6")])
    assert pending_view == nonbleeding_view


async def test_unconfirmed_roll_blocks_reveal_and_bleeds_after_confirm(empty_table):
    assert "Reveal" not in await empty_table.run_script(SETUP_SCRIPT + "gm /hit target:Wren damage:21 dice:1,9,3")
    await empty_table.run_script("refused gm /injury reveal target:Wren\nsays Confirm\n? Wren con=14 bleed=0")
    await empty_table.run_script(
        "gm /heal target:Wren amount:5 source:mundane\ngm /pending\ngm [Confirm]\n? Wren con=12 bleed=2"
    )


@pytest.mark.parametrize("dice", ["dice:5,2,5", ""])
@pytest.mark.parametrize("intervening_script", ["", "restart", "gm /deathsave target:Brann dice:4"])
async def test_reroll_updates_reports_and_history(table, dice, intervening_script):
    await table.run_script(
        f"gm /character edit target:Brann fort:-5\ngm /hit target:Brann damage:29 {dice}\n{intervening_script}"
    )
    post_count = len(table.get_posts())
    for key, expected_label in (("lost_limb", "bleeding 3/round"), ("none", None), ("shaken", "bleeding 1/round")):
        await choose_roll_result(table, key)
        cards = [get_message_text(post) for post in table.get_posts() if "-6" in get_message_text(post)]
        for text in (*cards, await table.run_script("sam /history")):
            assert set(table.find_bleeding_labels(text)) == ({expected_label} if expected_label else set())
    assert len(table.get_posts()) == post_count
    await table.run_script("gm /undo\nprivate No injury")
    assert "bleeding" not in get_message_text(table.get_posts()[-1])
    await table.run_script(f"? Brann injuries= failures={int('deathsave' in intervening_script)}")


async def test_reroll_removes_original_events_from_report(empty_table):
    await empty_table.run_script(PARTY_SCRIPT.format(rules="archive") + "gm /hit target:Ilse damage:11")
    await empty_table.run_script("gm /injury roll target:Ilse lethal:true dice:1\nsees sam 🆘 Dying")
    await choose_roll_result(empty_table, "unhurt")
    card = get_message_text(empty_table.get_posts()[-1])
    assert ("Gets back up" in card, "dying" in card.lower()) == (True, False)


async def test_note_and_secret_save_keep_reroll_available(table):
    await table.run_script(f"gm /campaign set setting:secret_saves value:true\n{KNOCKOUT_COMMAND}")
    reroll = table.find_button("gm", "Reroll")
    await table.run_script(
        "gm /injury edit target:Brann injury:broken_limb note:Crushed\ngm /deathsave target:Brann dice:4"
    )
    assert "Rerolled" in await table.click_button("gm", reroll)
    await table.run_script("? Brann failures=1")


async def test_revealed_injury_shows_note_and_reroll_is_public(table):
    await table.run_script(
        f"{KNOCKOUT_COMMAND}\ngm /injury edit target:Brann injury:broken_limb note:Crushed\ngm [Reveal]"
    )
    await table.run_script("sees sam Crushed\ngm [Reroll]\nsees sam retracts the last reveal\n? Brann revealed=")


async def test_no_injury_result_can_be_revealed(table):
    await table.run_script(
        "gm /hit target:Brann damage:23 dice:20,20\ngm /injury reveal target:Brann\nsees sam No injury"
    )
    await table.run_script("refused gm /injury reveal target:Brann\nunsaid /pending\ngm /pending\nunsaid No injury")


async def test_redo_and_undone_confirm_show_roll_result(table):
    await table.run_script(f"{KNOCKOUT_COMMAND}\ngm /undo\ngm /redo\nprivate Broken Limb")
    await table.run_script("gm /injury add target:Ilse injury:lethal_injury\ngm [Confirm]\ngm /undo")
    await table.run_script("private Lethal Injury\nprivate kills once you confirm\ngm [Confirm]\n? Ilse status=dead")
