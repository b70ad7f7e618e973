"""The counts in the summary of a character's record."""

from typing import NamedTuple


class Tally(NamedTuple):
    """A character's hits taken and times dropped, or a change to them. It is stored as an array."""

    hit_count: int = 0
    drop_count: int = 0
    public_hit_count: int = 0  # those that the public reports show
    public_drop_count: int = 0

    def add_counts(self, other: Tally, *, factor: int = 1) -> Tally:
        """Return this tally plus `factor` times `other`."""
        return Tally(*[count + factor * other_count for count, other_count in zip(self, other, strict=True)])


Tallies = dict[int, Tally]  # by character ID
