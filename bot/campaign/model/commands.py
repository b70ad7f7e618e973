"""Commands as immutable data: a cog builds one from its options, and a handler applies it."""

from msgspec import Struct

from bot.rules.core.reactions import Reaction


class ApplyHit(Struct, frozen=True):
    target: str | tuple[int, ...]  # a target expression as entered, or the IDs of selected characters
    damage: str  # a damage expression, as entered
    damage_type: str | None = None
    half_damage_target: str | None = None  # the subset of `target` that takes half damage
    is_critical: bool = False
    skip_defences: bool = False  # another bot has already applied the targets' defences
    has_entered_dice: bool = False  # the caller supplied die faces
    save: str | None = None  # a save's name and DC, as entered


class AdjustHit(Struct, frozen=True):
    action_id: int = 0  # 0 selects the latest hit of `target`
    target: int | str | None = None  # a character's ID or name; None selects the only permitted target
    change: str | None = None  # as entered
    reaction: Reaction | None = None  # from a trait's button
    destination: int | str | None = None  # the ID or name of the character to whom the hit moves
