"""Outbox messages, and the IDs of a campaign's Discord threads and messages."""

from enum import StrEnum

from msgspec import Struct, field

from bot.campaign.model.game import MAIN_TABLE
from bot.campaign.model.reports import Report
from bot.rules.core.persistent_struct import PersistentStruct


class Destination(StrEnum):
    TABLE = "table"
    FIGHT = "fight"  # the fight's public thread
    SCREEN = "screen"  # the GMs' private thread; a message without a report only synchronizes its members
    BOARD = "board"
    CORRECTION = "correction"  # replaces the posted report with the same ID
    REMINDER = "reminder"  # sent only if it is still the player's turn
    FIGHT_CARD = "fight card"  # edits the fight's card, if it is posted


class ThreadAction(StrEnum):
    """What to do with a fight's thread after sending a message."""

    NOTHING = "nothing"
    ARCHIVE = "archive"
    REUSE = "reuse"  # the fight was undone, so the next fight reuses the thread


class OutboxMessage(PersistentStruct, frozen=True):
    destination: Destination = field(name="to")
    action_id: int = field(default=0, name="action")
    sequence_number: int = field(default=0, name="number")
    channel_id: int = field(default=0, name="channel")
    scene_id: int = field(default=0, name="place")
    report: Report | None = None
    mention_ids: tuple[int, ...] = field(default=(), name="pings")
    fight_id: int = field(default=0, name="fight")
    fight_name: str = ""
    thread_action: ThreadAction = field(default=ThreadAction.NOTHING, name="then")
    is_unsealed: bool = field(default=False, name="unsealed")
    removed_gm_ids: tuple[int, ...] = field(
        default=(), name="dismissed"
    )  # removed from the screen even if a crash lost the record of adding them
    maybe_sent: bool = False  # a restart or an error occurred between the request and its response

    @property
    def estimated_message_count(self) -> int:
        """The approximate number of Discord messages that this produces."""
        if self.report is None:
            return 1
        return 1 + sum(1 + len(section.events) for section in self.report.sections) // 30


class DiscordState(Struct, omit_defaults=True):
    """The threads and messages that the bot has created. Undo does not affect this state."""

    screen_id: int = field(default=0, name="screen")
    screen_parent_id: int = field(default=0, name="screen_parent")
    screen_member_ids: list[int] = field(
        default=[], name="screen_members"
    )  # users that the bot added; the actual members may differ
    failed_gm_ids: list[int] = field(
        default=[], name="shut_out"
    )  # GMs who could not be added, and were already reported
    invitable_screen_id: int = field(
        default=0, name="invitable_screen"
    )  # fallback thread with invitable=true; equals `screen_id` once in use
    fight_thread_ids: dict[int, int] = field(default={}, name="threads")  # by fight ID
    thread_member_ids: dict[int, list[int]] = field(
        default={}, name="thread_members"
    )  # users that earlier releases added, by fight ID; only erased
    spare_thread: tuple[int, int] | None = None  # channel and thread IDs
    # Channel and message IDs by action ID, for reports that a reroll may correct.
    report_messages: dict[int, tuple[int, int]] = field(default={}, name="cards")
    # Likewise for a round's ticks, which may span several messages.
    round_messages: dict[int, tuple[int, tuple[int, ...]]] = field(default={}, name="round_posts")
    main_board: tuple[int, int] | None = field(default=None, name="board")  # channel and message IDs
    scene_boards: dict[int, tuple[int, int]] = {}  # by scene ID
    gm_warnings: list[str] = field(default=[], name="problems")  # sent to the next GM who runs a command
    fight_cards: dict[int, tuple[int, int, int]] = {}  # fight, channel and message IDs, by scene ID

    @property
    def boards(self) -> dict[int, tuple[int, int]]:
        """The channel and message IDs of all boards, by scene ID."""
        return {MAIN_TABLE: self.main_board, **self.scene_boards} if self.main_board else dict(self.scene_boards)

    def set_board(self, scene_id: int, board: tuple[int, int] | None) -> None:
        if scene_id == MAIN_TABLE:
            self.main_board = board
        elif board:
            self.scene_boards[scene_id] = board
        else:
            self.scene_boards.pop(scene_id, None)

    def get_fight_card(self, scene_id: int, fight_id: int) -> tuple[int, int] | None:
        """Return the channel and message IDs of the card of `fight_id`, or None if none is recorded."""
        card = self.fight_cards.get(scene_id)
        return card[1:] if card and card[0] == fight_id else None

    def remove_member(self, user_id: int) -> None:
        for fight_id, member_ids in self.thread_member_ids.items():
            self.thread_member_ids[fight_id] = [member_id for member_id in member_ids if member_id != user_id]
