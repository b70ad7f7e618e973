"""Parsers for rosters, roll tables and dice messages. They are pure and synchronous; bad input raises `UserError`."""
