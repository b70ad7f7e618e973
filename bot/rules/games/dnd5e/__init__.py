"""The `5e` rules."""
