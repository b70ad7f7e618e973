"""Helpers that inspect the registered commands."""

from bot.cogs.general import iterate_slash_commands


def get_all_parameters(table):
    return [
        (command, parameter)
        for _, command in iterate_slash_commands(table.server.client)
        for parameter in command.parameters
    ]
