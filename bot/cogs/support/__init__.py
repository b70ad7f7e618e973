"""Infrastructure shared by all commands: caller identity, authorization, option types and dispatch."""
