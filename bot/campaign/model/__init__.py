"""Game state, per-member views of it, and the mutable state of a running command."""
