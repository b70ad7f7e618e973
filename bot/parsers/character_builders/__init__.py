"""Parsers for the exports of character builders: D&D Beyond and Pathbuilder 2e."""
