"""The `osr` ruleset."""
