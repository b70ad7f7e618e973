"""The `name` option of /monster show and /monster remove. Only GMs get suggestions."""

from contextlib import suppress
from typing import Annotated, Any, override

import discord
from discord.app_commands import Choice

from bot.campaign.model.monster_search import suggest_monster_names
from bot.campaign.model.viewer import OptionSensitivity
from bot.campaign.queries.target_autocomplete import MAX_SUGGESTIONS
from bot.cogs.support.autocomplete import build_choices, build_labels, resolve_label
from bot.cogs.support.options import TextTransformer, get_dispatcher
from bot.errors import UserError
from bot.storage.engine import StorageError


class _MonsterNameTransformer(TextTransformer):
    def __init__(self, *, include_bundled: bool) -> None:
        super().__init__()
        self.include_bundled = include_bundled

    async def _fetch_labels(self, interaction: discord.Interaction, query: str) -> dict[str, str]:
        with suppress(UserError, StorageError):
            viewer = await get_dispatcher(interaction).fetch_optional_viewer(interaction)
            if viewer and viewer.is_gm:
                names = suggest_monster_names(viewer.game, query)
                if not self.include_bundled:
                    names = [name for name in names if name.casefold() in viewer.game.monsters]
                return build_labels(names[:MAX_SUGGESTIONS])
        return {}

    @override
    async def transform(self, interaction: discord.Interaction, value: str) -> str:
        """Expand a truncated label to its monster's name."""
        text = await super().transform(interaction, value)
        prefix, ellipsis, _ = text.rpartition("…")
        return resolve_label(text, await self._fetch_labels(interaction, prefix)) if ellipsis else text

    @override
    async def autocomplete(self, interaction: discord.Interaction, value: Any) -> list[Choice[Any]]:
        return build_choices(await self._fetch_labels(interaction, value[: self.max_length]))


MonsterNameOption = Annotated[str, _MonsterNameTransformer(include_bundled=True), OptionSensitivity.ALWAYS]
OwnMonsterNameOption = Annotated[str, _MonsterNameTransformer(include_bundled=False), OptionSensitivity.ALWAYS]
