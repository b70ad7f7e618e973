"""Dice rolling, dice notation and range tables."""
