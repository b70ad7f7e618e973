"""Slash command and component handlers.

Each parses options, calls `bot.campaign` and sends a view; none holds game rules.
"""
