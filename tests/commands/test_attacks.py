"""NPCs' attacks, regeneration and armour class: their import, secrecy and use in /hit."""

import json

import pytest

SLAM_LABEL = "Ghast: Slam · 1d8+1 bludgeoning"
REGENERATION_TEXT = "It regains 5 hit points. If it takes fire damage, this doesn't function. It dies only if stopped."


def build_actor(name, attacks, *, regenerates=False):
    items = [
        {"name": attack_name, "type": "weapon", "system": {"actionType": "mwak", "damage": {"parts": [damage_part]}}}
        for attack_name, damage_part in attacks.items()
    ]
    if regenerates:
        items.append({"name": "Regeneration", "type": "feat", "system": {"description": {"value": REGENERATION_TEXT}}})
    system = {"attributes": {"hp": {"value": 40, "max": 40}}, "abilities": {"con": {"value": 12}}}
    actor = {"name": name, "type": "npc", "_stats": {"systemId": "dnd5e"}, "system": system, "items": items}
    return json.dumps(actor).encode()


async def import_actor(table, name, attacks, *, regenerates=False):
    table.files["actor.json"] = build_actor(name, attacks, regenerates=regenerates)
    preview = await table.run_script("gm /character import file:actor.json")
    await table.run_script("gm [Confirm]")
    return preview


async def fetch_choices(table, member_name, query=""):
    choices = await table.members[member_name].autocomplete(table.channel, "hit", "damage", query)
    return [(choice["name"], choice["value"]) for choice in choices]


@pytest.fixture
async def fight_table(empty_table):
    await empty_table.run_script("gm /campaign start rules:5e\ngm /character add name:Brann hp:90 player:@sam")
    await import_actor(empty_table, "Ghast 1", {"Slam": ["1d8+1", "bludgeoning"]})
    return empty_table


async def test_import_previews_and_applies_attacks_and_regeneration(fight_table):
    for _ in range(2):  # the second import replaces both
        preview = await import_actor(fight_table, "Bog Troll", {"Rend": ["2d6", "slashing"]}, regenerates=True)
        assert "Regeneration 5, stopped by fire. Attacks: Rend · 2d6 slashing." in preview
    await fight_table.run_script("""
        gm /hit target:Bog damage:20
        gm /round
        ? "Bog Troll" hp=25
    """)
    assert "🔒 Rend · 2d6 slashing" in await fight_table.run_script("gm /status target:Bog")
    await fight_table.run_script("sam /status target:Bog")
    assert "Rend" not in fight_table.get_visible_text("sam")


async def test_player_import_omits_attacks_and_regeneration(fight_table):
    fight_table.files["own.json"] = build_actor("Moss", {"Rend": ["2d6", "slashing"]}, regenerates=True)
    await fight_table.run_script("""
        ada /character import file:own.json
        says attacks are left out
        says for living NPCs
        ada [Confirm]
    """)
    moss = list(fight_table.campaign.game.characters.values())[-1]
    assert (moss.name, moss.attacks, moss.effects) == ("Moss", (), ())


async def test_gm_choices_list_acting_npc_first_and_omit_dead_npcs(fight_table):
    await import_actor(fight_table, "Ghast 2", {"Slam": ["1d8+1", "bludgeoning"]})
    await import_actor(fight_table, "Ogre", {"Club": ["1d8+1", "bludgeoning"]})
    slam, club = (SLAM_LABEL, "1d8+1 bludgeoning"), ("Ogre: Club · 1d8+1 bludgeoning", "1d8+1 bludgeoning")
    assert await fetch_choices(fight_table, "gm") == [slam, club]
    assert await fetch_choices(fight_table, "gm", "club og") == [club]
    assert await fetch_choices(fight_table, "gm", "8") == [("8", "8"), slam, club]
    assert await fetch_choices(fight_table, "sam") == []
    await fight_table.run_script("""
        gm /fight start
        gm /turn add target:Ogre initiative:20
        gm /turn add target:ghasts initiative:5
        gm /turn next
    """)
    assert await fetch_choices(fight_table, "gm") == [club, slam]
    await fight_table.run_script("gm /kill target:Ogre")
    assert await fetch_choices(fight_table, "gm") == [slam]


@pytest.mark.parametrize(
    ("text", "expected_title"),
    [(SLAM_LABEL, "Hit for"), (f"{SLAM_LABEL} crit", "Critical hit for"), ("ghast: slam · 4 fire", "Hit for 4 fire")],
)
async def test_label_deals_its_damage_with_private_response(fight_table, text, expected_title):
    await fight_table.run_script("gm /character edit target:Ghast hidden:true")
    previous_text = fight_table.get_visible_text("sam")
    await fight_table.run_command("gm", "hit", target="Brann", damage=text)
    assert fight_table.last_result.response.ephemeral
    visible_text = fight_table.get_visible_text("sam")
    assert expected_title in visible_text
    assert "slam" not in visible_text.lower()
    assert visible_text.count("Ghast") == previous_text.count("Ghast")


async def test_player_cannot_confirm_attack_name_with_label(fight_table):
    for attack_name in ("Slam", "Bite"):
        await fight_table.run_script(f'refused sam /hit target:Brann "damage:Ghast: {attack_name} · 1d8+1"')


async def test_truncated_labels_resolve_to_their_attacks(fight_table):
    await import_actor(fight_table, "G" * 95, {"Strike one": ["3", "fire"], "Strike two": ["4", "cold"]})
    first, second = await fetch_choices(fight_table, "gm", "strike")
    assert await fetch_choices(fight_table, "gm", "two") == [second]
    for (label, _), expected_title in ((first, "Hit for 3 fire"), (second, "Hit for 4 cold")):
        await fight_table.run_command("gm", "hit", target="Brann", damage=label)
        assert expected_title in fight_table.response_text
        assert fight_table.last_result.response.ephemeral


async def test_reroll_snapshot_omits_attacks_and_reroll_keeps_them(empty_table):
    await empty_table.run_script("gm /campaign start rules:fortitude")
    await import_actor(empty_table, "Ogre", {"Club": ["1d8+1", "bludgeoning"]})
    await empty_table.run_script("""
        gm /character edit target:Ogre mook:false hp:1
        gm /effect add target:Ogre name:Burning damage:7
        gm /effect add target:Ogre name:bleeding damage:1
        gm /round dice:1,2
    """)
    (ogre,) = empty_table.campaign.game.characters.values()
    snapshots = [roll.rollback_snapshot for roll in ogre.rolls if roll.rollback_snapshot]
    assert snapshots
    assert not any(snapshot.attacks for snapshot in snapshots)
    await empty_table.run_script("gm [Reroll]")
    assert empty_table.campaign.game.characters[ogre.id].attacks == ogre.attacks


async def test_armour_class_is_secret_for_npc_and_omitted_if_unknown(fight_table):
    assert "AC" not in await fight_table.run_script("gm /status target:Brann")
    await fight_table.run_script("sam /character edit target:Brann ac:16\ngm /character edit target:Ghast ac:13")
    assert "AC 16" in await fight_table.run_script("ada /status target:Brann")
    assert "AC 13" in await fight_table.run_script("gm /status target:Ghast")
    await fight_table.run_script("sam /status target:Ghast")
    assert "AC 13" not in fight_table.get_visible_text("sam")
