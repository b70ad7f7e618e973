"""Schedules each shard's IDENTIFY. Processes share only the wall clock, so each shard has a recurring time slot."""

from math import ceil

# Discord allows `concurrency` logins per 5 seconds; the rest covers connection time and clock skew
SLOT_SECONDS = 6


def compute_identify_delay(shard_id: int, shard_count: int, concurrency: int, now: float) -> float:
    """Return the seconds from `now` until the next slot of `shard_id`.

    Shards that share a slot are in different rate limit buckets, which Discord assigns by `shard_id % concurrency`.
    """
    slot_count = ceil(shard_count / concurrency)
    if slot_count == 1:
        return 0
    return (shard_id // concurrency * SLOT_SECONDS - now) % (slot_count * SLOT_SECONDS)
