"""Builds the reports of a finished action, and decides where each is sent."""
