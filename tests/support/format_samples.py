"""Generate compatibility samples: a mid-fight game in each ruleset, which later releases must still load.

database.db        all the games
RULES.json         one game's export
played/RULES.json  its IDs, the result of each button, and the characters after each /undo back to the start
"""

import asyncio
import json
import sys
import tempfile
from pathlib import Path
from unittest.mock import patch

import simcord

from bot.campaign.import_export.campaign_export import CURRENT_FORMAT
from bot.delivery import outbox_sender
from bot.storage.backup import back_up_database
from bot.storage.engine import build_sqlite_url
from bot.storage.migrate import migrate_database
from fake_discord import iterate_objects
from tests.support.exports import export_campaign
from tests.support.scenario_runner import ScenarioRunner, run_bot
from tests.support.scenes import create_scene_channel, get_character_scenes

FORMATS_DIRECTORY = Path(__file__).parents[1] / "storage" / "formats"

_CHARACTER_FIELDS = ("name", "status", "hp", "max_hp", "temp_hp")
_FIELDS_BY_RULESET = {
    "mixed": ("con", "bleed", "failures"),
    "fortitude": ("con", "bleed"),
    "lingering": ("failures",),
    "5e": ("failures",),
    "archive": ("degree",),
    "pf2e": ("dying", "wounded", "doomed"),
    "osr": (),
}
_OPTIONAL_FIELDS = ("saves", "traits")  # absent before format 3
_INJURY_FIELDS = ("key", "name", "part", "note")
_DETERMINISTIC_ROUTES = ("undo", "redo", "reveal", "confirm", "import", "adjust", "react")

_START_SCRIPT = """
gm /campaign start rules:{rules}
gm /character add name:Brann hp:{hp} player:@sam
gm /character add name:Ilse hp:{hp} player:@ada
gm /character add name:Giant hp:100 player:@ada
gm /character add name:Hermit hp:8 player:@sam
gm /character add name:Lurker hp:30 hidden:true
gm /character add name:Goblin hp:7 count:2
gm /character add name:Mule hp:19 traits:ally
gm /campaign gm member:@ada
gm /campaign gm member:@ada remove:true
gm /table import file:mishaps.md name:Mishaps
gm /hit target:Hermit damage:1
gm /character edit target:Hermit retired:true
gm /time span:2h
gm /character remove target:"Goblin 2"
gm /fight start name:Ambush
gm /turn add target:Brann initiative:18
gm /turn add target:Lurker initiative:12
gm /turn add target:Ilse initiative:5
gm /hit target:Lurker damage:4
gm /turn next
gm /effect add target:Giant name:Burning "damage:1 fire" "duration:3 rounds" resist:cold
gm /effect add target:Ilse name:Curse secret:true "duration:long rest"
"""
_CUSTOM_TABLE_SCRIPT = """
gm /campaign set setting:injury_table value:mishaps
gm /injury roll target:Giant dice:50
gm /campaign set setting:injury_table value:none
"""
_SECRET_SAVES = "gm /campaign set setting:secret_saves value:true\n"
_FIGHT_SCRIPTS = {
    "mixed": _SECRET_SAVES
    + """
    gm /injury add target:Ilse injury:lost_limb
    gm /injury reveal target:Ilse
    gm /injury edit target:Ilse injury:lost_limb note:"Left in the mill race"
    gm /hit target:Brann damage:29 dice:5,2,5
    gm /deathsave target:Brann dice:4
    """,
    "fortitude": """
    gm /injury add target:Ilse injury:broken_limb
    gm /injury reveal target:Ilse
    gm /hit target:Brann damage:27 dice:5,2,5
    gm /con damage target:Ilse amount:2
    """,
    "lingering": _SECRET_SAVES
    + _CUSTOM_TABLE_SCRIPT
    + """
    gm /injury add target:Ilse injury:broken_arm
    gm /injury reveal target:Ilse
    gm /hit target:Brann damage:25 dice:90
    gm /deathsave target:Brann dice:4
    """,
    "5e": _SECRET_SAVES
    + _CUSTOM_TABLE_SCRIPT
    + """
    gm /heal target:Ilse amount:5 source:temporary
    gm /hit target:Brann damage:25
    gm /deathsave target:Brann dice:4
    """,
    "pf2e": """
    gm /effect add target:Brann name:doomed
    gm /hit target:Ilse "damage:2 slashing + 1 persistent fire"
    gm /hit target:Brann damage:25
    gm /deathsave target:Brann dice:9
    """,
    "osr": """
    gm /injury add target:Ilse "injury:Infected wound" duration:5d max_hp:-4
    gm /effect add target:Ilse name:Fever damage:1d4 "every:1 day" save:12 successes:3
    gm /hit target:Brann damage:25 dice:12
    """,
    "archive": """
    gm /hit target:Brann damage:4
    gm /injury roll target:Brann lethal:true dice:6
    """,
}
_DEXTERITY_SAVE_SCRIPT = """
gm /character add name:Wren hp:40 player:@sam "saves:dex +5, wis -1" traits:evasion
gm /hit target:Wren,Mule "damage:8 fire" "save:dex 15" dice:4,18
"""
_REFLEX_SAVE_SCRIPT = """
gm /character add name:Wren hp:40 player:@sam "saves:ref +5, will -1" traits:evasion
gm /hit target:Wren,Mule "damage:8 fire" "save:ref 15" dice:4,18
"""
_SAVE_AND_TRAIT_SCRIPTS = {
    "mixed": _REFLEX_SAVE_SCRIPT,
    "fortitude": _REFLEX_SAVE_SCRIPT,
    "lingering": _DEXTERITY_SAVE_SCRIPT,
    "5e": _DEXTERITY_SAVE_SCRIPT
    + """
    gm /character add name:Grukk hp:12 player:@ada "traits:relentless endurance, war caster"
    gm /hit target:Grukk damage:14
    """,
    "pf2e": _REFLEX_SAVE_SCRIPT
    + """
    gm /character add name:Grukk hp:30 player:@ada "traits:shield 5/20, diehard"
    gm /hit target:Grukk "damage:8 slashing"
    ada [Shield Block]
    gm /hit target:Grukk "damage:9 slashing"
    """,
    "osr": """
    gm /character add name:Wren hp:40 player:@sam
    gm /monster save target:Mule name:Warden
    gm /encounter save name:Gate "monsters:2 wardens as Guard"
    gm /monster add monsters:Gate
    """,
    "archive": "gm /character add name:Wren hp:9 player:@sam traits:synthetic",
}
# Leaves an adjusted hit, and an adjustable one that later actions on its target follow.
_ADJUSTMENT_SCRIPT = """
gm /hit target:Wren damage:4
sam /adjust target:Wren change:half
gm /hit target:Wren damage:2
gm /heal target:Wren amount:1 source:spell
gm /hit target:Wren damage:3
"""
# Run after the round ends, because a pending ruling would block /round.
_RULING_SCRIPTS = {
    "mixed": "gm /hit target:Giant damage:122 dice:1,1",
    "fortitude": "gm /hit target:Giant damage:122 dice:1,1",
    "archive": "gm /medical target:Brann dice:14\ngm /hit target:Ilse damage:4",
}
_END_SCRIPT = """
gm /character import file:party.csv
gm /hit target:"Goblin 1" damage:1
gm /hit target:"Goblin 1" damage:2
gm /undo
"""
_MAIN_TABLE_SCRIPT = """
gm /campaign start rules:5e
gm /campaign set setting:turn_reminder value:24h
gm /character add name:Brann hp:23 player:@sam
gm /character add name:Ilse hp:23 player:@ada
gm /table import file:mishaps.md name:Mishaps
gm /fight start
gm /hit target:Ilse damage:3
gm /round
"""
_SCENE_SCRIPT = """
gm /scene start name:Crypt
gm /scene add target:Brann
gm /character add name:Ghoul hp:9 count:2
gm /time span:1h
gm /effect add target:Brann name:Blessed concentration:true duration:1h
gm /turn add target:Brann initiative:12.5
gm /turn add target:foes initiative:8.5
gm /turn next
gm /hit target:Brann damage:4
gm /adjust target:Brann change:half
"""


def extract_stable_fields(export):
    """Return the character fields of `export` that are stable across releases."""
    document = json.loads(export)
    names = _CHARACTER_FIELDS + _FIELDS_BY_RULESET[document["rules"]]
    characters = []
    for character in document["characters"]:
        injuries = [
            {name: injury.get(name, "") for name in _INJURY_FIELDS} | {"revealed": injury["revealed"]}
            for injury in character["injuries"]
        ]
        optional_fields = {name: character[name] for name in _OPTIONAL_FIELDS if character.get(name)}
        characters.append({name: character[name] for name in names} | optional_fields | {"injuries": injuries})
    return characters


async def export_stable_fields(table):
    return extract_stable_fields(await export_campaign(table))


async def click_and_revert(table, member_name, custom_id):
    """Click a button with `custom_id`, revert its effect and return the result.

    The result says whether the click was rejected or changed the game, and has the new state if the route is
    deterministic. An Adjust modal is submitted.
    """
    backend = table.env.backend
    route = custom_id.partition(":")[0]
    row = {"type": 1, "components": [{"type": 2, "style": 2, "label": "Old", "custom_id": custom_id}]}
    message = backend.create_message(table.channel.id, backend.bot_user.id, components=[row])
    await table.run_command("gm", "status")  # loads the campaign into the cache
    version = table.campaign.version
    await table.click_button(member_name, (simcord.ResponseMessage(table.env, message), custom_id))
    if table.last_result.modal and route == "adjust":
        await _submit_adjustment(table, member_name)
    assert "Something went wrong" not in table.response_text
    is_refused = not table.last_result.modal and table.was_refused  # Hit and Heal only open a modal
    result = {"acts": table.campaign.version > version, "is_refused": is_refused}
    if result["acts"]:
        if route in _DETERMINISTIC_ROUTES:
            result["state"] = await export_stable_fields(table)
        await table.run_command("gm", "redo" if route == "undo" else "undo")
    return result


async def _submit_adjustment(table, member_name):
    """Halve the hit on the first target of the open Adjust modal."""
    texts_by_label = {"Change": "Half"}
    if target_field := table.get_modal_fields().get("Target"):
        texts_by_label["Target"] = target_field["options"][0]["label"]
    await table.submit_modal(member_name, texts_by_label)


def _collect_buttons(table):
    """Return each enabled button with the member who clicks it.

    Redo and Undo come first, because any change makes them stale.
    """
    members_by_custom_id = {}
    for message in reversed(table.get_visible_messages("gm")):
        for node in iterate_objects(message.components):
            if node.get("type") == 2 and "custom_id" in node and not node.get("disabled"):
                members_by_custom_id.setdefault(node["custom_id"], "sam" if node["label"] == "Death save" else "gm")
    ordered_ids = sorted(
        members_by_custom_id,
        key=lambda custom_id: (not custom_id.startswith("redo:"), not custom_id.startswith("undo:")),
    )
    return [{"seat": members_by_custom_id[custom_id], "custom_id": custom_id} for custom_id in ordered_ids]


async def _run_game(table, rules):
    async def run_accepted_script(script):
        for line in filter(str.strip, script.splitlines()):
            await table.run_script(line)
            assert not table.was_refused, f"{rules}: {line}: {table.response_text}"

    await run_accepted_script(
        _START_SCRIPT.format(rules=rules, hp=3 if rules == "archive" else 23) + _FIGHT_SCRIPTS[rules]
    )
    if rules == "mixed":  # keep the second round's message in the outbox; the first round creates the thread
        await run_accepted_script("gm /round\ngm /deathsave target:Brann dice:12")
        table.env.inject_error("POST", f"/channels/{table.get_threads()[0].id}/messages", status=500, times=None)
    await run_accepted_script(f"gm /round\n{_SAVE_AND_TRAIT_SCRIPTS[rules]}")
    if rules != "archive":
        await run_accepted_script(_ADJUSTMENT_SCRIPT)
    await run_accepted_script(_RULING_SCRIPTS.get(rules, "") + _END_SCRIPT)


async def _record_game(table):
    member_ids = {name: member.id for name, member in table.members.items()}
    buttons = _collect_buttons(table)
    for button in buttons:
        button.update(await click_and_revert(table, button["seat"], button["custom_id"]))
    (redone_state,) = [button["state"] for button in buttons if button["custom_id"].startswith("redo:")]
    undone_states = []
    while "nothing to undo" not in await table.run_command("gm", "undo"):
        undone_states.append(await export_stable_fields(table))
    discord_ids = {"guild": table.guild.id, "channel": table.channel.id, "seats": member_ids}
    return discord_ids | {"buttons": buttons, "redone": redone_state, "undone": undone_states}


async def write_mid_fight_sample(output_directory):
    # raises if the directory exists, so that a sample is never overwritten
    (output_directory / "played").mkdir(parents=True)
    with (
        tempfile.TemporaryDirectory() as temporary_directory,
        # A failing message fails at once, and is never dropped from the outbox.
        patch.multiple(outbox_sender, RETRY_DELAYS=(0,), MAX_RETRY_CYCLES=sys.maxsize),
    ):
        url = build_sqlite_url(Path(temporary_directory) / "bot.db")
        await migrate_database(url)
        async with run_bot(url) as server:
            tables = {rules: ScenarioRunner(server) for rules in _FIGHT_SCRIPTS}
            for rules, table in tables.items():
                await _run_game(table, rules)
                (output_directory / f"{rules}.json").write_bytes(await export_campaign(table))
            await back_up_database(url, output_directory / "database.db")
            for rules, table in tables.items():
                record = json.dumps(await _record_game(table), separators=(",", ":"))
                (output_directory / "played" / f"{rules}.json").write_text(record + "\n", encoding="utf-8")


async def write_scene_sample(output_directory):
    """Write the sample with a scene.

    Its buttons are not recorded, because the scene's thread will not exist in a later test.
    """
    output_directory.mkdir(parents=True)
    with tempfile.TemporaryDirectory() as temporary_directory:
        url = build_sqlite_url(Path(temporary_directory) / "bot.db")
        await migrate_database(url)
        async with run_bot(url) as server:
            table = ScenarioRunner(server)
            await table.run_script(_MAIN_TABLE_SCRIPT)
            await (await create_scene_channel(table)).run_script(_SCENE_SCRIPT)
            assert get_character_scenes(table)["Brann"] == "Crypt"
            (output_directory / "5e.json").write_bytes(await export_campaign(table))
            await back_up_database(url, output_directory / "database.db")


if __name__ == "__main__":
    asyncio.run(write_mid_fight_sample(FORMATS_DIRECTORY / str(CURRENT_FORMAT) / "mid-fight"))
    asyncio.run(write_scene_sample(FORMATS_DIRECTORY / str(CURRENT_FORMAT) / "two-places"))
