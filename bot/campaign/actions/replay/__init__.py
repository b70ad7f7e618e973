"""Replays the recorded operations of a few characters with a past hit changed."""
