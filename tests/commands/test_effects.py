"""Effect tests that cases/effects.case cannot express."""

import pytest

from bot.rules import RULESETS
from tests.support.scenario_runner import ScenarioRunner
from tests.support.scenario_scripts import PARTY_SCRIPT


async def test_public_and_secret_effects_are_each_limited_to_30(table):
    for secret in ("true", "false"):
        await table.run_script(
            "".join(f"gm /effect add target:Brann name:{secret}{index} secret:{secret}\n" for index in range(30))
        )
        await table.run_script(f"refused gm /effect add target:Brann name:More secret:{secret}\nsays has 30")
    await table.run_script("gm /effect add target:Brann name:false0 note:again\ngm /status target:Brann")
    sheet = await table.read_all_pages("gm")
    assert all(f"Reveal true{index}" in sheet for index in range(30))
    await table.run_script("refused gm [Reveal true29]")


async def test_autocomplete_lists_only_visible_effects(table):
    await table.run_script("""
        gm /character add name:Ogre hp:30
        gm /effect add target:Ogre name:Zeal
        gm /effect add target:Brann name:Zombie secret:true
        ada /effect add target:Brann name:Zest
    """)
    assert {"Zest", "Zombie", "Zeal"} <= {*await table.fetch_suggestions("gm", "effect add", "name", "z")}
    assert {"Zest", "Zombie", "Zeal"} & {*await table.fetch_suggestions("sam", "effect add", "name", "z")} == {"Zest"}
    assert await table.fetch_suggestions("gm", "effect remove", "name", target="Brann") == ["Zombie", "Zest"]
    assert await table.fetch_suggestions("sam", "effect remove", "name", target="Brann") == ["Zest"]
    assert await table.fetch_suggestions("sam", "effect remove", "name") == []
    assert "prone" in [name.lower() for name in await table.fetch_suggestions("sam", "effect add", "name", "pro")]


@pytest.mark.parametrize(
    "command",
    [
        "add target:Brann name:Hex secret:true",
        "add target:Ilse name:Curse",
        "remove target:Brann name:Curse",
        "add target:Ogre name:Rot save:12",
        "add target:Ogre name:Rot duration:1h",
        "add target:Brann name:Rot source:Lurker",
    ],
)
async def test_secret_options_make_response_ephemeral(table, command):
    await table.run_script(f"""
        gm /character add name:Ogre hp:30
        gm /character add name:Lurker hp:30 hidden:true
        gm /effect add target:Brann name:Curse secret:true
        gm /effect {command}
    """)
    assert table.get_responses()[0].is_ephemeral
    assert not table.was_refused


@pytest.mark.parametrize("rules", RULESETS)
async def test_every_ruleset_supports_and_documents_rests(empty_table, rules):
    await empty_table.run_script(PARTY_SCRIPT.format(rules=rules))
    await empty_table.run_script("""
        gm /effect add target:Brann name:Weary "duration:long rest"
        gm /rest short
        unsaid Weary ends
        gm /rest long
        says Weary ends
        says Ilse
        sam /rules topic:effects
        says once a round
        sam /rules topic:rests
        says /rest
    """)


async def test_effects_survive_an_export_and_an_import(empty_table):
    await empty_table.run_script(PARTY_SCRIPT.format(rules="5e"))
    await empty_table.run_script("""
        gm /effect add target:Brann name:Rot damage:2 "duration:2 rounds" source:Ilse concentration:true
        gm /effect add target:Brann name:Hex secret:true max_hp:+5
        gm /effect add target:Ilse name:exhaustion
        gm /round
        gm /effect add target:Ilse name:bleeding damage:1
        gm /campaign export
    """)
    import_table = empty_table.create_channel_runner()
    import_table.files["game.json"] = empty_table.get_attachment()
    await import_table.run_script("gm /campaign import file:game.json\ngm [Confirm]")
    characters = await import_table.export_characters()
    assert characters == await empty_table.export_characters()
    assert [[effect["name"].lower() for effect in character["effects"]] for character in characters] == [
        ["rot", "hex"],
        ["exhaustion"],
    ]
    await import_table.run_script("? Ilse bleed=1\ngm /round\ngm /round\n? Brann hp=24\nhidden sam Hex")
    assert "Rot" in await import_table.fetch_suggestions("sam", "effect add", "name", "rot")


async def test_round_report_lists_expired_effect(table):
    await table.run_script('gm /effect add target:Brann name:Dazed "duration:1 round"\ngm /round\nsays Dazed ends')


async def test_secret_persistent_damage_does_not_affect_public_view(empty_table):
    views = []
    for table, secret in (empty_table, "fire"), (ScenarioRunner(empty_table.server), "cold"):
        await table.run_script(PARTY_SCRIPT.format(rules="pf2e"))
        await table.run_script(f"""
            gm /effect add target:Brann "name:persistent {secret}" damage:9 secret:true
            gm /effect add target:Brann "name:persistent fire" damage:2
            sam /status target:Brann
            says 2 fire a round
            gm /status target:Brann
            says 9 {secret} a round
        """)
        views.append(table.get_normalized_view("sam"))
    assert views[0] == views[1]
