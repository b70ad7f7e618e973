"""Benchmarks of the real bot process against the fake Discord server. See docs/performance.md."""
