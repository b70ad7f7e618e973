"""Generates docs/commands.md from the command tree: python -m scripts.reference"""

import asyncio
from pathlib import Path
from typing import Any

from discord.app_commands import Command

from bot.campaign.model.viewer import Role
from bot.campaign.runtime.service import CampaignService
from bot.client import Bleedout
from bot.cogs.general import iterate_slash_commands
from bot.cogs.support.authorization import get_access_policy
from bot.rules import RULESETS
from bot.storage.database import Database
from bot.storage.engine import build_sqlite_url

OUTPUT_PATH = Path(__file__).parent.parent / "docs" / "commands.md"
HEADER = """# Commands

<!-- Generated from the command tree by `python -m scripts.reference`. -->

`[x]` is optional. **GM** means the campaign's GMs only, except that anyone with Create Public Threads may start or
import a campaign in a free channel. The [GM's guide](guide.md) explains targets, dice, buttons and who sees what.
Right-clicking a member offers **Hit**, **Heal** and **Status** under Apps, and a message offers **Apply roll**.
"""


def _format_command_row(command: Command[Any, ..., Any]) -> str:
    required_feature = get_access_policy(command).required_feature
    ruleset_labels = [
        f"`{key}`" for key, rules in RULESETS.items() if not required_feature or rules.has_feature(required_feature)
    ]
    ruleset_note = f" In {', '.join(ruleset_labels)}." if len(ruleset_labels) < len(RULESETS) else ""
    options = []
    for option in command.parameters:
        name = option.display_name if option.required else f"[{option.display_name}]"
        choices_text = f" ({', '.join(str(choice.value) for choice in option.choices)})" if option.choices else ""
        options.append(f"`{name}` {option.description}{choices_text}")
    role_label = "**GM.** " if get_access_policy(command).role is Role.GM else ""
    return (
        f"| `/{command.qualified_name}` | {role_label}{command.description}.{ruleset_note} | {'<br>'.join(options)} |"
    )


async def render_reference() -> str:
    client = Bleedout(CampaignService(Database(build_sqlite_url(Path("never-opened.db")))))
    await client.load_commands()
    sections: dict[str, list[str]] = {}
    for section, command in iterate_slash_commands(client):
        sections.setdefault(section, ["| Command | | Options |", "|-|-|-|"]).append(_format_command_row(command))
    return HEADER + "".join(f"\n## {name}\n\n" + "\n".join(rows) + "\n" for name, rows in sections.items())


if __name__ == "__main__":
    OUTPUT_PATH.write_text(asyncio.run(render_reference()), encoding="utf-8")
