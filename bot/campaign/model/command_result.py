"""The value that a command handler returns."""

from collections.abc import Mapping
from enum import Enum, auto

from msgspec import Struct

from bot.campaign.model.operations import ActionRecord
from bot.campaign.model.report_options import ReportOptions
from bot.campaign.model.reports import Adjustment
from bot.rules.core.reactions import Reaction


class UndoMode(Enum):
    """How a command affects the undo history."""

    CHANGE = auto()
    UNDO = auto()
    REDO = auto()
    NONE = auto()
    BARRIER = auto()  # earlier commands can no longer be undone


class CommandResult(Struct, frozen=True):
    """How a command is reported and journaled. The default produces no public report."""

    report_options: ReportOptions = ReportOptions("Done")
    undo_mode: UndoMode = UndoMode.CHANGE
    next_stack_version: int | None = None  # for undo and redo: the journal version that becomes the stack's head
    copied_record: ActionRecord | None = None  # for undo and redo: the record of the original action
    offered_reactions: Mapping[int, tuple[Reaction, ...]] = frozendict()  # by character ID
    adjustment: Adjustment | None = None
    entered_amount: str = ""  # stored as `ActionRecord.entered_amount`
