"""Character state, character updates and the interfaces that a ruleset implements."""
