"""Role and feature checks.

Every command and route declares an `AccessPolicy`, which `authorize_interaction` enforces before its handler runs.
"""

import inspect
from collections.abc import Awaitable, Callable, Mapping
from functools import lru_cache
from typing import Annotated, Any, NamedTuple, get_args, get_origin

from discord import Interaction, InteractionType
from discord.app_commands import Command, ContextMenu

from bot.campaign.model.viewer import OptionSensitivity, Role, Viewer
from bot.cogs.support.dispatcher import Dispatcher
from bot.cogs.support.payloads import get_supplied_option_names
from bot.errors import UserError
from bot.rules.core.value_types import Feature

AccessExemption = Callable[[Dispatcher, Interaction], Awaitable[bool]]
AnyCommand = Command[Any, ..., Any] | ContextMenu


class AccessPolicy(NamedTuple):
    role: Role
    required_feature: Feature | None = None  # if the ruleset lacks it, the command is rejected and omitted from /help
    handles_missing_feature: bool = False  # if True, the command itself raises the error for `required_feature`
    # context-dependent override: if it returns True, the other checks are skipped
    exemption: AccessExemption | None = None


def declare_access(
    role: Role,
    required_feature: Feature | None = None,
    *,
    handles_missing_feature: bool = False,
    exemption: AccessExemption | None = None,
) -> dict[str, Any]:
    """Return a command's `extras`, holding an `AccessPolicy` built from the arguments."""
    return {"access": AccessPolicy(role, required_feature, handles_missing_feature, exemption)}


def get_access_policy(command: AnyCommand) -> AccessPolicy:
    access = command.extras.get("access")
    if not isinstance(access, AccessPolicy):
        raise TypeError(f"{command.qualified_name} does not declare who may use it. Pass extras=declare_access(role).")
    return access


@lru_cache(maxsize=256)
def get_option_sensitivities(command: AnyCommand) -> Mapping[str, frozenset[OptionSensitivity]]:
    """Return the `OptionSensitivity` values of each option of `command`, by option name.

    Every annotation must declare at least one, and all of them apply.
    """
    if isinstance(command, ContextMenu):
        return {}
    parameters = inspect.signature(command.callback).parameters
    sensitivities_by_option = {}
    for name in (parameter.name for parameter in command.parameters):
        annotation = parameters[name].annotation
        # a union, such as `BonusOption | None`
        annotated_types = [annotation] if get_origin(annotation) is Annotated else get_args(annotation)
        sensitivities = frozenset(
            metadata
            for annotated_type in annotated_types
            for metadata in get_args(annotated_type)
            if isinstance(metadata, OptionSensitivity)
        )
        if not sensitivities:
            raise TypeError(
                f"Option {name} of {command.name} declares no OptionSensitivity. Use a type from options.py."
            )
        sensitivities_by_option[name] = sensitivities - {OptionSensitivity.NEVER}
    return sensitivities_by_option


def get_supplied_sensitivities(interaction: Interaction, command: AnyCommand) -> frozenset[OptionSensitivity]:
    """Return the sensitivities of the options of `command` that are supplied in `interaction`."""
    sensitivities_by_option = get_option_sensitivities(command)
    sensitivities = frozenset[OptionSensitivity]()
    for name in get_supplied_option_names(interaction):
        sensitivities = sensitivities.union(sensitivities_by_option.get(name, ()))
    return sensitivities


async def authorize_interaction(dispatcher: Dispatcher, interaction: Interaction, access: AccessPolicy) -> None:
    """Raise `UserError` if `access` denies the user. A write checks the role again, under the campaign lock."""
    if access.role is Role.ANYONE:
        return
    if access.exemption and await access.exemption(dispatcher, interaction):
        return
    campaign = await dispatcher.fetch_campaign(interaction)
    if campaign.is_corrupt and interaction.permissions.manage_guild:
        return  # its GM list may be lost, and `fetch_campaign` rejects everything except its deletion
    if access.role is Role.MEMBER and access.required_feature is None:
        return
    try:
        _require_access(campaign.get_viewer(interaction.user.id), access)
    except UserError:
        if interaction.type is InteractionType.autocomplete:
            raise
        await dispatcher.campaign_service.sync_campaign(campaign)  # another process may have made the user a GM
        _require_access(campaign.get_viewer(interaction.user.id), access)


def _require_access(viewer: Viewer, access: AccessPolicy) -> None:
    if access.role is Role.GM:
        viewer.require_gm()
    if (
        access.required_feature
        and not access.handles_missing_feature
        and not viewer.has_feature(access.required_feature)
    ):
        raise viewer.rules.build_unsupported_error(access.required_feature)
