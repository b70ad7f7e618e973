"""The Apply roll context menu, on messages from dice bots and from /roll."""

import discord
import pytest

from fake_discord import iterate_objects
from tests.support.scenario_scripts import PARTY_SCRIPT

SWORD_ATTACK = "**To Hit**: 1d20 (15) + 5 = `20`\n**Damage**: 1d8 (5) + 3 [slashing] + 1d6 (2) [fire] = `10`"
HEALING = "**Healing**: -(1d4 (3) + 2) [healing] = `-5`"
# (content, embed fields, expected amount in the modal, expected damage)
MESSAGE_FORMATS = [
    ("<@1> :game_die:\n**Result**: 2d6 (3, **6**) + 2\n**Total**: 11", {}, "11", 11),
    ("**Falling 20 feet**: 2d6 (3, **6**) + 2\n**Total**: 11", {}, "11", 11),
    ("", {"Brann": SWORD_ATTACK}, "8 slashing + 2 fire", 10),
    ("", {"Brann": "**Damage (CRIT!)**: 2d8 (5, 4) + 3 [slashing] = `12`"}, "12 slashing critical", 12),
    ("", {"Brann": "**Damage**: 2d6ro<3 (~~1~~, 2, 4) [slashing] + 1d4 (3) [cold] = `9`"}, "6 slashing + 3 cold", 9),
    ("", {"Brann": "**Damage**: 1d8 (5) [slashing] + 1d6 (2) [fire] = `3`"}, "3", 3),
    ("🎲 **Name** Request: `2d6+2` Roll: `[6, 3]` = **11** ", {}, "11", 11),
    ("7 slashing, 4 fire", {}, "7 slashing, 4 fire", 11),
]
ROLLS = [
    ("3d1+2", "5", 5),
    ("3d1+2 fire", "5 fire", 5),
    ("3d1+2 silvered slashing at 2 doors", "5 slashing silver", 5),
    ("3d1+2 slashing + 2d1 fire # sword", "5 slashing + 2 fire", 7),
    ("4d1kh3*2 cold + 1", "7 cold", 7),
    ("7 slashing + 4 fire at the door", "7 slashing + 4 fire", 11),
    ("9d1 fire half", "4 fire", 4),
    ("4d1 cold + 6d1 fire half", "2 cold + 3 fire", 5),
    ("3d1 # + 2", "3", 3),
    ("3d1 # fire bolt", "3 fire", 3),
]


@pytest.fixture
async def table(empty_table):
    await empty_table.run_script(PARTY_SCRIPT.format(rules="5e"))
    return empty_table


async def post_webhook_message(table, content="", **fields):
    embed = discord.Embed(title="An attack!")
    for name, value in fields.items():
        embed.add_field(name=name, value=value)
    return await table.guild.create_webhook(table.channel, "Dice").send(content, embeds=[embed] if fields else [])


async def invoke_apply_roll(table, member_name, message):
    table.last_result = await table.members[member_name].context_menu(table.channel, "Apply roll", message)
    return table.last_result


def get_modal_defaults(modal):
    values = {}
    for node in iterate_objects(modal.modal["components"]):
        if node.get("type") == 4 and node.get("value"):
            values[node["custom_id"]] = node["value"]
        elif selected_values := [option["value"] for option in node.get("options", ()) if option.get("default")]:
            values[node["custom_id"]] = selected_values
        elif node.get("type") == discord.ComponentType.checkbox.value and node.get("default"):
            values[node["custom_id"]] = True
    return values


async def submit_modal(table, member_name, modal, **changes):
    table.last_result = await table.members[member_name].submit_modal(modal, get_modal_defaults(modal) | changes)


@pytest.mark.parametrize("member_name", ["gm", "sam"])
async def test_each_message_format_prefills_modal_and_applies_damage(table, member_name):
    for content, fields, amount, damage in MESSAGE_FORMATS:
        modal = await invoke_apply_roll(table, member_name, await post_webhook_message(table, content, **fields))
        assert get_modal_defaults(modal)["amount"] == amount
        await table.run_script("? Brann hp=23")
        await submit_modal(table, member_name, modal, target="Brann")
        await table.run_script(f"? Brann hp={23 - damage}\ngm /undo")


@pytest.mark.parametrize("member_name", ["gm", "sam"])
async def test_roll_command_prefills_total_and_damage_types(table, member_name):
    for dice, amount, damage in ROLLS:
        await table.run_command("ada", "roll", dice=dice)
        modal = await invoke_apply_roll(table, member_name, table.last_result.response)
        assert get_modal_defaults(modal)["amount"] == amount, dice
        await submit_modal(table, member_name, modal, target="Brann")
        await table.run_script(f"? Brann hp={23 - damage}\ngm /undo")


@pytest.mark.parametrize("member_name", ["gm", "ada"])
async def test_healing_source_can_be_changed(table, member_name):
    await table.run_script("gm /hit target:Brann damage:10")
    modal = await invoke_apply_roll(table, member_name, await post_webhook_message(table, Brann=HEALING))
    assert get_modal_defaults(modal) == {"amount": "5", "effect": ["spell"]}
    await submit_modal(table, member_name, modal, effect=["potion"], target="Brann")
    await table.run_script("says for 5 (potion)\n? Brann hp=18")


@pytest.mark.parametrize("member_name", ["gm", "sam"])
async def test_result_selection_survives_restart(table, member_name):
    await table.run_script("gm /character edit target:Brann resist:slashing")
    await invoke_apply_roll(table, member_name, await post_webhook_message(table, Ilse=HEALING, Brann=SWORD_ATTACK))
    assert table.last_result.ephemeral
    (options,) = [node["options"] for node in iterate_objects(table.get_responses()[0].components) if "options" in node]
    assert [option["label"] for option in options] == ["5 healing · Ilse", "8 slashing + 2 fire · Brann"]
    menu = table.last_result.response
    await table.server.restart_bot()
    healing = await table.members[member_name].select(menu, [options[0]["value"]], custom_id="result")
    assert get_modal_defaults(healing) == {"amount": "5", "effect": ["spell"]}
    modal = await table.members[member_name].select(menu, [options[1]["value"]], custom_id="result")
    await table.server.restart_bot()
    await submit_modal(table, member_name, modal, target="Brann")
    await table.run_script("? Brann hp=17\nsees ada Hit for 10")


@pytest.mark.parametrize(
    ("member_name", "players_hit", "target"),
    [("gm", "false", {}), ("sam", "true", {}), ("sam", "false", {"target": "Brann"})],
)
async def test_message_without_result_opens_modal_without_amount(table, member_name, players_hit, target):
    await table.run_script(f"gm /campaign set setting:players_hit value:{players_hit}")
    modal = await invoke_apply_roll(
        table, member_name, await post_webhook_message(table, Brann="**To Hit**: 1d20 (2) + 5 = `7`\n**Miss!**")
    )
    assert get_modal_defaults(modal) == {"effect": ["hit"], **target}
    await submit_modal(table, member_name, modal, amount="4", target="Brann")
    await table.run_script("? Brann hp=19")


@pytest.mark.parametrize(
    ("member_name", "changes", "expected_error"),
    [
        ("sam", {"target": "Ilse"}, "not your character"),
        ("sam", {"target": "Ghoul"}, "Nobody here is called"),
        ("stranger", {"target": "Ilse", "effect": ["spell"]}, "You have no character"),
        ("gm", {"target": "Ilse", "amount": "4 5"}, "would not be counted"),
    ],
)
async def test_submission_is_validated_like_hit_and_heal(table, member_name, changes, expected_error):
    table.add_member("stranger")
    await table.run_script("gm /character add name:Ghoul hp:20 hidden:true")
    modal = await invoke_apply_roll(table, member_name, await post_webhook_message(table, "4"))
    assert "Ghoul" not in str(modal.modal)
    await submit_modal(table, member_name, modal, **changes)
    await table.run_script(f"private {expected_error}\n? Ilse hp=10\n? Ghoul hp=20")


async def test_hidden_target_makes_response_ephemeral(table):
    await table.run_script("gm /character add name:Ghoul hp:20 hidden:true")
    await submit_modal(
        table, "gm", await invoke_apply_roll(table, "gm", await post_webhook_message(table, "4")), target="Ghoul, Brann"
    )
    assert all(answer.is_ephemeral for answer in table.get_responses())
    await table.run_script("private Ghoul\n? Ghoul hp=16\n? Brann hp=19\nhidden sam Ghoul\nsees sam Hit for 4")


async def test_apply_roll_requires_campaign(empty_table):
    await invoke_apply_roll(empty_table, "sam", await post_webhook_message(empty_table, "4"))
    await empty_table.run_script("private No campaign is played")


RESISTED_DAMAGE = "**Damage**: (2d6 (6, 4) [cold]) / 2 = `5`"


def get_options(table):
    (options,) = [node["options"] for node in iterate_objects(table.get_responses()[0].components) if "options" in node]
    return options


@pytest.mark.parametrize("member_name", ["gm", "sam"])
@pytest.mark.parametrize(("changes", "expected_hp"), [({}, 18), ({"skip_defences": False}, 21)])
async def test_resistance_applies_once_unless_skip_defences_is_cleared(table, member_name, changes, expected_hp):
    await table.run_script("gm /character edit target:Brann resist:cold")
    modal = await invoke_apply_roll(table, member_name, await post_webhook_message(table, Brann=RESISTED_DAMAGE))
    assert get_modal_defaults(modal)["skip_defences"]
    await submit_modal(table, member_name, modal, target="Brann", **changes)
    await table.run_script(f"? Brann hp={expected_hp}")


@pytest.mark.parametrize("defence", ["resist:cold", "resist:fire"])
async def test_a_player_cannot_skip_the_defences_of_an_npc(table, defence):
    await table.run_script(
        f"gm /campaign set setting:players_hit value:true\ngm /character add name:Yeti hp:20 {defence}"
    )
    await submit_modal(
        table,
        "sam",
        await invoke_apply_roll(table, "sam", await post_webhook_message(table, Yeti=RESISTED_DAMAGE)),
        target="Yeti",
    )
    await table.run_script("private Only the GM can skip\n? Yeti hp=20")


async def test_skip_defences_is_refused_in_healing(table):
    await table.run_script("gm /hit target:Brann damage:10")
    modal = await invoke_apply_roll(table, "gm", await post_webhook_message(table, Brann=RESISTED_DAMAGE))
    await submit_modal(table, "gm", modal, amount="5", effect=["spell"], target="Brann")
    await table.run_script("private only in a hit\n? Brann hp=13")


async def test_menu_lists_equal_hits_and_sum_with_skip_defences(table):
    await table.run_script("gm /character edit target:Brann resist:cold")
    await invoke_apply_roll(
        table,
        "gm",
        await post_webhook_message(table, Brann=f"{RESISTED_DAMAGE}\n{RESISTED_DAMAGE}\n**__Total Damage__**: 10"),
    )
    menu = table.last_result.response
    options = get_options(table)
    assert [option["label"] for option in options] == ["5 cold · Brann", "5 cold · Brann", "10 cold · Sum of all 2"]
    for option, expected_hp in zip(options, (18, 13, 3), strict=True):
        modal = await table.members["gm"].select(menu, [option["value"]], custom_id="result")
        await submit_modal(table, "gm", modal, target="Brann")
        await table.run_script(f"? Brann hp={expected_hp}")


@pytest.mark.parametrize(
    ("rules", "content", "expected_effect"),
    [
        ("5e", "**Result**: 1d8 (4) [healing]\n**Total**: 4", ["spell"]),
        ("lingering", "**Result**: 1d8 (4) [healing]\n**Total**: 4", None),
        ("lingering", "**potion of healing**: 1d8 (4)\n**Total**: 4", ["potion"]),
        ("lingering", "**THP**: 1d8 (4) = `4`", ["temporary"]),
    ],
)
async def test_the_source_of_healing_is_preselected_if_it_is_known(empty_table, rules, content, expected_effect):
    await empty_table.run_script(PARTY_SCRIPT.format(rules=rules))
    values = get_modal_defaults(
        await invoke_apply_roll(empty_table, "gm", await post_webhook_message(empty_table, content))
    )
    assert (values["amount"], values.get("effect")) == ("4", expected_effect)


@pytest.mark.parametrize("dice", ["3d1 healing", "3d1 [healing]", "3d1 # healing word"])
async def test_healing_roll_preselects_healing(table, dice):
    await table.run_command("ada", "roll", dice=dice)
    assert get_modal_defaults(await invoke_apply_roll(table, "gm", table.last_result.response)) == {
        "amount": "3",
        "effect": ["spell"],
    }


async def test_forwarded_message_is_parsed(table):
    forwarded = await table.members["sam"].forward(await post_webhook_message(table, Brann=SWORD_ATTACK), table.channel)
    assert get_modal_defaults(await invoke_apply_roll(table, "gm", forwarded))["amount"] == "8 slashing + 2 fire"


async def test_nested_text_displays_are_parsed(table):
    section = discord.ui.Section("**Total**: 6", accessory=discord.ui.Button(label="Again", custom_id="again"))
    view = discord.ui.LayoutView()
    view.add_item(discord.ui.Container(discord.ui.TextDisplay("**acid**: 2d4 (2, 4)"), section))
    message = await table.server.env.bot.get_channel(table.channel.id).send(view=view)
    assert get_modal_defaults(await invoke_apply_roll(table, "gm", message))["amount"] == "6 acid"


async def test_a_roll_that_mixes_damage_and_healing_is_refused(table):
    await invoke_apply_roll(
        table, "gm", await post_webhook_message(table, "**Result**: 3 [fire] + 4 [healing]\n**Total**: 7")
    )
    await table.run_script("private mixes damage")
