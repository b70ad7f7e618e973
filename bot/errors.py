"""The exception whose message is shown to users."""


class UserError(Exception):
    """A rejected request that changed nothing. The message is plain text that states the cause and the remedy."""
