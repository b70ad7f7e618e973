"""The `damage` option of /hit, with its autocomplete."""

import re
from contextlib import suppress
from typing import Annotated, Any, override

import discord
from discord.app_commands import Choice

from bot.campaign.model.name_normalization import build_search_key, normalize_text
from bot.campaign.model.viewer import OptionSensitivity
from bot.campaign.queries import damage_suggestions
from bot.campaign.queries.damage_suggestions import DamageSuggestion
from bot.campaign.queries.target_autocomplete import MAX_SUGGESTION_LENGTH, MAX_SUGGESTIONS
from bot.cogs.support.autocomplete import build_labels, resolve_label
from bot.cogs.support.callers import get_caller
from bot.cogs.support.options import TextTransformer, get_dispatcher
from bot.errors import UserError
from bot.storage.engine import StorageError

_AMOUNT_START_PATTERN = re.compile(r"\(*d?[0-9]", re.IGNORECASE)


class _DamageTransformer(TextTransformer):
    @override
    async def transform(self, interaction: discord.Interaction, value: str) -> str:
        """Expand a truncated label to the full label. The handler extracts its damage, and then responds privately."""
        text = await super().transform(interaction, value)
        if "…" not in text:
            return text
        return resolve_label(text, build_labels(label for label, _ in await _fetch_suggestions(interaction)))

    @override
    async def autocomplete(self, interaction: discord.Interaction, value: Any) -> list[Choice[Any]]:
        query = normalize_text(value[: self.max_length])
        suggestions = await _fetch_suggestions(interaction)
        query_words = build_search_key(query).split()
        matches = [
            suggestion
            for suggestion in suggestions
            if all(word in build_search_key(suggestion.label) for word in query_words)
        ]
        # Enter selects the first choice, which must not replace a typed `8` with `1d8+1`.
        if matches and _AMOUNT_START_PATTERN.match(query) and len(query) <= MAX_SUGGESTION_LENGTH:
            matches = list(dict.fromkeys([DamageSuggestion(query, query), *matches]))
        matches = matches[:MAX_SUGGESTIONS]
        labels = build_labels(label for label, _ in matches)
        if any(label != truncated_label for label, truncated_label in labels.items()):
            # `transform` numbers ambiguous truncated labels among all suggestions.
            labels |= build_labels(label for label, _ in suggestions)
        return [
            Choice(name=labels[label], value=damage if len(damage) <= MAX_SUGGESTION_LENGTH else labels[label])
            for label, damage in matches
        ]


async def _fetch_suggestions(interaction: discord.Interaction) -> list[DamageSuggestion]:
    dispatcher = get_dispatcher(interaction)
    with suppress(UserError, StorageError):
        viewer = await dispatcher.fetch_optional_viewer(interaction)
        if viewer is None:
            return []
        if viewer.is_gm:
            return damage_suggestions.list_attack_suggestions(viewer)
        campaign = await dispatcher.campaign_service.cache.require_campaign(get_caller(interaction))
        amounts = await damage_suggestions.fetch_recent_amounts(dispatcher.database, campaign.id, interaction.user.id)
        return [DamageSuggestion(amount, amount) for amount in amounts]
    return []


DamageOption = Annotated[str, _DamageTransformer(), OptionSensitivity.NEVER]
