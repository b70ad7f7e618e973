"""Registration of cog methods as route handlers."""

import inspect
from collections.abc import Awaitable, Callable, Coroutine, Iterable
from typing import Any, NamedTuple

from discord import Interaction

from bot.cogs.support.authorization import AccessExemption, AccessPolicy
from bot.cogs.support.dispatcher import BaseCog
from bot.views.routes import Route

type RouteMethod[SomeCog: BaseCog, SomeRoute: Route] = Callable[
    [SomeCog, Interaction, SomeRoute], Coroutine[Any, Any, None]
]


class RouteHandler(NamedTuple):
    access: AccessPolicy
    callback: Callable[[Interaction, Any], Awaitable[None]]


def handle_route[SomeCog: BaseCog, SomeRoute: Route](
    route_type: type[SomeRoute], *, exemption: AccessExemption | None = None
) -> Callable[[RouteMethod[SomeCog, SomeRoute]], RouteMethod[SomeCog, SomeRoute]]:
    """Return a decorator that marks a method as the handler of `route_type`.

    The method runs only if the user has `route_type.role` or `exemption` returns True.
    """

    def mark_handler(method: RouteMethod[SomeCog, SomeRoute]) -> RouteMethod[SomeCog, SomeRoute]:
        vars(method)["handles"] = (route_type, AccessPolicy(route_type.role, exemption=exemption))
        return method

    return mark_handler


def collect_route_handlers(cogs: Iterable[BaseCog]) -> dict[type[Route], RouteHandler]:
    handlers = {}
    for cog in cogs:
        for _, method in inspect.getmembers(cog, inspect.ismethod):
            if registration := getattr(method, "handles", None):
                route_type, access = registration
                handlers[route_type] = RouteHandler(access, method)
    return handlers
