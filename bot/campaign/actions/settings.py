"""Handlers for a campaign's settings, GMs, channels and board."""

import re
from collections.abc import Iterator

from msgspec.structs import replace

from bot.campaign.model import turn_reminder
from bot.campaign.model.command_context import CommandContext
from bot.campaign.model.command_result import CommandResult, UndoMode
from bot.campaign.model.game import MAX_CHANNELS, MAX_GMS, TURN_REMINDER, Channel, ThreadSupport
from bot.campaign.model.name_normalization import normalize_name, normalize_text
from bot.campaign.model.report_options import ReportKind, ReportOptions, Visibility
from bot.campaign.model.viewer import Member, Viewer
from bot.errors import UserError
from bot.rules.core.settings import Setting
from bot.rules.core.value_types import Feature
from bot.rules.mechanics.bleeding import BLEEDING_STACKING, MAGIC_STOPS_BLEEDING
from bot.rules.mechanics.injury_bonus import INJURY_BONUS, normalize_bonus_setting
from bot.rules.mechanics.injury_table_settings import (
    FAILED_SAVE,
    INJURY_ON,
    INJURY_TABLE,
    is_injury_trigger,
    normalize_table_setting,
)
from bot.text_formatting import quote_input

MAX_SETTING_LENGTH = 1_000
_BOOLEAN_ALIASES = frozendict({"yes": "true", "on": "true", "no": "false", "off": "false"})


def start_campaign(context: CommandContext, missing_permissions: list[str]) -> CommandResult:
    config = context.viewer.game.config
    context.unit_of_work.notes.append(
        f"{config.name} plays the {config.ruleset_key} rules. {context.viewer.rules.summary}."
    )
    # the campaign appears empty to players
    if all(character.hidden for character in context.viewer.game.characters.values()):
        context.unit_of_work.notes.append(
            "Next: each player types /character add, or the GM uploads the party with /character import."
        )
    _add_channel_warnings(context, context.caller.parent_channel, missing_permissions)
    report_options = ReportOptions(
        "Campaign started", Visibility.ALWAYS, member_id=context.caller.member.id, member_role="GM"
    )
    return CommandResult(report_options, UndoMode.BARRIER)


def _add_channel_warnings(context: CommandContext, parent: Channel, missing_permissions: list[str]) -> None:
    if missing_permissions:
        context.unit_of_work.notes.append(
            f"I lack these permissions here, so please grant them: {', '.join(missing_permissions)}."
        )
    if parent.thread_support is ThreadSupport.NONE:
        context.unit_of_work.notes.append(
            "This channel cannot hold threads, so each round’s bleeding and saves are posted here."
        )
    if not any(channel.thread_support is ThreadSupport.ALL for channel in context.viewer.game.config.channels):
        context.unit_of_work.notes.append(
            "A GM screen needs a text channel: use /campaign link in one. Until then private rolls wait in /pending."
        )


def rename_campaign(context: CommandContext, name: str) -> CommandResult:
    old_name = context.viewer.game.config.name
    new_name = normalize_name(name, "A campaign’s name")
    context.unit_of_work.update_config(name=new_name)
    return CommandResult(ReportOptions(f"{old_name} is now called {new_name}", Visibility.ALWAYS))


def set_setting(context: CommandContext, key: str, value: str) -> CommandResult:
    available_settings = context.viewer.game.settings
    setting = available_settings.get(normalize_text(key).casefold().replace(" ", "_").replace("-", "_"))
    if setting is None:
        raise UserError(
            f"The {context.viewer.rules.key} rules have no setting {quote_input(key)}. "
            f"They have: {', '.join(available_settings)}."
        )
    value = _validate_setting_value(context.viewer, setting, normalize_text(value))
    context.unit_of_work.update_config(settings=context.viewer.game.config.settings | {setting.key: value})
    context.unit_of_work.gm_notes += [f"It is now {(value or 'none').removesuffix('.')}.", f"{setting.description}."]
    context.unit_of_work.gm_notes += _iterate_setting_warnings(context.viewer, setting)
    for character in context.viewer.game.characters.values():
        if character.secretly_stable and not context.viewer.rules.dying.should_hide_saves(context.viewer.rule_context):
            context.unit_of_work.get_character_update(character).update_fields(secretly_stable=False)
    _run_setting_hooks(context, setting)
    return CommandResult(ReportOptions(f"Setting changed: {setting.key}"))


def _run_setting_hooks(context: CommandContext, setting: Setting) -> None:
    """Apply the new value of `setting` to the injured characters of every scene, including retired ones."""
    components = [component for component in context.viewer.rules.components if setting in component.settings]
    for character in context.viewer.game.characters.values():
        for component in components if character.injuries else ():
            update = context.unit_of_work.get_character_update(character)
            with update.keep_rolls_open():
                component.after_setting_change(update)


def _iterate_setting_warnings(viewer: Viewer, setting: Setting) -> Iterator[str]:
    """Yield a warning if `setting` has no effect without an injury table."""
    rules = viewer.rules
    context = viewer.rule_context
    if setting in (BLEEDING_STACKING, MAGIC_STOPS_BLEEDING) and not rules.has_feature(Feature.BLEEDING):
        yield "Here it counts only for the rows of an injury table that bleed, not for persistent bleed."
    if setting not in (INJURY_ON, INJURY_TABLE, INJURY_BONUS) or rules.injuries.get_injury_names(
        replace(context, injury_tables={})
    ):
        return  # the setting needs no table, or the ruleset has a built-in one
    if not context.injury_tables:
        yield "No injury is rolled until there is a table: use /table import, then set injury_table to its name."
    elif "" not in context.injury_tables and is_injury_trigger(context.settings, FAILED_SAVE):
        yield "A failed save has no damage type, so it rolls nothing until injury_table has one for all other damage."


def _validate_setting_value(viewer: Viewer, setting: Setting, value: str) -> str:
    if setting is TURN_REMINDER:
        return turn_reminder.normalize_delay(value)
    if setting.key == INJURY_BONUS.key:
        return normalize_bonus_setting(value)
    if setting.allows_multiple:
        return _parse_multiple_choices(setting, value)
    if setting.choices:
        token = (
            _BOOLEAN_ALIASES.get(value.casefold(), value.casefold()) if "true" in setting.choices else value.casefold()
        )
        if token not in setting.choices:
            raise UserError(f"{setting.key} is {' or '.join(setting.choices)}, not {quote_input(value)}.")
        return token
    if value.casefold() in ("none", "-", "") and value.casefold() not in viewer.game.tables:
        return ""
    if len(value) > MAX_SETTING_LENGTH:
        raise UserError(f"A setting takes at most {MAX_SETTING_LENGTH:,} characters. Shorten it.")
    return (
        normalize_table_setting(value, viewer.game.tables, viewer.rules.immediate_damage_types)
        if setting is INJURY_TABLE
        else value
    )


def _parse_multiple_choices(setting: Setting, value: str) -> str:
    tokens = ["_".join(token.split()) for token in re.split(r"[,;/]|\band\b", value.casefold().replace("-", " "))]
    unknown_tokens = [token for token in tokens if token and token not in setting.choices] if any(tokens) else [value]
    if unknown_tokens:
        raise UserError(
            f"{setting.key} is a list of {', '.join(setting.choices)}. It has no {quote_input(unknown_tokens[0])}."
        )
    return ", ".join(choice for choice in setting.choices if choice in tokens)


def update_gms(context: CommandContext, member: Member, *, remove: bool, is_takeover: bool = False) -> CommandResult:
    """Add or `remove` `member` as a GM. `is_takeover` means that every GM has left and a server manager is acting."""
    gms = context.viewer.game.config.gm_ids
    undo_mode = UndoMode.CHANGE
    if is_takeover and not remove:
        gms = ()
        undo_mode = UndoMode.BARRIER
        context.unit_of_work.notes.append("No GM was left in the server, so a server manager has appointed one.")
    if remove and member.id not in gms:
        raise UserError("That member is not a GM of this campaign.")
    if remove and len(gms) == 1:
        raise UserError("The last GM cannot be removed. Appoint another first, or use /campaign delete.")
    if not remove and member.id in gms:
        raise UserError("That member is a GM of this campaign already.")
    if not remove and len(gms) >= MAX_GMS:
        raise UserError(f"A campaign has at most {MAX_GMS} GMs. Remove one first.")
    context.unit_of_work.update_config(
        gm_ids=tuple(gm for gm in gms if gm != member.id) if remove else (*gms, member.id)
    )
    title, role = ("A GM steps down", "No longer a GM") if remove else ("A new GM", "GM")
    context.unit_of_work.members_to_save.append(member)
    return CommandResult(ReportOptions(title, Visibility.ALWAYS, member_id=member.id, member_role=role), undo_mode)


def link_channel(context: CommandContext, missing_permissions: list[str]) -> CommandResult:
    config = context.viewer.game.config
    parent = context.caller.parent_channel
    if len(config.channels) >= MAX_CHANNELS:
        raise UserError(f"A campaign is played in at most {MAX_CHANNELS} channels. Unlink one first.")
    context.unit_of_work.update_config(channels=(*config.channels, parent))
    _add_channel_warnings(context, parent, missing_permissions)
    return CommandResult(ReportOptions(f"{config.name} is now played here too", Visibility.ALWAYS))


def unlink_channel(context: CommandContext, name: str | None = None) -> CommandResult:
    config = context.viewer.game.config
    if name and normalize_text(name).casefold() != config.name.casefold():
        raise UserError(
            f"This channel plays {quote_input(config.name)}, not {quote_input(name)}. Leave name out to unlink it."
        )
    if scene_names := [
        scene.name
        for scene in context.viewer.game.scenes.values()
        if scene.parent_id == context.caller.parent_channel.id
    ]:
        raise UserError(f"{scene_names[0]} is played here. Close it with /scene end first.")
    if sum(channel.id not in context.viewer.game.scenes for channel in config.channels) == 1:
        raise UserError("This is the campaign’s only channel. Link another first, or use /campaign delete.")
    context.unit_of_work.update_config(
        channels=tuple(parent for parent in config.channels if parent.id != context.caller.parent_channel.id)
    )
    return CommandResult(ReportOptions(f"{config.name} is no longer played here", Visibility.ALWAYS))


def post_board(context: CommandContext) -> CommandResult:
    context.unit_of_work.gm_notes.append(
        "The board updates itself. Pin it if you like; /board again moves it to the bottom."
    )
    return CommandResult(ReportOptions("Board", kind=ReportKind.BOARD), UndoMode.NONE)
