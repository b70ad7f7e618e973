"""Base class of all persisted structs."""

from msgspec import Struct


class PersistentStruct(Struct, frozen=True, omit_defaults=True, gc=False):
    """An immutable struct that is serialized without its default values.

    Changing a default requires a migration. Never mutate a dict field in place. Frozen structs form no reference
    cycles, so `gc=False` is safe, and it keeps large campaigns from lengthening garbage collection pauses.
    """
