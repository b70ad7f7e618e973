"""Options for building an action's reports. Every default is private."""

from enum import Enum, StrEnum, auto

from msgspec import Struct

NEUTRAL_TITLE = "From the GM"


class Visibility(Enum):
    """How much the public report contains."""

    ALWAYS = auto()  # always a report, even if it has only a title
    EVENTS = auto()  # a report if there is a public event
    CHANGES = auto()  # only visible changes, without their cause
    STATUS = auto()  # only a change of status or of a player character’s HP, an effect’s end, or a reveal
    NOTHING = auto()

    @property
    def includes_events(self) -> bool:
        return self in (Visibility.ALWAYS, Visibility.EVENTS)


class ReportKind(Enum):
    """The kind of report that an action produces."""

    PLAIN = auto()
    ROUND = auto()  # a round's end: brief in the channel, and in full in the fight's thread
    ROUND_UNDO_OR_REDO = auto()  # the undo or redo of a round's end, also posted in the fight's thread
    DIGEST = auto()  # a time advance, with repeated events merged
    BOARD = auto()  # the party board is posted too


class ExtraButton(StrEnum):
    """A button that only some reports have."""

    NOTHING = ""
    HIT_DIE = "hit die"
    JOIN_SCENE = "join scene"
    JOIN_FIGHT = "join fight"
    ADJUST = "adjust"


class UndoDirection(StrEnum):
    """Whether a report is of an undo or a redo. The values are stored in the journal and the outbox."""

    NONE = ""
    UNDO = "Undone"
    REDO = "Redone"


class ReportOptions(Struct, frozen=True):
    title: str
    visibility: Visibility = Visibility.NOTHING
    public_title: str = ""  # replaces `title` in the public report if `title` contains a secret
    has_view_button: bool = False  # on the public report; must not depend on whether a secret exists
    kind: ReportKind = ReportKind.PLAIN
    respond_privately: bool = False  # regardless of the options; the public report is then posted separately
    undo_direction: UndoDirection = UndoDirection.NONE
    member_id: int | None = None  # the member whom the report concerns
    member_role: str = ""  # that member's label, such as "GM" or "Player"
    extra_button: ExtraButton = ExtraButton.NOTHING
