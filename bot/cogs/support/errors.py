"""User-facing pages for rejected and failed commands."""

from bot.campaign.actions.rulings import PendingRulingError
from bot.campaign.runtime.service import WRITE_CONTENTION_MESSAGE
from bot.delivery.reply import InteractionReply
from bot.errors import UserError
from bot.storage.engine import CommitOutcomeUnknownError, PartialOperationError, StorageError, WriteConflictError
from bot.views import cards, pagination, routes
from bot.views.pagination import Page


def get_root_cause(error: BaseException) -> BaseException:
    """Return `error.__cause__` if `error` is a `PartialOperationError` with a cause; otherwise return `error`."""
    return error.__cause__ if isinstance(error, PartialOperationError) and error.__cause__ else error


def build_error_page(reply: InteractionReply, error: BaseException) -> Page:
    if isinstance(error, PendingRulingError):
        return cards.build_gm_card(
            error.viewer, error.report, routes.ShowPendingRolls(), is_standalone=False
        ).build_page()
    if isinstance(error, UserError):
        return pagination.build_notice("", str(error), color=pagination.WARNING_COLOR)
    return pagination.build_notice("", *_format_failure_lines(reply, error), color=pagination.DANGER_COLOR)


def _format_failure_lines(reply: InteractionReply, error: BaseException) -> list[str]:
    """Return the message lines for `error`. They state that nothing was changed only if that is certain."""
    if isinstance(error, PartialOperationError):
        return [str(error)]
    if reply.is_committed:
        return ["Something went wrong on my side. It was saved, so do not repeat it: see /status."]
    if reply.has_responded:
        return ["Something went wrong on my side afterwards. The answer that I gave stands."]
    if isinstance(error, CommitOutcomeUnknownError):
        return [
            f"The database stopped answering ({error}), so I do not know whether that was saved.",
            "Check /history before you repeat it, and tell the bot’s host if it goes on.",
        ]
    if isinstance(error, WriteConflictError):
        return [WRITE_CONTENTION_MESSAGE]
    if isinstance(error, StorageError):
        return [
            f"The database is not taking requests ({error}), so nothing was changed.",
            "Try again, and tell the bot’s host if it goes on.",
        ]
    return ["Something went wrong on my side. Check /history before you repeat it."]
