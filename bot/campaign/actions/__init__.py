"""Command handlers that modify the game state."""
