"""Runs commands that can end a fight, with confirmation if needed.

Confirmation is required if passing time would end another GM's fight, or if an effect's expiry would kill.
"""

from enum import StrEnum

from msgspec import field
from msgspec.structs import replace

from bot.campaign.actions import downtime, fights, rests, scenes
from bot.campaign.actions.fatal_expiry import find_expiry_deaths
from bot.campaign.model.command_context import CommandContext
from bot.campaign.model.command_result import CommandResult
from bot.errors import UserError
from bot.rules.core.character import Character
from bot.rules.core.effect import ExpiryCondition
from bot.rules.core.persistent_struct import PersistentStruct
from bot.rules.core.value_types import RestKind

_EXPIRY_CONDITIONS_BY_REST = frozendict(
    {
        None: (ExpiryCondition.FIGHT_ENDS,),
        RestKind.SHORT: (ExpiryCondition.FIGHT_ENDS, ExpiryCondition.SHORT_REST),
        RestKind.LONG: (ExpiryCondition.FIGHT_ENDS, ExpiryCondition.SHORT_REST, ExpiryCondition.LONG_REST),
    }
)


class ClosingCommand(StrEnum):
    """Commands that can end a fight without advancing time."""

    FIGHT_END = "/fight end"
    SESSION_END = "/session end"
    SCENE_END = "/scene end"
    SCENE_ADD = "/scene add"
    SCENE_REMOVE = "/scene remove"


class TimeAdvanceRequest(PersistentStruct, frozen=True):
    duration_text: str = field(default="", name="span")  # the argument of /time
    dice: str | None = None
    rest: RestKind | None = None
    target: str | None = None
    fight_id: int = field(default=0, name="fight")  # the fight that Confirm may end
    closing_command: ClosingCommand | None = field(default=None, name="closing")
    victim_ids: tuple[int, ...] = field(
        default=(), name="deaths"
    )  # characters that Confirm may kill through an effect's expiry

    @property
    def command(self) -> str:
        return self.closing_command or (f"/rest {self.rest}" if self.rest else f"/time {self.duration_text}")


class ConfirmationRequiredError(UserError):
    def __init__(self, title: str, lines: list[str], request: TimeAdvanceRequest) -> None:
        super().__init__(" ".join(lines))
        self.title = title
        self.lines = lines
        self.request = request


def request_advance(context: CommandContext, request: TimeAdvanceRequest) -> CommandResult:
    fight = context.viewer.announced_fight
    result = _execute_request(context, request)  # run first, so that an invalid command fails before confirmation
    victims = _find_victims(context, request)
    title = "End another GM’s fight?"
    lines = []
    if fight and fight.gm_id not in (0, context.viewer.user_id) and not request.closing_command:
        lines += [f"That would end {fight.name}, which another GM announced. To play separately, use /scene start."]
    if victims:
        title = "This would kill someone"
        lines += [f"{_format_deaths(victims)} Heal them first to prevent it."]
    if lines:
        pending_request = replace(
            request, fight_id=fight.id if fight else 0, victim_ids=tuple(character.id for character in victims)
        )
        raise ConfirmationRequiredError(title, [*lines, f"Confirm runs {request.command}."], pending_request)
    return result


def confirm_advance(context: CommandContext, request: TimeAdvanceRequest) -> CommandResult:
    fight = context.viewer.announced_fight
    if (fight.id if fight else 0) != request.fight_id:
        cause = "That fight is no longer open here" if request.fight_id else "A fight has begun since"
        raise UserError(f"{cause}, so nothing has changed. Run the command again.")
    result = _execute_request(context, request)
    if victims := [
        character for character in _find_victims(context, request) if character.id not in request.victim_ids
    ]:
        raise UserError(f"{_format_deaths(victims)} The warning did not say so. Run the command again.")
    return result


def _format_deaths(victims: list[Character]) -> str:
    names = ", ".join(character.name for character in victims[:10]) + (" and others" if len(victims) > 10 else "")
    return f"{names} would die: only raised maximum HP keep them alive, and this ends that effect."


def _execute_request(context: CommandContext, request: TimeAdvanceRequest) -> CommandResult:
    match request.closing_command:
        case ClosingCommand.FIGHT_END:
            return fights.end_fight(context)
        case ClosingCommand.SESSION_END:
            return downtime.end_session(context)
        case ClosingCommand.SCENE_END:
            return scenes.end_scene(context)
        case ClosingCommand.SCENE_ADD:
            return scenes.add_to_scene(context, request.target or "")
        case ClosingCommand.SCENE_REMOVE:
            return scenes.remove_from_scene(context, request.target or "")
        case None:
            if request.rest:
                return rests.take_rest(context, request.rest, request.target)
            return downtime.pass_time(context, request.duration_text)


def _find_victims(context: CommandContext, request: TimeAdvanceRequest) -> list[Character]:
    """Return the player characters killed by an effect's expiry. Call after `request` has been executed."""
    return find_expiry_deaths(context, _EXPIRY_CONDITIONS_BY_REST[request.rest])
