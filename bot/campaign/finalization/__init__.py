"""The steps that run after every command handler and before its reports are built."""
