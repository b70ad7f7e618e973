"""Handler of /forgetme: erases a member's ID and names from every campaign."""

from functools import partial

import msgspec
from msgspec.structs import replace

from bot.campaign.model.command_context import CommandContext
from bot.campaign.model.command_result import CommandResult, UndoMode
from bot.campaign.model.game import Fight
from bot.campaign.model.report_options import ReportOptions
from bot.campaign.model.viewer import Caller, Member, Role
from bot.campaign.runtime import outbox
from bot.campaign.runtime.campaign import Campaign
from bot.campaign.runtime.service import CampaignService, CommandHandler, PrefetchingHandler
from bot.errors import UserError
from bot.rules.core.durations import format_count
from bot.storage import writes
from bot.storage.database import Database
from bot.storage.engine import PartialOperationError
from bot.storage.writes import DatabaseWrite
from bot.text_formatting import quote_input


async def fetch_member_campaigns(campaign_service: CampaignService, user_id: int) -> list[Campaign]:
    """Return the campaigns of `user_id` in all guilds. Raise `UserError` if the user is the only GM of one.

    If there are none, no confirmation follows, so pending imports that refer to the user are deleted immediately.
    """
    member_campaigns = []
    for campaign_id in await campaign_service.database.fetch_member_campaign_ids(user_id):
        if campaign := await campaign_service.cache.fetch_campaign(campaign_id):
            await campaign_service.sync_campaign(campaign)  # it may belong to another shard's process
            _require_another_gm(campaign.game.config.name, campaign.game.config.gm_ids, user_id)
            member_campaigns.append(campaign)
    if not member_campaigns:
        await _delete_pending_operations(campaign_service.database, user_id)
    return member_campaigns


def _require_another_gm(name: str, gms: tuple[int, ...], user_id: int) -> None:
    if gms == (user_id,):
        raise UserError(
            f"You are the only GM of {quote_input(name)}. "
            "First hand it over with /campaign gm, or use /campaign delete."
        )


def format_erasure_preview(member_campaigns: list[Campaign], user_id: int) -> list[str]:
    lines = [
        "Confirm removes your ID and names from these campaigns, in every server, and from their history. "
        "Your characters stay, with a GM. It cannot be undone, and nothing before it can be undone either."
    ]
    for campaign in member_campaigns:
        viewer = campaign.get_viewer(user_id)
        character_count = sum(character.owner_id == user_id for character in viewer.game.characters.values())
        line = f"{viewer.game.config.name}: {format_count(character_count, 'character')}"
        lines.append(f"{line}, and you are a GM" if viewer.is_gm else line)
    return lines


async def erase_member(campaign_service: CampaignService, member: Member, interaction_id: int) -> list[Campaign]:
    member_campaigns = await fetch_member_campaigns(campaign_service, member.id)
    try:
        for index, campaign in enumerate(member_campaigns):
            # Journal entry IDs are unique, so each campaign's entry gets a negative ID, which Discord never uses.
            await _erase_from_campaign(campaign_service, campaign, member, -interaction_id - index)
        await _delete_pending_operations(campaign_service.database, member.id)
    except Exception as error:
        raise PartialOperationError(
            "I could not finish, so only part of it may be done. Use /forgetme again."
        ) from error
    return member_campaigns


async def _delete_pending_operations(database: Database, user_id: int) -> None:
    for operation_id in await database.fetch_member_pending_operation_ids(user_id):
        await database.commit([writes.DeletePendingOperation(operation_id)])
    await database.truncate_wal()


async def _erase_from_campaign(
    campaign_service: CampaignService, campaign: Campaign, member: Member, entry_id: int
) -> None:
    database = campaign_service.database
    user_id = member.id
    last_erased_version = 0
    async for batch in database.iterate_member_journal_batches(campaign.id, user_id):
        first_version, last_version = batch[0].version, batch[-1].version
        async with campaign.lock:
            erasures = await _fetch_report_erasures(database, campaign.id, user_id, first_version, last_version)
            erasures.append(writes.AnonymizeJournal(campaign.id, user_id, first_version, last_version))
            await database.commit(erasures)
        last_erased_version = last_version

    async def prefetch_erasures(current: Campaign) -> CommandHandler:
        first_version = last_erased_version + 1
        erasures = await _fetch_report_erasures(database, current.id, user_id, first_version, current.version)
        # The range includes the journal entry of this action.
        erasures.append(writes.AnonymizeJournal(current.id, user_id, first_version, current.version + 1))
        return partial(_erase_from_game, current.id, erasures)

    if campaign.is_corrupt:  # its game cannot be modified, but only the members table contains names
        await database.commit([writes.DeleteMember(campaign.id, user_id)])
    else:
        parent = campaign.game.config.channels[0]
        caller = Caller(entry_id, member, campaign.guild_id, parent.id, parent, role=Role.ANYONE)
        await campaign_service.execute_action(campaign, caller, PrefetchingHandler(prefetch_erasures))
        state = campaign.discord_state
        name = campaign.members.get(user_id, member).nickname
        state.remove_member(user_id)
        state.gm_warnings = [problem for problem in state.gm_warnings if f" {name} " not in problem]
        await outbox.save_discord_state(database, campaign)
    campaign.members = {
        member_id: other_member for member_id, other_member in campaign.members.items() if member_id != user_id
    }


def _erase_from_game(campaign_id: int, journal_erasures: list[DatabaseWrite], context: CommandContext) -> CommandResult:
    game = context.viewer.game
    user_id = context.caller.member.id
    _require_another_gm(game.config.name, game.config.gm_ids, user_id)
    gms = tuple(gm for gm in game.config.gm_ids if gm != user_id)
    characters = {
        character_id: replace(character, owner_id=gms[0]).close_rerolls()
        if character.owner_id == user_id
        else character
        for character_id, character in game.characters.items()
    }
    bonuses = {member_id: bonus for member_id, bonus in game.first_aid_bonuses.items() if member_id != user_id}
    context.unit_of_work.update_game(
        config=replace(game.config, gm_ids=gms), characters=characters, first_aid_bonuses=bonuses
    )
    scenes = {
        scene_id: replace(
            scene, gm_id=0 if scene.gm_id == user_id else scene.gm_id, fight=_erase_from_fight(scene.fight, user_id)
        )
        for scene_id, scene in game.scenes.items()
    }
    context.unit_of_work.update_game(fight=_erase_from_fight(game.fight, user_id), scenes=scenes)
    context.unit_of_work.extra_changes += [
        writes.DeleteMember(campaign_id, user_id),
        writes.DeleteAllPendingOperations(campaign_id, user_id),
        *journal_erasures,
    ]
    return CommandResult(ReportOptions("A member was forgotten"), UndoMode.BARRIER)


def _erase_from_fight(fight: Fight | None, user_id: int) -> Fight | None:
    if fight is None:
        return None
    return replace(
        fight,
        gm_id=0 if fight.gm_id == user_id else fight.gm_id,
        first_aid_user_ids=tuple(helper_id for helper_id in fight.first_aid_user_ids if helper_id != user_id),
    )


async def _fetch_report_erasures(
    database: Database, campaign_id: int, user_id: int, first_version: int, last_version: int
) -> list[DatabaseWrite]:
    """Return the writes that erase `user_id` from the reports of `first_version` to `last_version`.

    The caller must hold the campaign's lock until they are committed, or they could overwrite a corrected report.
    """
    rows = await database.fetch_reports_containing(campaign_id, first_version, last_version, str(user_id))
    return [
        writes.SetReports(
            row.interaction_id, erase_from_report(row.public, user_id), erase_from_report(row.private, user_id)
        )
        for row in rows
    ]


def erase_from_report(report_json: str | None, user_id: int) -> str | None:
    """Return `report_json` with `Report.member_id` set to null if it equals `user_id`."""
    if report_json is None:
        return None
    try:
        fields = msgspec.json.decode(report_json, type=dict[str, object])
    except msgspec.DecodeError:  # a corrupt report must not prevent erasure
        return report_json.replace(str(user_id), "null")
    if fields.get("member") != user_id:
        return report_json
    return msgspec.json.encode(fields | {"member": None}).decode()
