"""Builds and checks the bundled bestiary. See docs/bestiary.md."""
