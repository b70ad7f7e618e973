"""Long undo histories, long lists and a full outbox."""

import threading

from bot.campaign.actions import rulings, undo
from bot.campaign.history import journal, patches
from bot.campaign.runtime import campaign
from tests.support.scenario_scripts import FIGHT_WITH_THREAD_SCRIPT


async def test_undo_reaches_maximum_depth(table, monkeypatch):
    scale = journal.UNDO_DEPTH // 10
    monkeypatch.setattr(journal, "_RETAINED_ENTRY_COUNT", journal._RETAINED_ENTRY_COUNT // scale)
    monkeypatch.setattr(journal, "_TRIM_INTERVAL", 1)
    await table.run_script("gm /hit target:Brann damage:1\n" * 20 + "gm /undo\n" * 10 + "? Brann hp=13")
    await table.run_script("gm /redo\n" * 10 + "? Brann hp=3")


async def test_full_outbox_rejects_only_commands_that_enqueue_messages(table, monkeypatch):
    monkeypatch.setattr(campaign, "MAX_UNSENT_MESSAGES", 5)
    await table.run_script(f"{FIGHT_WITH_THREAD_SCRIPT}\ngm /campaign set setting:missed_saves value:remind")
    table.env.inject_error("POST", f"/channels/{table.get_threads()[0].id}/messages", status=500, times=None)
    await table.run_script("gm /round\n" * 5 + "refused gm /round\nsays earlier posts\ngm /hit target:Ilse damage:1")
    await table.run_script("? Ilse hp=9")
    assert len(table.campaign.game_snapshots) <= 3


async def test_pending_lists_rulings_first_and_reports_truncation(table, monkeypatch):
    monkeypatch.setattr(rulings, "MAX_LISTED_ROLLS", 2)
    await table.run_script(
        "gm /injury add target:Brann injury:lost_eye\n" * 2 + "gm /injury add target:Ilse injury:lethal_injury"
    )
    text = await table.run_script("gm /pending\nsays the first 2")
    assert (text.count("Lost Eye"), text.index("Lethal") < text.index("Lost Eye")) == (1, True)


async def test_large_undo_runs_off_event_loop(table, monkeypatch):
    ran_on_main_thread = []

    def record_thread_and_apply_patch(game, patch):
        ran_on_main_thread.append(threading.current_thread() is threading.main_thread())
        return patches.apply_patch(game, patch)

    for name in "ABC":
        await table.run_script(f"gm /character add name:{name} hp:5 count:100")
    await table.run_script('gm /character remove "target:A 1-100, B 1-100, C 1-100"\ngm /hit target:Brann damage:1')
    monkeypatch.setattr(undo, "apply_patch", record_thread_and_apply_patch)
    await table.run_script("gm /undo\ngm /undo")
    assert ran_on_main_thread == [True, False]
