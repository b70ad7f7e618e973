"""Validates command options that only some rulesets support."""

from bot.campaign.model.viewer import Viewer
from bot.errors import UserError


def require_supported_options(viewer: Viewer, **options: object) -> None:
    """Raise `UserError` for any of `options` that is not None and that the ruleset does not support."""
    for name, value in options.items():
        if value is not None and name not in viewer.rules.options:
            raise UserError(f"{name} is not used in the {viewer.rules.key} rules. Leave it out.")
