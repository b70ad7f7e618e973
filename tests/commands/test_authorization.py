"""The role that each command and button requires, and the sensitivity of each option.

The expected values duplicate the declarations on purpose, so that changing only one of them fails a test.
"""

from pathlib import Path

import discord
import pytest
from discord import app_commands
from msgspec.structs import replace

from bot.campaign.model.viewer import OptionSensitivity, Role
from bot.campaign.runtime.service import CampaignService
from bot.client import Bleedout
from bot.cogs.general import iterate_slash_commands
from bot.cogs.support import authorization
from bot.cogs.support.options import IntegerTransformer, build_option_annotation
from bot.storage.database import Database
from bot.storage.engine import build_sqlite_url
from bot.views import routes
from tests.support.buttons import post_button
from tests.support.scenario_scripts import KNOCKOUT_COMMAND, PARTY_SCRIPT

GM_ONLY_ERROR = "Only this campaign’s GM can do that"
NO_CAMPAIGN_ERROR = "No campaign is played in this channel"

# Command name -> (role, option names by sensitivity). Unlisted options are public.
COMMANDS = {
    "hit": ("member", {"hidden": "target half", "always": "dice"}),
    "adjust": ("member", {"hidden": "target to", "npc": "change"}),
    "heal": ("member", {"hidden": "target", "npc": "amount"}),
    "down": ("member", {"hidden": "target", "npc": "hp", "always": "dice"}),
    "stabilize": ("member", {"hidden": "target", "npc": "bonus dc", "always": "dice"}),
    "deathsave": ("member", {"hidden": "target", "npc": "bonus advantage", "always": "dice"}),
    "strain": ("member", {"hidden": "target", "npc": "bonus", "always": "bonus dice"}),
    "kill": ("gm", {"hidden": "target"}),
    "revive": ("gm", {"hidden": "target"}),
    "round": ("gm", {"always": "dice"}),
    "fight start": ("gm", {"always": "monsters"}),
    "monster add": ("gm", {"always": "monsters hidden roll_hp"}),
    "encounter save": ("gm", {"always": "name monsters"}),
    "encounter list": ("gm", {"always": "name"}),
    "encounter remove": ("gm", {"always": "name"}),
    "fight end": ("gm", {}),
    "turn add": ("member", {"hidden": "target", "npc": "initiative"}),
    "turn next": ("member", {"always": "dice"}),
    "turn remove": ("gm", {"hidden": "target"}),
    "effect add": (
        "member",
        {
            "hidden": "target source",
            "always": "secret",
            "npc": "duration damage healing save bonus value stopped_by resist immune vulnerable max_hp "
            "concentration note every successes",
        },
    ),
    "effect remove": ("member", {"hidden": "target", "always": "secret"}),
    "rest short": ("gm", {"hidden": "target"}),
    "rest long": ("gm", {"hidden": "target"}),
    "rest spend": ("member", {"hidden": "target", "npc": "count", "always": "dice"}),
    "board": ("gm", {}),
    "pending": ("gm", {}),
    "injury roll": ("gm", {"hidden": "target", "always": "target lethal dice"}),
    "injury reveal": ("gm", {"hidden": "target"}),
    "injury add": ("gm", {"hidden": "target", "always": "injury duration penalty max_hp bleed part cure dice"}),
    "injury edit": (
        "gm",
        {"hidden": "target", "unrevealed": "injury", "always": "injury note duration dice aid permanent"},
    ),
    "injury remove": ("gm", {"hidden": "target", "always": "injury"}),
    "con damage": ("gm", {"hidden": "target", "npc": "amount"}),
    "con restore": ("gm", {"hidden": "target", "npc": "amount"}),
    "con deatheffect": ("gm", {"hidden": "target", "npc": "saved", "always": "dice"}),
    "time": ("gm", {"always": "dice"}),
    "treat": ("member", {"hidden": "target", "unrevealed": "injury", "npc": "bonus dc", "always": "dice"}),
    "care": ("member", {"hidden": "target", "npc": "target tended resting bonus medic"}),
    "medical": ("gm", {"hidden": "target", "always": "dice"}),
    "session end": ("gm", {}),
    "status": ("member", {"hidden": "target"}),
    "odds": ("member", {"hidden": "target", "npc": "bonus"}),
    "history": ("member", {"hidden": "target"}),
    "undo": ("gm", {}),
    "redo": ("gm", {}),
    "character add": (
        "member",
        {"npc": "name hp con fort level initiative ac hit_die count mook hidden resist immune vulnerable saves traits"},
    ),
    "character edit": (
        "member",
        {
            "hidden": "target",
            "always": "target",
            "npc": "name hp max_hp temp_hp con fort level hit_die npc mook hidden retired resist immune vulnerable "
            "saves traits initiative ac",
        },
    ),
    "character remove": ("member", {"hidden": "target"}),
    "character import": ("member", {"always": "file encoding"}),
    "character export": ("gm", {}),
    "campaign start": ("gm", {}),
    "campaign rename": ("gm", {}),
    "campaign set": ("gm", {"always": "value"}),
    "campaign gm": ("gm", {}),
    "campaign link": ("gm", {}),
    "campaign export": ("gm", {}),
    "campaign import": ("gm", {"always": "file"}),
    "campaign delete": ("gm", {}),
    "scene start": ("gm", {}),
    "scene add": ("gm", {"hidden": "target"}),
    "scene remove": ("gm", {"hidden": "target"}),
    "scene end": ("gm", {}),
    "scene list": ("member", {}),
    "monster save": ("gm", {"hidden": "target", "always": "target name"}),
    "monster import": ("gm", {"always": "file encoding"}),
    "monster show": ("gm", {"always": "name"}),
    "monster remove": ("gm", {"always": "name"}),
    "table import": ("gm", {"always": "file name dice encoding"}),
    "table roll": ("gm", {"always": "name dice", "npc": "bonus"}),
    "table list": ("gm", {"always": "name"}),
    "table remove": ("gm", {"always": "name"}),
    "roll": ("anyone", {}),
    "rules": ("anyone", {}),
    "help": ("anyone", {}),
    "forgetme": ("anyone", {}),
    "Hit": ("member", {}),
    "Heal": ("member", {}),
    "Status": ("member", {}),
    "Apply roll": ("member", {}),
}
SENSITIVITIES = {
    "always": OptionSensitivity.ALWAYS,
    "npc": OptionSensitivity.IF_NPC,
    "hidden": OptionSensitivity.IF_HIDDEN,
    "unrevealed": OptionSensitivity.IF_UNREVEALED,
}
CONDITIONAL_ACCESS_NAMES = {
    "redo",
    "scene start",
    "campaign start",
    "campaign import",
    "campaign link",
    "campaign gm",
    "import",
    "preview",
}

# One sample custom_id for each route, by required role.
CUSTOM_IDS_BY_ROLE = {
    "gm": [
        "copy:7:1",
        "view:7:0",
        "pending:1",
        "table:1:1",
        "encounters:1",
        "download:0",
        "recordfile:7:0",
        "round:6:7",
        "undo:7",
        "redo:7",
        "reveal:7:8",
        "reroll:7:8",
        "choose:7:8:0",
        "chosen:7:8:25",
        "confirm:7:8",
        "answer:7:8:lethal",
        "delete:7:8",
        "handout:0",
        "give:7",
        "untable:7",
        "offer:7:1",
        "pick:7:25",
        "tables:7",
        "unveil:7:8",
        "skip:7",
    ],
    "member": [
        "preview:7:1",
        "import:7",
        "card:7:1",
        "party:1",
        "sheet:7:1",
        "history:-7",
        "record:7:0",
        "open",
        "save:7:1:6",
        "aid:7:1:6",
        "turn:6:7",
        "join:7",
        "hit:7",
        "strike:6:7",
        "struck:5:6:7",
        "cure",
        "cured",
        "retry:7",
        "whom:7:aid:6:0",
        "who:0",
        "spendfor:7",
        "heal:7",
        "source:7:spell",
        "result",
        "apply",
        "adjust:7",
        "adjusted:7",
        "react:7:8:1 hp",
        "focus:7:8:0",
        "spend",
        "tend:7",
        "hero:7",
        "enter:7",
        "bring:7",
        "scenes:1",
        "name:7:0",
    ],
    "anyone": ["rules::0", "help:1", "forget:7"],
}


@pytest.fixture
async def client():
    client = Bleedout(CampaignService(Database(build_sqlite_url(Path("never-opened.db")))))
    await client.load_commands()
    return client


def get_commands_by_name(client):
    slash_commands = [command for command in client.tree.walk_commands() if isinstance(command, app_commands.Command)]
    menus = [command for command in client.tree.get_commands() if isinstance(command, app_commands.ContextMenu)]
    return {command.qualified_name: command for command in (*slash_commands, *menus)}


def get_slash_commands_by_role(table, role):
    commands = [command for _, command in iterate_slash_commands(table.server.client)]
    return [command for command in commands if COMMANDS[command.qualified_name][0] == role]


def build_command_line(command):
    """Return a script line for `command` with a sample value for each required option."""
    values = {"string": "Brann", "integer": "1", "boolean": "true", "user": "@sam", "attachment": "party.csv"}
    tokens = [f"/{command.qualified_name}"]
    for parameter in command.parameters:
        if parameter.required:
            value = parameter.choices[0].value if parameter.choices else values[parameter.type.name]
            tokens.append(f"{parameter.display_name}:{value}")
    return " ".join(tokens)


# Access declarations


def test_each_command_declares_the_listed_role(client):
    declared = {
        name: authorization.get_access_policy(command).role.name.lower()
        for name, command in get_commands_by_name(client).items()
    }
    assert declared == {name: role for name, (role, _) in COMMANDS.items()}


def test_each_option_declares_the_listed_secrets(client):
    for name, command in get_commands_by_name(client).items():
        by_option = authorization.get_option_sensitivities(command)
        declared = {(option_name, secret) for option_name, secrets in by_option.items() for secret in secrets}
        expected = {
            (option_name, SENSITIVITIES[sensitivity])
            for sensitivity, options in COMMANDS[name][1].items()
            for option_name in options.split()
        }
        assert declared == expected, name


def test_each_route_declares_the_listed_role_and_has_a_handler(client):
    declared = {prefix: route.role.name.lower() for prefix, route in routes.ROUTES_BY_PREFIX.items()}
    assert declared == {
        custom_id.split(":")[0]: role for role, custom_ids in CUSTOM_IDS_BY_ROLE.items() for custom_id in custom_ids
    }
    assert set(client.get_cog("ComponentRouter").handlers) == set(routes.ROUTES_BY_PREFIX.values()) - {routes.NameTag}


def test_only_listed_commands_have_conditional_access(client):
    accesses = {
        name: authorization.get_access_policy(command) for name, command in get_commands_by_name(client).items()
    }
    accesses |= {route.prefix: handler.access for route, handler in client.get_cog("ComponentRouter").handlers.items()}
    assert {name for name, access in accesses.items() if access.exemption} == CONDITIONAL_ACCESS_NAMES


def test_registration_requires_access_declarations(client):
    async def handle_command(interaction, points: int): ...

    def register_command(**extras):
        client.tree.add_command(
            app_commands.Command(name="new", description="New", callback=handle_command, extras=extras)
        )

    with pytest.raises(TypeError, match="who may use it"):
        register_command()
    with pytest.raises(TypeError, match=r"points .* declares no OptionSensitivity"):
        register_command(**authorization.declare_access(Role.GM))
    with pytest.raises(TypeError, match="needs a role"):
        type("New", (routes.Route,), {}, prefix="new")
    handle_command.__annotations__["points"] = (
        build_option_annotation(IntegerTransformer("Points", 1, 9), OptionSensitivity.ALWAYS) | None
    )
    register_command(**authorization.declare_access(Role.GM))
    assert authorization.get_option_sensitivities(client.tree.get_command("new")) == {
        "points": {OptionSensitivity.ALWAYS}
    }


def test_custom_id_format_is_stable():
    for custom_id in (custom_id for custom_ids in CUSTOM_IDS_BY_ROLE.values() for custom_id in custom_ids):
        assert routes.parse_route(custom_id).custom_id == custom_id
    assert routes.parse_route("save:7:1:6") == routes.RollDeathSave(character_id=7, attempt_count=1, round_key=6)
    assert routes.parse_route("aid:7:1:6") == routes.StabilizeCharacter(character_id=7, attempt_count=1, round_key=6)
    assert routes.parse_route("round:6:7") == routes.EndRound(round_key=6, fight_id=7)
    assert routes.parse_route("turn:6:7") == routes.AdvanceTurn(round_key=6, turn_key=7)
    assert routes.parse_route("choose:7:8:2") == routes.ListRollResults(character_id=7, roll_id=8, page=2)
    assert routes.parse_route("delete:7:8") == routes.ConfirmCampaignDeletion(campaign_id=7, version=8)


# Access enforcement


@pytest.fixture(params=["sam", "stranger"])
async def non_gm(request, table):
    """The name of a player, or of a member without a character, in a campaign that has secret data."""
    table.add_member("stranger")
    await table.run_script(f"{KNOCKOUT_COMMAND}\ngm /table import file:mishaps.md")
    return request.param


async def test_gm_commands_reject_non_gm(table, non_gm, monkeypatch):
    monkeypatch.delattr(discord.Attachment, "read")  # an unauthorized command must not download its attachment
    expected_errors = {"campaign start": "already played", "campaign link": "already played"}
    for command in get_slash_commands_by_role(table, "gm"):
        expected_error = expected_errors.get(command.qualified_name, GM_ONLY_ERROR)
        await table.run_script(f"refused {non_gm} {build_command_line(command)}\nsays {expected_error}")
    for line in ("/campaign link remove:true", "/history download:true", "/history target:Brann download:true"):
        await table.run_script(f"refused {non_gm} {line}\nsays {GM_ONLY_ERROR}")
    await table.create_channel_runner().run_script(f"refused {non_gm} /campaign link\nsays not the GM of a campaign")


async def test_gm_autocomplete_is_empty_for_non_gm(table, non_gm):
    assert await table.fetch_suggestions("gm", "kill", "target")
    assert await table.fetch_suggestions("gm", "table roll", "name")
    for command in get_slash_commands_by_role(table, "gm"):
        for parameter in command.parameters:
            if parameter.autocomplete:
                options = {"target": "Brann"} if parameter.name == "injury" else {}
                assert await table.fetch_suggestions(non_gm, command.qualified_name, parameter.name, **options) == []


async def test_gm_components_reject_non_gm(table, non_gm):
    for custom_id in CUSTOM_IDS_BY_ROLE["gm"]:
        await post_button(table, custom_id)
        await table.run_script(f"refused {non_gm} [It]\nsays {GM_ONLY_ERROR}")


async def test_member_commands_require_campaign(empty_table):
    for command in get_slash_commands_by_role(empty_table, "member"):
        await empty_table.run_script(f"refused sam {build_command_line(command)}\nsays {NO_CAMPAIGN_ERROR}")


async def test_campaign_creation_requires_create_public_threads(empty_table):
    denied = {empty_table.guild.default_role: discord.PermissionOverwrite(create_public_threads=False)}
    table = empty_table.create_channel_runner(empty_table.guild.create_text_channel("strict", overwrites=denied))
    await empty_table.env.settle()
    await post_button(table, "import:7")
    for line in ("/campaign start", "/campaign import file:party.csv", "/campaign link", "[It]"):
        await table.run_script(f"refused sam {line}\nsays Create Public Threads")


async def test_a_manager_cannot_appoint_while_a_gm_is_in_the_server(table):
    table.add_member("boss", table.guild.create_role("managers", permissions=discord.Permissions(manage_guild=True)))
    await table.run_script(f"refused boss /campaign gm member:@boss\nsays {GM_ONLY_ERROR}")
    await table.run_script(f"refused boss /campaign gm member:@gm remove:true\nsays {GM_ONLY_ERROR}")


async def test_a_gm_removed_while_waiting_for_the_lock_is_refused(table, monkeypatch):
    campaign = table.campaign
    service = table.server.client.dispatcher.campaign_service
    await table.run_script("gm /campaign gm member:@ada")
    perform = service.execute_action

    async def perform_after_removal(*arguments, **options):
        campaign.game = replace(campaign.game, config=replace(campaign.game.config, gm_ids=(table.members["gm"].id,)))
        return await perform(*arguments, **options)

    monkeypatch.setattr(service, "execute_action", perform_after_removal)
    await table.run_script(f"ada /kill target:Brann\nprivate {GM_ONLY_ERROR}\n? Brann hp=23")


async def test_command_unsupported_by_ruleset_is_rejected(empty_table):
    await empty_table.run_script(PARTY_SCRIPT.format(rules="5e"))
    for line in ("/strain target:Nobody", "/medical target:Nobody", "/con damage target:Nobody amount:1"):
        await empty_table.run_script(f"refused gm {line}\nsays The 5e rules have no")


async def test_only_supplied_options_make_response_ephemeral(table):
    await table.run_script(
        "gm /hit target:Brann damage:29 dice:5,2,5\nprivate Hit for 29\ngm /hit target:Ilse damage:1"
    )
    assert not table.get_responses()[0].is_ephemeral


@pytest.mark.parametrize(
    "custom_id",
    ["nothing", "undo", "undo:1:2", "undo:x", "undo:²", f"view:{'9' * 19}:0", "party", "party:-1", "party:back"],
)
async def test_a_malformed_id_is_refused(table, custom_id):
    await post_button(table, custom_id)
    await table.run_script("refused gm [It]\nsays You cannot use that button")


async def test_member_cannot_confirm_erasure_of_another(table):
    await post_button(table, f"forget:{table.members['sam'].id}")
    await table.run_script("refused ada [It]\nsays You cannot use that button")


async def test_choose_sends_new_message_and_pagination_edits_it(empty_table):
    rows = [f"|{number}|Mishap {number}|" for number in range(1, 101)]
    empty_table.files["long.md"] = "\n".join(["|d100|Result|", "|-|-|", *rows]).encode()
    await empty_table.run_script(PARTY_SCRIPT.format(rules="5e"))
    await empty_table.run_script("gm /table import file:long.md\ngm /campaign set setting:injury_table value:long")
    await empty_table.run_script("gm /injury roll target:Brann")
    message_count = len(empty_table.get_visible_messages("gm"))
    await empty_table.run_script("gm [Choose]\ngm [More]\nsays Page 2\ngm [Previous]\nsays Page 1")
    assert len(empty_table.get_visible_messages("gm")) == message_count + 1


@pytest.mark.parametrize("query_command", ["/status", "/pending", "/campaign export", "/campaign delete", "/history"])
async def test_refused_step_fails_for_successful_ephemeral_response(table, query_command):
    with pytest.raises(AssertionError, match="not a refusal"):
        await table.run_script(f"refused gm {query_command}")
