"""One package for each ruleset. Its game.py assembles the components."""
