"""Executes commands: serially within each campaign, and with no effect until they are committed."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass
from random import Random, SystemRandom
from typing import NamedTuple

from bot.campaign.finalization.finalizer import finalize_command
from bot.campaign.history.journal import decode_report
from bot.campaign.model.command_context import CommandContext, create_command_context
from bot.campaign.model.command_result import CommandResult
from bot.campaign.model.game import Game
from bot.campaign.model.reports import Report
from bot.campaign.model.viewer import Caller, Role
from bot.campaign.reporting.routing import DeliveryPlan, build_delivery_plan
from bot.campaign.runtime import workers
from bot.campaign.runtime.cache import NO_CAMPAIGN_MESSAGE, CampaignCache
from bot.campaign.runtime.campaign import CORRUPT_CAMPAIGN_MESSAGE, Campaign
from bot.campaign.runtime.commits import CommandCommit, build_commit
from bot.errors import UserError
from bot.rules.dice.roller import DiceRoller, parse_faces
from bot.storage import deletion, writes
from bot.storage.database import Database
from bot.storage.engine import CommitOutcomeUnknownError, StorageError, WriteConflictError
from bot.storage.writes import DatabaseWrite

CHANNEL_IN_USE_MESSAGE = (
    "A campaign is already played in this channel. Use another, or have its GM use /campaign delete."
)
MODIFIED_SINCE_MESSAGE = (
    "The campaign has been played since you asked, so it was not deleted. Use /campaign delete again."
)
WRITE_CONTENTION_MESSAGE = (
    "Another copy of me is busy with this campaign, so that was not run. Try again, and tell the bot’s host."
)
MAX_ATTEMPTS = 30  # on write conflicts with another process
_BACK_OFF_SECONDS = 0.01
# Seconds before each retry of a commit whose outcome is unknown.
COMMIT_RETRY_DELAYS = (0.0, 0.25, 0.5, 1.0, 2.0, 4.0)

CommandHandler = Callable[[CommandContext], CommandResult]


@dataclass(frozen=True)
class BlockingHandler:
    """A handler that always runs in a thread, regardless of the campaign's size."""

    handler: CommandHandler

    def __call__(self, context: CommandContext) -> CommandResult:
        return self.handler(context)


class PrefetchingHandler(NamedTuple):
    """A handler that must first read the database, while the campaign is locked."""

    build_handler: Callable[[Campaign], Awaitable[CommandHandler]]


class CampaignService:
    def __init__(self, database: Database, rng: Random | None = None) -> None:
        self.database = database
        self.cache = CampaignCache(database)
        self.rng = rng or SystemRandom()  # public rolls must not make secret ones predictable

    async def create_campaign(
        self, caller: Caller, game: Game, handler: CommandHandler
    ) -> tuple[Campaign, DeliveryPlan]:
        campaign = await self.cache.find_campaign(caller)
        if campaign and campaign.id != caller.id:  # an equal ID means that this interaction was delivered twice
            raise UserError(CHANNEL_IN_USE_MESSAGE)
        campaign = campaign or Campaign(caller.id, caller.guild_id, await self.database.fetch_generation(), game)
        return campaign, await self.execute_action(campaign, caller, handler)

    async def execute_action(
        self,
        campaign: Campaign,
        caller: Caller,
        handler: CommandHandler | PrefetchingHandler,
        dice_text: str | None = None,
    ) -> DeliveryPlan:
        faces = parse_faces(dice_text) if dice_text else []
        with workers.track_pending_command(campaign):
            async with campaign.lock:
                for attempt in range(MAX_ATTEMPTS):
                    try:
                        return await self._attempt_action(campaign, caller, handler, faces)
                    except (WriteConflictError, UserError) as error:
                        if not campaign.version:
                            if isinstance(error, UserError):
                                raise error from None
                            raise UserError(CHANNEL_IN_USE_MESSAGE) from None
                        if stored_plan := await self._fetch_stored_plan(campaign, caller):
                            return stored_plan
                        if campaign.is_deleted or not (campaign.is_stale or await self.is_outdated(campaign)):
                            raise
                    campaign.is_stale = True  # the next attempt reloads the other writer's changes
                    if attempt:  # jitter, so that the same process does not win every time
                        await asyncio.sleep(SystemRandom().uniform(0, attempt * _BACK_OFF_SECONDS))
        raise UserError(WRITE_CONTENTION_MESSAGE)

    async def sync_campaign(self, campaign: Campaign) -> None:
        """Reload `campaign` if another process has written to it."""
        async with campaign.lock:
            campaign.is_stale |= await self.is_outdated(campaign)
            await self.cache.reload_if_stale(campaign)

    async def is_outdated(self, campaign: Campaign) -> bool:
        return await self.database.fetch_generation_and_version(campaign.id) != (campaign.generation, campaign.version)

    async def _attempt_action(
        self, campaign: Campaign, caller: Caller, handler: CommandHandler | PrefetchingHandler, faces: list[int]
    ) -> DeliveryPlan:
        await self.cache.reload_if_stale(campaign)
        if campaign.is_deleted:
            raise UserError(NO_CAMPAIGN_MESSAGE)
        if campaign.is_corrupt:
            raise UserError(CORRUPT_CAMPAIGN_MESSAGE)
        if caller.role is Role.GM:  # the GM may have been removed while this command waited for the lock
            campaign.get_viewer(caller.member.id).require_gm()
        resolved_handler = await handler.build_handler(campaign) if isinstance(handler, PrefetchingHandler) else handler
        is_gm = caller.member.id in campaign.game.config.gm_ids
        if caller.channel_id in campaign.discord_state.fight_thread_ids.values():
            caller = caller._replace(in_fight_thread=True)
        dice = DiceRoller(self.rng, faces, by_gm=is_gm)
        context = create_command_context(campaign.game, campaign.members, caller, dice)

        def run_command() -> tuple[DeliveryPlan, CommandCommit]:
            result = resolved_handler(context)
            outcome = finalize_command(context, result)
            delivery_plan = build_delivery_plan(outcome)
            return delivery_plan, build_commit(campaign, outcome, delivery_plan)

        delivery_plan, commit = await workers.run_rules(
            campaign, run_command, is_blocking=isinstance(resolved_handler, BlockingHandler)
        )
        campaign.require_outbox_capacity(delivery_plan.messages)
        if commit.new_channel_ids and await self.database.fetch_campaign_ids_by_channel(commit.new_channel_ids):
            raise UserError(CHANNEL_IN_USE_MESSAGE)
        try:
            await self._commit_with_retry(campaign, caller, commit.changes)
        except StorageError:
            campaign.is_stale = campaign.version > 0
            raise
        self._apply_commit(campaign, context.viewer.game, commit)
        campaign.enqueue_messages(delivery_plan.messages)
        return delivery_plan

    async def _commit_with_retry(self, campaign: Campaign, caller: Caller, changes: list[DatabaseWrite]) -> None:
        """Commit `changes`, retrying if the outcome is unknown.

        Interaction IDs are unique in the journal, so a retry is idempotent.
        """
        try:
            await self.database.commit(changes)
        except CommitOutcomeUnknownError as unknown_outcome_error:
            for delay_seconds in COMMIT_RETRY_DELAYS:
                await asyncio.sleep(delay_seconds)
                try:
                    with suppress(WriteConflictError):
                        await self.database.commit(changes)
                        return
                    entry = await self.database.fetch_entry_by_interaction(campaign.id, caller.id)
                except StorageError:
                    continue
                if entry and entry.version == campaign.version + 1:
                    return
                raise WriteConflictError("another writer committed this journal version first") from None
            raise unknown_outcome_error from None

    def _apply_commit(self, campaign: Campaign, game: Game, commit: CommandCommit) -> None:
        have_channels_changed = not campaign.version or game.config.channels != campaign.game.config.channels
        if have_channels_changed:
            self.cache.remove_campaign(campaign)
        campaign.game, campaign.version = game, campaign.version + 1
        campaign.undo_stacks = commit.undo_stacks
        if commit.members:
            campaign.members = campaign.members | commit.members
        for write in commit.changes:
            if isinstance(write, writes.UpsertEntity):
                campaign.set_entity_size(write.key, len(write.value))
            elif isinstance(write, writes.DeleteEntity):
                campaign.set_entity_size(write.key, 0)
        self.cache.put_campaign(campaign)

    async def _fetch_stored_plan(self, campaign: Campaign, caller: Caller) -> DeliveryPlan | None:
        """Return the stored result of the interaction `caller.id`, or None if it has not been applied."""
        if (entry := await self.database.fetch_entry_by_interaction(campaign.id, caller.id)) is None:
            return None
        await self.cache.reload_if_stale(campaign)
        public_report = decode_report(entry.public) if entry.public else None
        gm_report = decode_report(entry.private or entry.public)
        if entry.response_token:
            return DeliveryPlan(public_report, gm_report, None, is_public_response=True)
        private_report = gm_report if campaign.get_viewer(caller.member.id).is_gm else public_report or Report("Done")
        return DeliveryPlan(public_report, gm_report, private_report, is_public_response=False)

    async def delete_campaign(self, campaign: Campaign, expected_version: int | None = None) -> None:
        """Delete `campaign`. Raise `UserError` if `expected_version` is given and is not the stored version."""
        async with campaign.lock:
            if expected_version is not None and await self.database.fetch_generation_and_version(campaign.id) != (
                campaign.generation,
                expected_version,
            ):
                raise UserError(MODIFIED_SINCE_MESSAGE)
            try:
                await deletion.mark_deleted(self.database, campaign.id)
            except CommitOutcomeUnknownError:
                campaign.is_stale = True
                raise
            campaign.is_deleted, campaign.outbox_messages = True, []
            self.cache.remove_campaign(campaign)
        # It is already marked as deleted, and a periodic task removes the remaining rows.
        with suppress(StorageError):
            await deletion.delete_campaign_rows(self.database, campaign.id)

    async def fetch_gm_campaigns(self, caller: Caller) -> list[Campaign]:
        """Return the campaigns in the caller's guild of which `caller` is a GM."""
        campaign_ids = await self.database.fetch_member_campaign_ids(caller.member.id, caller.guild_id)
        campaigns = [await self.cache.fetch_campaign(campaign_id) for campaign_id in campaign_ids]
        return [campaign for campaign in campaigns if campaign and caller.member.id in campaign.game.config.gm_ids]
