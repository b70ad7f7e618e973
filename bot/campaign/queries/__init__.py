"""Read-only command handlers."""
