"""Parsers for Foundry VTT exports: dnd5e, pf1 and pf2e actors, and RollTables."""
