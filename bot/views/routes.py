"""Routes: the typed `custom_id` of each button, select menu and modal.

A route holds only IDs, so it survives a restart and contains no secret. Posted messages keep their `custom_id`
indefinitely, so never change a route's prefix or field order.

To add a component, define a class here and a cog method decorated with `@handle_route`.
"""

import re
from dataclasses import dataclass, field, fields, replace
from typing import Any, ClassVar, Self, override

from bot.campaign.model.viewer import Role
from bot.errors import UserError

INVALID_ROUTE_MESSAGE = "You cannot use that button. /help shows what you can do."
ROUTES_BY_PREFIX: dict[str, type[Route]] = {}
_BACK_SUFFIX = "back"


@dataclass(frozen=True)
class Route:
    prefix: ClassVar[str]
    role: ClassVar[Role]

    @override
    def __init_subclass__(cls, prefix: str | None = None, role: Role | None = None) -> None:
        if prefix is None:  # an abstract base class
            return
        if role is None or prefix in ROUTES_BY_PREFIX:
            raise TypeError(f"{cls.__name__} needs a role and a unique prefix")
        cls.prefix = prefix
        cls.role = role
        ROUTES_BY_PREFIX[prefix] = cls

    @property
    def custom_id(self) -> str:
        field_names: tuple[str, ...] = self.__match_args__
        return ":".join([self.prefix, *[str(getattr(self, name)) for name in field_names]])

    @classmethod
    def parse_segments(cls, segments: list[str]) -> Self:
        field_types = [route_field.type for route_field in fields(cls) if not route_field.kw_only]
        if len(segments) != len(field_types):
            raise UserError(INVALID_ROUTE_MESSAGE)
        values: list[Any] = [
            _parse_integer(segment) if field_type is int else segment
            for field_type, segment in zip(field_types, segments, strict=True)
        ]
        return cls(*values)


@dataclass(frozen=True)
class PagedRoute(Route):
    """A route to one page of a document."""

    page: int = field(default=0, kw_only=True)
    is_back: bool = field(default=False, kw_only=True)  # True for a Previous button

    @property
    def is_page_navigation(self) -> bool:
        """Whether this is a paging button, rather than a button that opens the document from another message."""
        return self.page > 0 or self.is_back

    @property
    @override
    def custom_id(self) -> str:
        paged_id = f"{super().custom_id}:{self.page}"
        return f"{paged_id}:{_BACK_SUFFIX}" if self.is_back else paged_id

    @classmethod
    @override
    def parse_segments(cls, segments: list[str]) -> Self:
        is_back = segments[-1:] == [_BACK_SUFFIX]
        if is_back:
            segments = segments[:-1]
        if not segments:
            raise UserError(INVALID_ROUTE_MESSAGE)
        page = _parse_integer(segments[-1])
        if page < 0:
            raise UserError(INVALID_ROUTE_MESSAGE)
        return replace(super().parse_segments(segments[:-1]), page=page, is_back=is_back)


def parse_route(custom_id: str) -> Route:
    prefix, *segments = custom_id.split(":")
    if prefix not in ROUTES_BY_PREFIX:
        raise UserError(INVALID_ROUTE_MESSAGE)
    return ROUTES_BY_PREFIX[prefix].parse_segments(segments)


def _parse_integer(text: str) -> int:
    """Parse `text` as an integer that fits a signed 64-bit database column, or raise `UserError`."""
    if not re.fullmatch("-?[0-9]{1,19}", text) or abs(int(text)) >= 2**63 - 2:
        raise UserError(INVALID_ROUTE_MESSAGE)
    return int(text)


# Queries


@dataclass(frozen=True)
class ShowCard(PagedRoute, prefix="card", role=Role.MEMBER):
    """Show the public report of `action_id`."""

    action_id: int


@dataclass(frozen=True)
class ShowGmCopy(PagedRoute, prefix="copy", role=Role.GM):
    """Show the full GM report of `action_id`."""

    action_id: int


@dataclass(frozen=True)
class ShowSecrets(PagedRoute, prefix="view", role=Role.GM):
    """Show the secret sections of the report of `action_id`."""

    action_id: int


@dataclass(frozen=True)
class ShowParty(PagedRoute, prefix="party", role=Role.MEMBER):
    pass


@dataclass(frozen=True)
class ShowSheet(PagedRoute, prefix="sheet", role=Role.MEMBER):
    character_id: int


@dataclass(frozen=True)
class ShowPendingRolls(PagedRoute, prefix="pending", role=Role.GM):
    pass


@dataclass(frozen=True)
class ShowRules(PagedRoute, prefix="rules", role=Role.ANYONE):
    """Show the /rules page of `topic`. In a select menu, the selected value overrides `topic`."""

    topic: str


@dataclass(frozen=True)
class ShowHelp(PagedRoute, prefix="help", role=Role.ANYONE):
    pass


@dataclass(frozen=True)
class ShowTable(PagedRoute, prefix="table", role=Role.GM):
    table_number: int  # 1-based; 0 selects the list of tables


@dataclass(frozen=True)
class ListEncounters(PagedRoute, prefix="encounters", role=Role.GM):
    pass


@dataclass(frozen=True)
class ShowHistory(Route, prefix="history", role=Role.MEMBER):
    before_action_id: int  # 0 selects the newest entries


@dataclass(frozen=True)
class ShowRecord(Route, prefix="record", role=Role.MEMBER):
    character_id: int
    before_action_id: int  # 0 selects the newest entries


@dataclass(frozen=True)
class DownloadRecord(Route, prefix="recordfile", role=Role.GM):
    character_id: int
    before_action_id: int


@dataclass(frozen=True)
class OpenHistoryEntry(Route, prefix="open", role=Role.MEMBER):
    """Show the history entry selected in the menu of a history page."""


@dataclass(frozen=True)
class DownloadHistory(Route, prefix="download", role=Role.GM):
    before_action_id: int


# Gameplay


@dataclass(frozen=True)
class RollDeathSave(Route, prefix="save", role=Role.MEMBER):
    character_id: int  # 0 selects the user's own character
    attempt_count: int
    round_key: int


@dataclass(frozen=True)
class StabilizeCharacter(Route, prefix="aid", role=Role.MEMBER):
    character_id: int
    attempt_count: int
    round_key: int


@dataclass(frozen=True)
class AvoidDeath(Route, prefix="hero", role=Role.MEMBER):
    character_id: int


@dataclass(frozen=True)
class EndRound(Route, prefix="round", role=Role.GM):
    round_key: int
    fight_id: int


@dataclass(frozen=True)
class AdvanceTurn(Route, prefix="turn", role=Role.MEMBER):
    round_key: int
    turn_key: int


@dataclass(frozen=True)
class JoinFight(Route, prefix="join", role=Role.MEMBER):
    """Add the user's own characters to the turn order of `fight_id`."""

    fight_id: int


@dataclass(frozen=True)
class UndoAction(Route, prefix="undo", role=Role.GM):
    action_id: int


@dataclass(frozen=True)
class RedoAction(Route, prefix="redo", role=Role.GM):
    action_id: int


@dataclass(frozen=True)
class OpenHitForm(Route, prefix="strike", role=Role.MEMBER):
    """Open the Hit modal. End turn is ticked only if the keys are those of the current turn."""

    round_key: int
    turn_key: int


@dataclass(frozen=True)
class SubmitHitForm(Route, prefix="struck", role=Role.MEMBER):
    """The fields identify the turn in which the modal was opened, which is the only one that it can end."""

    fight_id: int
    round_key: int
    turn_key: int


@dataclass(frozen=True)
class OpenHealForm(Route, prefix="cure", role=Role.MEMBER):
    pass


@dataclass(frozen=True)
class SubmitHealForm(Route, prefix="cured", role=Role.MEMBER):
    pass


@dataclass(frozen=True)
class ReopenForm(Route, prefix="retry", role=Role.MEMBER):
    """Reopen the refused modal that is stored as the pending operation `operation_id`."""

    operation_id: int


@dataclass(frozen=True)
class ChooseCharacter(PagedRoute, prefix="whom", role=Role.MEMBER):
    """Ask which character of the report of `action_id` the button `group` is for."""

    action_id: int
    group: str
    round_key: int


@dataclass(frozen=True)
class SelectCharacter(Route, prefix="who", role=Role.MEMBER):
    """Run the route whose `custom_id` is the selected value."""

    menu_index: int  # makes the `custom_id` of each menu on a page unique


@dataclass(frozen=True)
class SpendCharacterHitDie(Route, prefix="spendfor", role=Role.MEMBER):
    character_id: int


@dataclass(frozen=True)
class SubmitHit(Route, prefix="hit", role=Role.MEMBER):
    character_id: int


@dataclass(frozen=True)
class SubmitHealing(Route, prefix="heal", role=Role.MEMBER):
    character_id: int


@dataclass(frozen=True)
class SelectHealingSource(Route, prefix="source", role=Role.MEMBER):
    """Supply `source` for a /heal that omitted it."""

    operation_id: int
    source: str


@dataclass(frozen=True)
class SelectMessageResult(Route, prefix="result", role=Role.MEMBER):
    """Select one of several roll results in a message. Each option value contains its amount."""


@dataclass(frozen=True)
class SubmitAppliedRoll(Route, prefix="apply", role=Role.MEMBER):
    pass


@dataclass(frozen=True)
class OpenAdjustment(Route, prefix="adjust", role=Role.MEMBER):
    """Open the Adjust modal for the hit of `action_id`."""

    action_id: int


@dataclass(frozen=True)
class SubmitAdjustment(Route, prefix="adjusted", role=Role.MEMBER):
    action_id: int


@dataclass(frozen=True)
class UseReaction(Route, prefix="react", role=Role.MEMBER):
    """Adjust the hit of `action_id` with the trait reaction `reaction` of `character_id`."""

    action_id: int
    character_id: int
    reaction: str


@dataclass(frozen=True)
class NameTag(Route, prefix="name", role=Role.MEMBER):
    """A disabled button that labels a row with its character."""

    character_id: int
    roll_id: int


# Private rolls


@dataclass(frozen=True)
class RevealRoll(Route, prefix="reveal", role=Role.GM):
    character_id: int
    roll_id: int


@dataclass(frozen=True)
class RerollResult(Route, prefix="reroll", role=Role.GM):
    character_id: int
    roll_id: int


@dataclass(frozen=True)
class ListRollResults(PagedRoute, prefix="choose", role=Role.GM):
    character_id: int
    roll_id: int


@dataclass(frozen=True)
class SelectRollResult(Route, prefix="chosen", role=Role.GM):
    character_id: int
    roll_id: int
    first_option_index: int  # makes the `custom_id` of each menu on a page unique


@dataclass(frozen=True)
class ConfirmRoll(Route, prefix="confirm", role=Role.GM):
    character_id: int
    roll_id: int


@dataclass(frozen=True)
class AnswerRuling(Route, prefix="answer", role=Role.GM):
    character_id: int
    roll_id: int
    subject: str


# Campaign administration


@dataclass(frozen=True)
class ShowImportPreview(PagedRoute, prefix="preview", role=Role.MEMBER):
    operation_id: int


@dataclass(frozen=True)
class ConfirmImport(Route, prefix="import", role=Role.MEMBER):
    operation_id: int


@dataclass(frozen=True)
class ConfirmCampaignDeletion(Route, prefix="delete", role=Role.GM):
    campaign_id: int
    version: int


@dataclass(frozen=True)
class ConfirmTableRemoval(Route, prefix="untable", role=Role.GM):
    table_id: int


@dataclass(frozen=True)
class ListImportedTables(PagedRoute, prefix="offer", role=Role.GM):
    """List the tables of an uploaded file that contains several."""

    operation_id: int


@dataclass(frozen=True)
class SelectImportedTable(Route, prefix="pick", role=Role.GM):
    operation_id: int
    first_option_index: int  # makes the `custom_id` of each menu on a page unique


@dataclass(frozen=True)
class ImportTables(Route, prefix="tables", role=Role.GM):
    operation_id: int


@dataclass(frozen=True)
class ConfirmMemberErasure(Route, prefix="forget", role=Role.ANYONE):
    user_id: int


@dataclass(frozen=True)
class ListAssignableNpcs(PagedRoute, prefix="handout", role=Role.GM):
    """List the NPCs that can be assigned to players."""


@dataclass(frozen=True)
class AssignCharacter(Route, prefix="give", role=Role.GM):
    character_id: int


# Effects and rests


@dataclass(frozen=True)
class RevealEffect(Route, prefix="unveil", role=Role.GM):
    character_id: int
    effect_id: int


@dataclass(frozen=True)
class RollConcentrationSave(Route, prefix="focus", role=Role.MEMBER):
    character_id: int
    action_id: int
    check_number: int


@dataclass(frozen=True)
class SpendHitDie(Route, prefix="spend", role=Role.MEMBER):
    """Spend one hit die of the user's own character."""


@dataclass(frozen=True)
class TendCharacter(Route, prefix="tend", role=Role.MEMBER):
    character_id: int


# Scenes


@dataclass(frozen=True)
class JoinScene(Route, prefix="enter", role=Role.MEMBER):
    scene_id: int


@dataclass(frozen=True)
class SelectJoiningCharacter(Route, prefix="bring", role=Role.MEMBER):
    """Select which of the user's characters joins `scene_id`."""

    scene_id: int


@dataclass(frozen=True)
class ListScenes(PagedRoute, prefix="scenes", role=Role.MEMBER):
    pass


@dataclass(frozen=True)
class ConfirmTimeAdvance(Route, prefix="skip", role=Role.GM):
    """Confirm a pending time advance, such as a /time or /rest that would end another GM's fight."""

    operation_id: int
