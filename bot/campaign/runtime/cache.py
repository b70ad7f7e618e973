"""An LRU cache of campaigns, which loads them from the database on demand."""

import asyncio
import time
from collections import OrderedDict
from contextlib import suppress
from weakref import WeakValueDictionary

from bot.campaign.model.viewer import Caller, Member
from bot.campaign.runtime.campaign import Campaign
from bot.errors import UserError
from bot.storage import writes
from bot.storage.database import Database, StoredCampaign
from bot.storage.engine import StorageError
from bot.storage.writes import DatabaseWrite

MAX_CACHED_CAMPAIGNS, IDLE_TIMEOUT_SECONDS = 2_000, 1_800
MAX_CACHED_CHARS = 8_000_000  # total stored JSON length; decoded objects take several times as much memory
# Caps one campaign's counted share of MAX_CACHED_CHARS, so that a huge one does not cause repeated evictions.
_MAX_CAMPAIGN_SHARE = 0.6
_MAX_INLINE_DECODE_CHARS = 100_000
NO_CAMPAIGN_MESSAGE = "No campaign is played in this channel. Start one with /campaign start, or use /campaign link."


def build_member_change(campaign: Campaign, member: Member) -> DatabaseWrite:
    return writes.UpsertMember(campaign.id, member.id, member.username, member.nickname)


class CampaignCache:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._by_id: OrderedDict[int, Campaign] = OrderedDict()
        self._sizes: dict[int, int] = {}
        self._total_size = 0
        # A running command may still reference an evicted campaign, and there must never be two instances of one.
        self._referenced_campaigns: WeakValueDictionary[int, Campaign] = WeakValueDictionary()
        self._decode_lock = asyncio.Lock()
        self._by_channel: dict[int, Campaign] = {}
        self._load_tasks: dict[int, asyncio.Task[Campaign | None]] = {}

    def __len__(self) -> int:
        return len(self._by_id)

    def get_loaded_campaigns(self) -> list[Campaign]:
        return list(self._referenced_campaigns.values())

    async def require_campaign(self, caller: Caller) -> Campaign:
        if (campaign := await self.find_campaign(caller)) is None:
            raise UserError(NO_CAMPAIGN_MESSAGE)
        if campaign.members.get(caller.member.id, caller.member) != caller.member:
            campaign.members = campaign.members | {caller.member.id: caller.member}
            with suppress(StorageError):  # a failure to store a new nickname must not fail the command
                await self._database.commit([build_member_change(campaign, caller.member)])
        return campaign

    async def find_campaign(self, caller: Caller) -> Campaign | None:
        campaign = self._by_channel.get(caller.parent_channel.id) or self._by_channel.get(caller.channel_id)
        if campaign and not campaign.is_stale:
            self._mark_used(campaign)
            return campaign
        # Concurrent callers share one load, which also preserves the order of their commands.
        if (load_task := self._load_tasks.get(caller.channel_id)) is None:
            load_task = self._load_tasks[caller.channel_id] = asyncio.create_task(self._load_by_channel(caller))
            load_task.add_done_callback(lambda _: self._load_tasks.pop(caller.channel_id))
        return await asyncio.shield(load_task)

    async def _load_by_channel(self, caller: Caller) -> Campaign | None:
        campaign_ids = await self._database.fetch_campaign_ids_by_channel([caller.parent_channel.id, caller.channel_id])
        return await self.fetch_campaign(next(iter(campaign_ids.values()))) if campaign_ids else None

    async def fetch_campaign(self, campaign_id: int) -> Campaign | None:
        campaign = self._referenced_campaigns.get(campaign_id)
        if campaign is None:
            if (stored_campaign := await self._database.fetch_campaign(campaign_id)) is None:
                return None
            campaign = self._referenced_campaigns.setdefault(
                campaign_id, await self._decode_campaign(campaign_id, stored_campaign)
            )
            if await self._database.fetch_generation_and_version(campaign_id) != (
                campaign.generation,
                campaign.version,
            ):
                campaign.is_stale = True  # it was modified or deleted during the load
        if campaign.is_stale:
            async with campaign.lock:
                await self.reload_if_stale(campaign)
        if campaign.is_deleted:
            return None
        self.put_campaign(campaign)
        return campaign

    async def _decode_campaign(self, campaign_id: int, stored_campaign: StoredCampaign) -> Campaign:
        size = sum(map(len, stored_campaign.entities.values())) + sum(
            len(row.post) for row in stored_campaign.outbox_rows
        )
        if size <= _MAX_INLINE_DECODE_CHARS:
            return Campaign.from_stored(campaign_id, stored_campaign)
        async with self._decode_lock:  # concurrent decoding threads would compete with the event loop for the GIL
            return await asyncio.to_thread(Campaign.from_stored, campaign_id, stored_campaign)

    async def reload_if_stale(self, campaign: Campaign) -> None:
        """Reload `campaign` from the database if it is stale. The caller must hold `campaign.lock`."""
        if not campaign.is_stale:
            return
        if (stored_campaign := await self._database.fetch_campaign(campaign.id)) is None:
            campaign.is_deleted, campaign.outbox_messages = True, []
            self.remove_campaign(campaign)
            return
        is_restored = stored_campaign.generation != campaign.generation
        # For known versions, the in-memory outbox is authoritative; the database may still hold sent messages.
        if not is_restored:
            stored_campaign = stored_campaign._replace(
                outbox_rows=[row for row in stored_campaign.outbox_rows if row.version > campaign.version]
            )
        reloaded = await self._decode_campaign(campaign.id, stored_campaign)
        if not is_restored:
            reloaded.outbox_messages = campaign.outbox_messages + reloaded.outbox_messages
            if reloaded.version == campaign.version:
                reloaded.discord_state = campaign.discord_state
        self.remove_campaign(campaign)
        campaign.copy_state_from(reloaded)
        campaign.is_deleted = False
        self.put_campaign(campaign)

    def put_campaign(self, campaign: Campaign) -> None:
        """Insert `campaign` or update its size, evicting the least recently used. Call this after every change."""
        self._by_id[campaign.id] = self._referenced_campaigns[campaign.id] = campaign
        self._by_channel.update((channel.id, campaign) for channel in campaign.game.config.channels)
        self._mark_used(campaign)
        size = min(campaign.total_entity_size, int(MAX_CACHED_CHARS * _MAX_CAMPAIGN_SHARE))
        self._total_size += size - self._sizes.get(campaign.id, 0)
        self._sizes[campaign.id] = size
        while len(self._by_id) > MAX_CACHED_CAMPAIGNS or self._total_size > MAX_CACHED_CHARS:
            least_recent = next(
                cached_campaign
                for cached_campaign in self._by_id.values()
                if cached_campaign is campaign or self._can_evict(cached_campaign)
            )
            if least_recent is campaign:
                break
            self._evict_campaign(least_recent)

    def remove_campaign(self, campaign: Campaign) -> None:
        self._referenced_campaigns.pop(campaign.id, None)
        self._evict_campaign(campaign)

    def _evict_campaign(self, campaign: Campaign) -> None:
        self._by_id.pop(campaign.id, None)
        self._total_size -= self._sizes.pop(campaign.id, 0)
        for channel in campaign.game.config.channels:
            if self._by_channel.get(channel.id) is campaign:
                del self._by_channel[channel.id]

    def evict_idle_campaigns(self) -> None:
        for campaign in self.get_loaded_campaigns():
            if self._can_evict(campaign) and time.monotonic() - campaign.last_used_at >= IDLE_TIMEOUT_SECONDS:
                self._evict_campaign(campaign)

    def _mark_used(self, campaign: Campaign) -> None:
        campaign.last_used_at = time.monotonic()
        self._by_id.move_to_end(campaign.id)

    @staticmethod
    def _can_evict(campaign: Campaign) -> bool:
        return not (campaign.pending_command_count or campaign.outbox_messages)
