"""Bleedout: wounds, bleeding, dying and recovery for tabletop games on Discord."""
