"""Previewed imports and commands that await confirmation. They are stored, so that they survive a restart."""

import msgspec
from msgspec import field

from bot.campaign.actions.character_input import CharacterInput
from bot.campaign.actions.time_advance import TimeAdvanceRequest
from bot.campaign.history.patches import encode_json
from bot.campaign.import_export.export_schema import PackedCampaignExport
from bot.campaign.import_export.previews import Fingerprints
from bot.campaign.model.command_context import CommandContext
from bot.campaign.model.viewer import Caller
from bot.campaign.runtime.campaign import Campaign
from bot.campaign.runtime.service import CommandHandler, PrefetchingHandler
from bot.errors import UserError
from bot.rules.core.monster import Monster
from bot.rules.core.roll_tables import ImportedTable
from bot.storage import writes
from bot.storage.database import Database

MAX_PENDING_OPERATIONS = 5  # per member; a new one evicts the oldest
_EXPIRED_MESSAGE = "That has been confirmed already, or has expired. Send it again if you need to."


class PendingHealing(msgspec.Struct):
    character_ids: list[int] = field(name="characters")
    amount: str


class PendingMonsters(msgspec.Struct):
    monsters: list[Monster]
    ruleset_key: str  # the ruleset against which `monsters` were validated
    fingerprints: dict[str, int]  # of the existing monsters that they replace, by casefolded name


class RefusedForm(msgspec.Struct):
    """A modal submission that Try again can reopen."""

    custom_id: str
    fields: dict[str, str]


class PendingOperation(msgspec.Struct, omit_defaults=True):
    title: str
    preview: list[str]
    roster: list[CharacterInput] = []
    campaign: PackedCampaignExport | None = None
    time_advance: TimeAdvanceRequest | None = field(default=None, name="skip")
    healing: PendingHealing | None = None
    is_own_character: bool = False  # a player's import; only a GM may view or confirm any other
    tables: list[ImportedTable] = []
    row_fingerprints: Fingerprints | None = None  # of the existing characters that `roster` updates
    campaign_fingerprint: int | None = None  # of the state that `campaign` replaces
    monster_import: PendingMonsters | None = None
    refused_form: RefusedForm | None = None


async def save_pending_operation(
    database: Database, campaign: Campaign | None, caller: Caller, operation: PendingOperation
) -> None:
    await database.commit(
        [
            writes.DeleteExcessPendingOperations(caller.member.id, retained_count=MAX_PENDING_OPERATIONS - 1),
            writes.InsertPendingOperation(
                caller.id, campaign.id if campaign else None, caller.member.id, encode_json(operation)
            ),
        ]
    )


async def load_pending_operation(
    database: Database,
    campaign: Campaign | None,
    caller: Caller,
    operation_id: int,
    expired_message: str = _EXPIRED_MESSAGE,
) -> PendingOperation:
    row = await database.fetch_pending_operation(operation_id)
    if row is None or (row.campaign_id, row.user_id) != (campaign and campaign.id, caller.member.id):
        raise UserError(expired_message)
    return msgspec.json.decode(row.payload, type=PendingOperation)


def create_single_use_handler(
    database: Database, operation_id: int, handler: CommandHandler, expired_message: str = _EXPIRED_MESSAGE
) -> PrefetchingHandler:
    """Wrap `handler` to recheck `operation_id` under the lock, because concurrent confirmations can both load it."""

    async def check_still_pending(campaign: Campaign) -> CommandHandler:
        if await database.fetch_pending_operation(operation_id) is None:
            raise UserError(expired_message)
        return handler

    return PrefetchingHandler(check_still_pending)


def consume_pending_operation(context: CommandContext, operation_id: int) -> None:
    context.unit_of_work.extra_changes.append(writes.DeletePendingOperation(operation_id))
