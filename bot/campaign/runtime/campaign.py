"""A campaign in memory: its stored state, and the lock that serializes its actions."""

import asyncio
import time
from collections.abc import Sequence

import msgspec

from bot.campaign.history.patches import decode_game
from bot.campaign.history.undo_stacks import StackHeads, decode_stacks, exclude_stack_entities
from bot.campaign.model.game import MAIN_TABLE, CampaignConfig, Channel, Game
from bot.campaign.model.viewer import Caller, Member, Viewer, build_viewer
from bot.campaign.reporting.outbox_messages import DiscordState, OutboxMessage
from bot.errors import UserError
from bot.rules import DEFAULT_RULESET_KEY, RULESETS
from bot.storage.database import StoredCampaign

MAX_UNSENT_MESSAGES = 1_000  # in messages
_MAX_GAME_SNAPSHOTS = 3
CORRUPT_CAMPAIGN_MESSAGE = (
    "This campaign’s stored data is damaged, so it cannot be played. The bot’s host can restore a backup, "
    "or a GM or server manager can use /campaign delete."
)


class Campaign:
    def __init__(self, campaign_id: int, guild_id: int, generation: int, game: Game) -> None:
        self.id = campaign_id
        self.guild_id = guild_id
        self.generation = generation
        self.game = game
        self.version = 0  # of its newest journal entry
        self.undo_stacks: dict[int, StackHeads] = {}  # by scene ID
        self.entity_sizes: dict[str, int] = {}  # stored JSON length, by entity key
        self.total_entity_size = 0  # the sum of `entity_sizes`, maintained so that no command iterates over them
        self.members: dict[int, Member] = {}
        self.discord_state = DiscordState()
        self.outbox_messages: list[OutboxMessage] = []  # unsent, in order
        # The game by action ID, for the newest actions with unsent messages.
        self.game_snapshots: dict[int, Game] = {}
        self.newest_card_action_ids: dict[int, int] = {}  # by scene ID; not stored, so empty after a reload

        self.lock = asyncio.Lock()
        self.thread_lock = asyncio.Lock()
        self.pending_command_count = 0
        self.last_used_at = time.monotonic()
        self.is_stale = False  # the database may hold a newer version
        self.is_deleted = False
        self.is_corrupt = False  # if True, `game` is a placeholder and the campaign can only be deleted

    @classmethod
    def from_stored(cls, campaign_id: int, stored_campaign: StoredCampaign) -> Campaign:
        try:
            campaign = cls(
                campaign_id,
                stored_campaign.guild_id,
                stored_campaign.generation,
                decode_game(exclude_stack_entities(stored_campaign.entities)),
            )
            campaign.undo_stacks = decode_stacks(stored_campaign.entities)
            campaign.discord_state = msgspec.json.decode(stored_campaign.discord_state, type=DiscordState)
            campaign.outbox_messages = [
                msgspec.json.decode(row.post, type=OutboxMessage) for row in stored_campaign.outbox_rows
            ]
            is_valid = stored_campaign.last_entry is not None and campaign.game.config.ruleset_key in RULESETS
        except msgspec.DecodeError, LookupError, TypeError, ValueError:
            is_valid = False
        if not is_valid:
            campaign = cls(
                campaign_id,
                stored_campaign.guild_id,
                stored_campaign.generation,
                _build_placeholder_game(stored_campaign),
            )
            campaign.is_corrupt = True
        campaign.version, undo_top, redo_top = stored_campaign.last_entry or (0, None, None)
        campaign.undo_stacks[MAIN_TABLE] = StackHeads(undo_top, redo_top)
        campaign.members = {
            row.user_id: Member(row.user_id, row.username, row.nickname) for row in stored_campaign.members
        }
        campaign.entity_sizes = {key: len(text) for key, text in stored_campaign.entities.items()}
        campaign.total_entity_size = sum(campaign.entity_sizes.values())
        return campaign

    def copy_state_from(self, reloaded: Campaign) -> None:
        """Replace the state with that of `reloaded` in place, because other tasks hold this object and its lock."""
        self.generation = reloaded.generation
        self.game = reloaded.game
        self.entity_sizes = reloaded.entity_sizes
        self.total_entity_size = reloaded.total_entity_size
        self.version = reloaded.version
        self.undo_stacks = reloaded.undo_stacks
        self.members = reloaded.members
        self.discord_state = reloaded.discord_state
        self.outbox_messages = reloaded.outbox_messages
        self.is_corrupt = reloaded.is_corrupt
        self.is_stale = False

    def set_entity_size(self, key: str, size: int) -> None:
        """Record the stored JSON length of the entity `key`. A `size` of 0 means that it was deleted."""
        self.total_entity_size += size - self.entity_sizes.pop(key, 0)
        if size:
            self.entity_sizes[key] = size

    def require_outbox_capacity(self, messages: Sequence[OutboxMessage]) -> None:
        if (
            messages
            and self.outbox_messages
            and sum(message.estimated_message_count for message in (*self.outbox_messages, *messages))
            > MAX_UNSENT_MESSAGES
        ):
            raise UserError(
                "This campaign’s earlier posts are still being sent, so that was not run. Try again shortly."
            )

    def enqueue_messages(self, messages: Sequence[OutboxMessage]) -> None:
        """Append the `messages` of the action just committed to the outbox, and snapshot `game` for them."""
        if messages:
            self.outbox_messages += messages
            recent_snapshots = list(self.game_snapshots.items())[1 - _MAX_GAME_SNAPSHOTS :]
            self.game_snapshots = dict([*recent_snapshots, (messages[0].action_id, self.game)])

    def get_message_viewer(self, message: OutboxMessage) -> Viewer:
        """Return the public view just after the action of `message`, so that its buttons do not depend on send time."""
        return build_viewer(
            self.game_snapshots.get(message.action_id, self.game), self.members, None, scene_id=message.scene_id
        )

    def get_viewer(self, user_id: int | None, scene_id: int = MAIN_TABLE) -> Viewer:
        return build_viewer(self.game, self.members, user_id, scene_id=scene_id)

    def get_caller_viewer(self, caller: Caller) -> Viewer:
        """Return the view of `caller` from the scene of their channel."""
        return self.get_viewer(
            caller.member.id, self.game.resolve_scene_id(caller.channel_id, caller.parent_channel.id)
        )


def _build_placeholder_game(stored_campaign: StoredCampaign) -> Game:
    """Return an empty game with the name and GMs of the corrupt `stored_campaign`, if those can be decoded."""
    try:
        config = msgspec.json.decode(stored_campaign.entities.get("setup", ""), type=CampaignConfig)
        name, gm_ids = config.name, config.gm_ids
    except msgspec.DecodeError:
        name, gm_ids = "Unreadable", ()
    return Game(
        CampaignConfig(
            name, DEFAULT_RULESET_KEY, gm_ids, tuple(Channel(channel_id) for channel_id in stored_campaign.channel_ids)
        )
    )
