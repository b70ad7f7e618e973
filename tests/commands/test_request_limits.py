"""Requests stay within Discord's limits in large fights. `run_bot` validates every request of every test on exit."""

import pytest
from simcord import HttpLogEntry, ResponseMessage

from bot.cogs.general import iterate_slash_commands
from bot.rules.core.character import MAX_NAME_LENGTH
from fake_discord import iterate_objects
from tests.support.request_limits import find_limit_violations

# Markdown escapes double the length of each `_`.
NAME_PREFIX = ("Sir_Reginald_the_" * 6)[: MAX_NAME_LENGTH - 4]
PLAYER_CHARACTER_COUNT = 12
LONG_TEXT = "x" * 101
# These end the fight or revert the previous step, so later steps would have nothing to open.
EXCLUDED_LABELS = {"Undo", "End fight"}


def build_row(*components):
    return {"type": 1, "components": list(components)}


def build_button(custom_id, label="Hit"):
    return {"type": 2, "custom_id": custom_id, "label": label}


def build_select(option_count, **option_fields):
    options = [{"label": "Ogre", "value": str(index)} | option_fields for index in range(option_count)]
    return {"type": 3, "custom_id": "target", "options": options}


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ({"content": "x" * 2001}, "content is 2001"),
        ({"embeds": [{"description": "x" * 3001}] * 2}, "text of all embeds is 6002"),
        ({"components": [build_row(build_button(str(index))) for index in range(6)]}, "rows is 6"),
        ({"components": [build_row(*(build_button(str(index)) for index in range(6)))]}, "row width is 6"),
        ({"components": [build_row(build_button("hit", "x" * 81))]}, "label is 81"),
        ({"components": [build_row(build_button(LONG_TEXT))]}, "custom_id is 101"),
        ({"components": [build_row(build_button("hit"), build_button("hit"))]}, "repeated custom_ids is 1"),
        ({"components": [build_row(build_select(26))]}, "select options is 26"),
        ({"components": [build_row(build_select(1, description=LONG_TEXT))]}, "description is 101"),
        ({"flags": 32768, "components": [{"type": 10, "content": "x"}] * 41}, "components is 41"),
        ({"type": 9, "data": {"title": "x" * 46}}, "modal title is 46"),
        ({"type": 9, "data": {"components": [{"type": 18, "label": "x" * 46}]}}, "label is 46"),
        ({"type": 8, "data": {"choices": [{"name": "a", "value": "a"}] * 26}}, "autocomplete choices is 26"),
        ({"type": 8, "data": {"choices": [{"name": "a", "value": LONG_TEXT}]}}, "choice value is 101"),
    ],
)
def test_validator_reports_exceeded_limit(body, expected):
    (violation,) = find_limit_violations([HttpLogEntry("POST", "/path", {}, body, None)])
    assert expected in violation


class ComponentCrawler:
    """Uses each component of the last response, and recursively those of the responses to it."""

    def __init__(self, table):
        self.table = table
        self.modal_titles = set()
        self.visited_components = set()

    async def run_command(self, command, **options):
        await self.table.run_command("gm", command, **options)
        assert not self.table.was_refused, self.table.response_text
        await self.crawl_response(command, ("sam", "gm"))

    async def crawl_response(self, command, member_names):
        result = self.table.last_result
        if result.modal:
            self.modal_titles.add(result.modal["title"])
            await self.submit_largest_selection(member_names[0])
        for message in self.table.get_responses():
            components = [node for node in iterate_objects(message.components) if "custom_id" in node]
            for component in components:
                for member_name in member_names:
                    await self.use_component(command, member_name, message, component)

    async def use_component(self, command, member_name, message, component):
        table, custom_id = self.table, component["custom_id"]
        member = table.members[member_name]
        label = (component.get("label") or component.get("placeholder") or "").partition(":")[0]
        key = (command, member_name, label)
        is_present = any(
            node.get("custom_id") == custom_id and not node.get("disabled")
            for node in iterate_objects(message.components)
        )
        if key in self.visited_components or label in EXCLUDED_LABELS or not is_present:
            return
        if not message.visible_to(member.id) or message not in table.get_visible_messages(member_name):
            return
        self.visited_components.add(key)
        handle = ResponseMessage(table.env, message)
        if "options" in component:
            table.last_result = await member.select(handle, [component["options"][-1]["value"]], custom_id=custom_id)
        else:
            table.last_result = await member.click(handle, custom_id=custom_id)
        await self.crawl_response(command, (member_name,))

    async def submit_largest_selection(self, member_name):
        """Submit the open modal with the most options that each select allows, and "1" in each empty text input."""
        values = {}
        for field in self.table.get_modal_fields().values():
            if "options" in field:
                options = field["options"][: field.get("max_values", 1)]
                values[field["custom_id"]] = [option["value"] for option in options]
            elif field["type"] == 4:
                values[field["custom_id"]] = field.get("value") or "1"
        self.table.last_result = await self.table.members[member_name].submit_modal(self.table.last_result, values)


async def add_combatants(table, rules, combatant_count):
    """Add `combatant_count` characters with distinct HP and names of the maximum length. Return their names."""
    names = [f"{NAME_PREFIX[:-1]} {index:03}x" for index in range(combatant_count)]
    await table.run_command("gm", "campaign start", rules=rules)
    for index, name in enumerate(names):
        options = {"player": table.members["sam"]} if index < PLAYER_CHARACTER_COUNT else {}
        await table.run_command("gm", "character add", name=name, hp=str(20 + index), **options)
    assert len(table.campaign.game.characters) == combatant_count
    return names


@pytest.mark.parametrize(
    ("rules", "combatant_count"), [("5e", 25), ("5e", 200), ("mixed", 25), ("mixed", 200), ("pf2e", 25)]
)
async def test_modals_and_menus_fit_in_large_fight(empty_table, rules, combatant_count):
    table, crawler = empty_table, ComponentCrawler(empty_table)
    names = await add_combatants(table, rules, combatant_count)
    await crawler.run_command("board")
    await crawler.run_command("fight start", name=NAME_PREFIX)
    await crawler.run_command("turn add", target="party, foes")
    await crawler.run_command("turn next")
    await crawler.run_command(
        "effect add", target="party, foes", name="Burning " * 5, damage="1d4 fire", duration="9 rounds"
    )
    await crawler.run_command("hit", target="party, foes", damage="2 slashing + 1 fire")
    await crawler.run_command("heal", target="party, foes", amount="3")
    await crawler.run_command("hit", target="party", damage="28")
    await crawler.run_command("round")
    for command in ("status", "history", "help"):
        await crawler.run_command(command)
    await crawler.run_command("status", target=names[0])

    roll = await table.members["ada"].send(table.channel, "**Result**: 1d6 (4)\n**Total**: 4")
    for member_name in ("gm", "sam"):
        for menu, target in (("Hit", table.members["sam"]), ("Heal", table.members["sam"]), ("Apply roll", roll)):
            table.last_result = await table.members[member_name].context_menu(table.channel, menu, target)
            await crawler.crawl_response(menu, (member_name,))
    await crawler.run_command("fight end")

    assert {"Hit", "Heal", "Adjust", "Apply"} <= {title.split()[0].rstrip(":") for title in crawler.modal_titles}
    assert find_limit_violations(table.env.http_requests) == []


@pytest.mark.parametrize("combatant_count", [25, 200])
async def test_autocomplete_choices_fit_in_large_fight(empty_table, combatant_count):
    table = empty_table
    names = await add_combatants(table, "5e", combatant_count)
    await table.run_command("gm", "fight start")
    await table.run_command("gm", "turn add", target="party, foes")
    assert len(await table.fetch_suggestions("gm", "hit", "target")) == 25
    for _, command in iterate_slash_commands(table.server.client):
        for parameter in command.parameters:
            if parameter.autocomplete:
                for prefix in ("", f"{names[0]}, Sir"):
                    await table.fetch_suggestions("gm", command.qualified_name, parameter.display_name, prefix)
    assert find_limit_violations(table.env.http_requests) == []
