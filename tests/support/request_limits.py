"""Validates the requests that the bot sent to SimCord against Discord's limits."""

from fake_discord.message_payloads import iterate_size_limits


def find_limit_violations(requests):
    """Return a description of each exceeded limit in `requests`, which are SimCord's `HttpLogEntry` objects.

    This includes the requests that SimCord rejected, whose errors the bot may have handled.
    """
    return [
        f"{request.method} {request.path}: {name} is {size}, and the limit is {limit}"
        for request in requests
        if isinstance(request.json, dict)
        for name, size, limit in iterate_size_limits(request.json.get("data") or request.json)
        if size > limit
    ]
