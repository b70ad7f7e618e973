"""Generation of command options from the stats that the rulesets declare."""

import inspect
from collections.abc import Callable, Mapping
from typing import Annotated, Any, Literal, cast

from discord.app_commands import describe

from bot.campaign.model.viewer import OptionSensitivity
from bot.cogs.support.options import IntegerTransformer
from bot.rules.core.variables import Stat, Value, Values
from bot.text_formatting import capitalize_first

Callback = Callable[..., Any]


def add_stat_options(
    stats: Mapping[str, Stat], sensitivity: OptionSensitivity, *, after: str
) -> Callable[[Callback], Callback]:
    """Return a decorator that replaces a callback's `**stats` with one option for each of `stats`.

    Numeric options are inserted after the option named `after`; the others are appended.
    """

    def decorate_callback(callback: Callback) -> Callback:
        *fixed_parameters, _ = inspect.signature(callback).parameters.values()
        insert_index = 1 + [parameter.name for parameter in fixed_parameters].index(after)
        numeric_parameters = [_build_parameter(stat, sensitivity) for stat in stats.values() if stat.is_number]
        other_parameters = [_build_parameter(stat, sensitivity) for stat in stats.values() if not stat.is_number]
        cast(Any, callback).__signature__ = inspect.Signature(
            [*fixed_parameters[:insert_index], *numeric_parameters, *fixed_parameters[insert_index:], *other_parameters]
        )
        return describe(**{key: stat.description for key, stat in stats.items()})(callback)

    return decorate_callback


def get_supplied_stats(options: Mapping[str, Value | None]) -> Values:
    return {key: value for key, value in options.items() if value is not None}


def _build_parameter(stat: Stat, sensitivity: OptionSensitivity) -> inspect.Parameter:
    option_types: tuple[Any, Any] = bool, bool
    if stat.is_number:
        option_types = int, IntegerTransformer(capitalize_first(stat.label), stat.minimum, stat.maximum)
    elif stat.choices:
        option_types = str, cast(Any, Literal)[stat.choices]
    annotation = cast(Any, Annotated)[*option_types, sensitivity] | None
    return inspect.Parameter(stat.key, inspect.Parameter.POSITIONAL_OR_KEYWORD, default=None, annotation=annotation)
