"""Allocates names, IDs and capacity for new characters."""

from collections.abc import Iterator
from itertools import count

from bot.campaign.actions import fights
from bot.campaign.model.command_context import CommandContext
from bot.campaign.model.name_normalization import normalize_name, split_numbered_name
from bot.errors import UserError
from bot.rules.core.character import MAX_CHARACTERS, MAX_NAME_LENGTH, Character
from bot.text_formatting import quote_input


class CharacterAllocator:
    """Enforces unique names and allocates IDs across the changes of one command."""

    def __init__(self, context: CommandContext) -> None:
        self.context = context
        self.characters_by_name = {
            character.name.casefold(): character for character in context.viewer.game.characters.values()
        }
        self.id_sequence = count(max(context.caller.id, max(context.viewer.game.characters, default=0) + 1))
        all_characters = context.viewer.game.characters.values()
        self.evictable_mooks = (
            character
            for character in all_characters
            if fights.is_retired_dead_mook(character) and character.id not in context.unit_of_work.removed_ids
        )
        self.added_count = 0
        # Hidden NPCs are not counted for a player, because a capacity error would reveal them.
        self.free_slot_count = MAX_CHARACTERS - sum(
            not fights.is_retired_dead_mook(character)
            for character in all_characters
            if context.viewer.is_gm or not character.hidden
        )

    def reserve_slot(self) -> None:
        """Reserve capacity for one character. At `MAX_CHARACTERS`, evict the oldest retired dead mook."""
        if self.added_count >= self.free_slot_count:
            raise UserError(
                f"A campaign holds at most {MAX_CHARACTERS:,} characters. The GM can /character remove some."
            )
        self.added_count += 1
        total = len(self.context.viewer.game.characters) + self.added_count - len(self.context.unit_of_work.removed_ids)
        if total > MAX_CHARACTERS and (oldest := next(self.evictable_mooks, None)):
            self.context.unit_of_work.removed_ids.add(oldest.id)

    def find_by_name(self, name: str) -> Character | None:
        holder = self.characters_by_name.get(name.casefold())
        return None if holder is None or fights.is_retired_dead_mook(holder) else holder

    def claim_name(self, name: str, character: Character, *, is_hidden: bool) -> None:
        """Reserve `name` for `character`. `is_hidden` is whether `character` is hidden after this command."""
        context = self.context
        holder = self.characters_by_name.get(name.casefold())
        if holder and holder.id != character.id:
            if fights.is_retired_dead_mook(holder):
                context.unit_of_work.removed_ids.add(holder.id)
            elif holder.hidden and not is_hidden and split_numbered_name(name):
                pass  # `renumber_npcs` gives the holder another number
            elif holder.hidden and not context.viewer.is_gm:  # an error would reveal the hidden NPC
                self._rename_with_hidden_suffix(holder, "because a player chose the same name")
            else:
                holder_label = "retired character" if holder.retired else "character"
                raise UserError(
                    f"A {holder_label} here is already called {quote_input(holder.name)}. Choose another name."
                )
        self.characters_by_name[name.casefold()] = character

    def rename_character(self, character: Character, name: str, reason: str) -> None:
        """Give `character` the generated `name`, and add a secret event with `reason`."""
        if len(name) > MAX_NAME_LENGTH:
            self._rename_with_hidden_suffix(character, reason)
            return
        if (holder := self.characters_by_name.get(name.casefold())) and fights.is_retired_dead_mook(holder):
            self.context.unit_of_work.removed_ids.add(holder.id)
        if (holder := self.characters_by_name.get(character.name.casefold())) and holder.id == character.id:
            del self.characters_by_name[character.name.casefold()]
        self.characters_by_name[name.casefold()] = character
        update = self.context.unit_of_work.get_character_update(character)
        update.update_fields(name=name)
        update.add_event(f"Renamed from {character.name}, {reason}", secret=True)

    def _rename_with_hidden_suffix(self, holder: Character, reason: str) -> None:
        candidate_names = (
            f"{holder.name[: MAX_NAME_LENGTH - 15]} (hidden{f' {number}' if number > 1 else ''})" for number in count(1)
        )
        self.rename_character(
            holder, next(name for name in candidate_names if name.casefold() not in self.characters_by_name), reason
        )

    def get_next_number(self, stem: str, *, is_hidden: bool) -> int:
        """Return the number after the highest in use for `stem`. Hidden NPCs count only if `is_hidden`."""
        prefix = f"{stem.casefold()} "
        suffixes = [
            name.removeprefix(prefix)
            for name, holder in self.characters_by_name.items()
            if name.startswith(prefix) and self.find_by_name(name) and (is_hidden or not holder.hidden)
        ]
        return 1 + max((int(suffix) for suffix in suffixes if suffix.isdecimal()), default=0)

    def generate_numbered_names(
        self, stem: str, name_count: int, *, is_hidden: bool, minimum_number: int = 1
    ) -> Iterator[str]:
        """Return `name_count` names, numbered from `get_next_number` or `minimum_number`, whichever is higher."""
        first_number = max(minimum_number, self.get_next_number(stem, is_hidden=is_hidden))
        return (
            normalize_name(f"{stem} {number}", "A name with its number")
            for number in range(first_number, first_number + name_count)
        )
