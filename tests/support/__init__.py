"""Drivers, factories and helpers that the test modules share."""
