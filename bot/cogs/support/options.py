"""Shared option types, with their limits, autocomplete and sensitivity.

Each is `Annotated[python_type, discord_type_or_transformer, sensitivity]`. To raise the sensitivity in one command, add
metadata: `Annotated[BonusOption, OptionSensitivity.ALWAYS]`.
"""

from contextlib import suppress
from typing import Annotated, Any, Literal, Protocol, cast, override

import discord
from discord import app_commands

from bot.campaign.actions import custom_injuries, effects, injuries
from bot.campaign.actions.adjustment_parser import CHANGE_LABELS
from bot.campaign.actions.settings import MAX_SETTING_LENGTH
from bot.campaign.model import targets
from bot.campaign.model.game import MAX_GROUP_SIZE
from bot.campaign.model.viewer import OptionSensitivity, Viewer
from bot.campaign.queries.monster_list_autocomplete import suggest_monster_lists
from bot.campaign.queries.target_autocomplete import suggest_targets
from bot.campaign.queries.trait_autocomplete import suggest_traits
from bot.cogs.support.autocomplete import Suggestions, build_choices, build_labels, filter_labels, resolve_label
from bot.cogs.support.dispatcher import Dispatcher
from bot.errors import UserError
from bot.parsers.encodings import ENCODING_LABELS
from bot.rules import DEFAULT_RULESET_KEY, RULESETS
from bot.rules.core.character import MAX_HP
from bot.rules.core.variables import MAX_BONUS
from bot.rules.mechanics import effect_durations, save_parser
from bot.rules.mechanics.injury_table_settings import INJURY_TABLE
from bot.storage.engine import StorageError
from bot.views.rule_topics import get_topic_titles

TARGET_DESCRIPTION = "A character, a player’s @mention, party, foes, me, or a list like Goblin 1-3, Ogre"
MONSTERS_DESCRIPTION = "A list like 4 zombies, 1d4 wolves, wight as Captain. Or a saved encounter"
DICE_DESCRIPTION = "Your own dice results, like 13,2,5. The bot rolls the rest"
ENCODING_DESCRIPTION = "If the file is not Unicode: its encoding, like cp1250. Else it goes by your language"
BONUS_DESCRIPTION = "The bonus to the d20"
DC_DESCRIPTION = "GM only: a different DC"

# Maximum lengths of one option value, in characters.
MAX_TEXT_LENGTH = 500
MAX_LIST_LENGTH = 1_000
MAX_TARGET_LENGTH = 4_000
MAX_FACES_LENGTH = 5_000


class IntegerTransformer(app_commands.Transformer):
    """An integer from `minimum` to `maximum`. The range is revalidated because only Discord's client enforces it."""

    def __init__(self, label: str, minimum: int, maximum: int) -> None:
        self.label = label
        self.minimum = minimum
        self.maximum = maximum

    @property
    @override
    def type(self) -> discord.AppCommandOptionType:
        return discord.AppCommandOptionType.integer

    @property
    @override
    def min_value(self) -> int:
        return self.minimum

    @property
    @override
    def max_value(self) -> int:
        return self.maximum

    @override
    async def transform(self, interaction: discord.Interaction, value: int) -> int:
        if not self.minimum <= value <= self.maximum:
            raise UserError(f"{self.label} must be from {self.minimum:,} to {self.maximum:,}, not {value:,}.")
        return value


class _HasDispatcher(Protocol):
    dispatcher: Dispatcher


class TextTransformer(app_commands.Transformer):
    """Free text of at most `max_length` characters. Discord's client also enforces the limit."""

    def __init__(self, max_length: int = MAX_TEXT_LENGTH) -> None:
        self.max_length = max_length

    @property
    @override
    def max_value(self) -> int:
        return self.max_length

    @override
    async def transform(self, interaction: discord.Interaction, value: str) -> str:
        if len(value) > self.max_length:
            raise UserError(
                f"That option takes at most {self.max_length:,} characters, not {len(value):,}. Shorten it."
            )
        return value


class _AutocompleteTransformer(TextTransformer):
    """Text with suggestions computed from the caller's `Viewer`. A submitted label is converted to its value."""

    def get_suggestions(self, viewer: Viewer, option_values: app_commands.Namespace) -> Suggestions:
        raise NotImplementedError

    def get_default_suggestions(self) -> Suggestions:
        return ()

    async def _fetch_labels(self, interaction: discord.Interaction) -> dict[str, str]:
        with suppress(UserError, StorageError):
            viewer = await _fetch_viewer(interaction)
            return build_labels(
                self.get_suggestions(viewer, interaction.namespace) if viewer else self.get_default_suggestions()
            )
        return {}

    @override
    async def transform(self, interaction: discord.Interaction, value: str) -> str:
        return resolve_label(await super().transform(interaction, value), await self._fetch_labels(interaction))

    @override
    async def autocomplete(self, interaction: discord.Interaction, value: Any) -> list[app_commands.Choice[Any]]:
        return build_choices(filter_labels(value[: self.max_length], await self._fetch_labels(interaction)))


def get_dispatcher(interaction: discord.Interaction) -> Dispatcher:
    return cast(_HasDispatcher, interaction.client).dispatcher


async def _fetch_viewer(interaction: discord.Interaction) -> Viewer | None:
    return await get_dispatcher(interaction).fetch_optional_viewer(interaction)


class _TargetTransformer(TextTransformer):
    """A target list. Its suggestions complete the last item, so they depend on the query."""

    def __init__(self, *, include_retired: bool = False, all_scenes: bool = False) -> None:
        super().__init__(MAX_TARGET_LENGTH)
        self.include_retired = include_retired
        self.all_scenes = all_scenes

    def _get_completions(self, viewer: Viewer, query: str) -> dict[str, str]:
        return build_labels(suggest_targets(viewer, query, retired=self.include_retired, anywhere=self.all_scenes))

    def expand_truncated_label(self, viewer: Viewer | None, text: str) -> str:
        prefix, ellipsis, _ = text.rpartition("…")
        if not (viewer and ellipsis):
            return text
        return resolve_label(text, self._get_completions(viewer, prefix))

    @override
    async def transform(self, interaction: discord.Interaction, value: str) -> str:
        text = await super().transform(interaction, value)
        if "…" in text:
            return self.expand_truncated_label(await _fetch_viewer(interaction), text)
        return text

    @override
    async def autocomplete(self, interaction: discord.Interaction, value: Any) -> list[app_commands.Choice[Any]]:
        with suppress(UserError, StorageError):
            if viewer := await _fetch_viewer(interaction):
                return build_choices(self._get_completions(viewer, value))
        return []


class _TraitListTransformer(TextTransformer):
    """A list of traits. Its suggestions complete the last item, so they depend on the query."""

    @override
    async def autocomplete(self, interaction: discord.Interaction, value: Any) -> list[app_commands.Choice[Any]]:
        with suppress(UserError, StorageError):
            if viewer := await _fetch_viewer(interaction):
                return build_choices(build_labels(suggest_traits(viewer.rules, value[: self.max_length])))
        return []


class _MonsterListTransformer(TextTransformer):
    """A list of monsters. Its suggestions complete the last item, so they depend on the query."""

    @override
    async def autocomplete(self, interaction: discord.Interaction, value: Any) -> list[app_commands.Choice[Any]]:
        with suppress(UserError, StorageError):
            if viewer := await _fetch_viewer(interaction):
                labels = build_labels(suggest_monster_lists(viewer, value))
                # Discord may submit a label, and a truncated one would not parse.
                return build_choices({text: label for text, label in labels.items() if text == label})
        return []


class _EncounterNameTransformer(_AutocompleteTransformer):
    @override
    def get_suggestions(self, viewer: Viewer, option_values: app_commands.Namespace) -> Suggestions:
        return [encounter.name for encounter in viewer.game.encounters.values()] if viewer.is_gm else ()


class _DamageTypeTransformer(_AutocompleteTransformer):
    @override
    def get_suggestions(self, viewer: Viewer, option_values: app_commands.Namespace) -> Suggestions:
        return viewer.rules.damage_types


class _HitSaveTransformer(TextTransformer):
    """A save's name and DC. Its suggestions complete the query, so they depend on it."""

    @override
    async def autocomplete(self, interaction: discord.Interaction, value: Any) -> list[app_commands.Choice[Any]]:
        with suppress(UserError, StorageError):
            if viewer := await _fetch_viewer(interaction):
                return build_choices(build_labels(save_parser.suggest_saves(viewer.rules, value[: self.max_length])))
        return []


class _HitChangeTransformer(_AutocompleteTransformer):
    @override
    def get_suggestions(self, viewer: Viewer, option_values: app_commands.Namespace) -> Suggestions:
        return dict(CHANGE_LABELS)


class _EffectNameTransformer(_AutocompleteTransformer):
    @override
    def get_suggestions(self, viewer: Viewer, option_values: app_commands.Namespace) -> Suggestions:
        return effects.get_effect_name_choices(viewer)


class _TargetEffectTransformer(_AutocompleteTransformer):
    @override
    def get_suggestions(self, viewer: Viewer, option_values: app_commands.Namespace) -> Suggestions:
        return effects.get_target_effect_names(viewer, option_values.target or "")


class _DurationTransformer(_AutocompleteTransformer):
    @override
    def get_suggestions(self, viewer: Viewer, option_values: app_commands.Namespace) -> Suggestions:
        return effect_durations.SUGGESTED_DURATIONS


class _EncodingTransformer(_AutocompleteTransformer):
    @override
    def get_suggestions(self, viewer: Viewer, option_values: app_commands.Namespace) -> Suggestions:
        return ENCODING_LABELS


class _PaymentTransformer(_AutocompleteTransformer):
    @override
    def get_suggestions(self, viewer: Viewer, option_values: app_commands.Namespace) -> Suggestions:
        return viewer.rules.health.payment_methods


class _TargetInjuryTransformer(_AutocompleteTransformer):
    def __init__(self, *, include_scars: bool = False) -> None:
        super().__init__()
        self.include_scars = include_scars

    @override
    def get_suggestions(self, viewer: Viewer, option_values: app_commands.Namespace) -> Suggestions:
        character = targets.find_single_target(
            viewer, _TargetTransformer().expand_truncated_label(viewer, option_values.target or "")
        )
        labels = {
            key: viewer.rules.injuries.format_title(injury)
            for key, injury in injuries.index_injuries_by_label(viewer, character).items()
        }
        if self.include_scars and viewer.is_gm:
            labels |= {
                key: character.scars[index].description
                for key, index in injuries.index_scars_by_label(character).items()
            }
        return labels


class _InjuryNameTransformer(_AutocompleteTransformer):
    @override
    def get_suggestions(self, viewer: Viewer, option_values: app_commands.Namespace) -> Suggestions:
        return custom_injuries.get_known_injury_names(viewer)


class _TableNameTransformer(_AutocompleteTransformer):
    @override
    def get_suggestions(self, viewer: Viewer, option_values: app_commands.Namespace) -> Suggestions:
        return [table.name for table in viewer.game.tables.values()]


class _SettingNameTransformer(_AutocompleteTransformer):
    @override
    def get_suggestions(self, viewer: Viewer, option_values: app_commands.Namespace) -> Suggestions:
        return {key: f"{key}: {setting.description}" for key, setting in viewer.game.settings.items()}


class _SettingValueTransformer(_TableNameTransformer):
    @override
    def get_suggestions(self, viewer: Viewer, option_values: app_commands.Namespace) -> Suggestions:
        key = resolve_label(
            option_values.setting or "", build_labels(_SettingNameTransformer().get_suggestions(viewer, option_values))
        )
        setting = viewer.game.settings.get(key)
        if setting is INJURY_TABLE:
            return [*super().get_suggestions(viewer, option_values), "none"]
        return setting.choices if setting else ()


class _TopicTransformer(_AutocompleteTransformer):
    @override
    def get_suggestions(self, viewer: Viewer, option_values: app_commands.Namespace) -> Suggestions:
        return get_topic_titles(viewer.rules)

    @override
    def get_default_suggestions(self) -> Suggestions:
        return get_topic_titles(RULESETS[DEFAULT_RULESET_KEY])


def build_option_annotation(option_type: Any, sensitivity: OptionSensitivity) -> Any:
    """Return the annotation of a generated parameter.

    `option_type` is a plain type, or a transformer such as `IntegerTransformer`.
    """
    return Annotated[Any, option_type, sensitivity]


_HealingSourceChoices = Literal["spell", "potion", "mundane", "temporary"]
_AidChoices = Literal["prosthetic", "crutch", "cane", "none"]

PublicTextOption = Annotated[str, TextTransformer(), OptionSensitivity.NEVER]
PublicFlagOption = Annotated[bool, bool, OptionSensitivity.NEVER]
SecretTextOption = Annotated[str, TextTransformer(), OptionSensitivity.ALWAYS]
SecretFlagOption = Annotated[bool, bool, OptionSensitivity.ALWAYS]
NpcTextOption = Annotated[str, TextTransformer(), OptionSensitivity.IF_NPC]
NpcFlagOption = Annotated[bool, bool, OptionSensitivity.IF_NPC]
MemberOption = Annotated[discord.User, discord.User, OptionSensitivity.NEVER]
FileOption = Annotated[discord.Attachment, discord.Attachment, OptionSensitivity.ALWAYS]
EncodingOption = Annotated[str, _EncodingTransformer(), OptionSensitivity.ALWAYS]
DiceFacesOption = Annotated[str, TextTransformer(MAX_FACES_LENGTH), OptionSensitivity.ALWAYS]
DamageTypesOption = Annotated[str, TextTransformer(MAX_LIST_LENGTH), OptionSensitivity.IF_NPC]
TraitListOption = Annotated[str, _TraitListTransformer(), OptionSensitivity.IF_NPC]
RulesetNameOption = Annotated[str, str, OptionSensitivity.NEVER]  # restricted by the command's `choices`
HealingSourceOption = Annotated[_HealingSourceChoices, _HealingSourceChoices, OptionSensitivity.NEVER]

TargetOption = Annotated[str, _TargetTransformer(), OptionSensitivity.IF_HIDDEN]
AnySceneTargetOption = Annotated[str, _TargetTransformer(all_scenes=True), OptionSensitivity.IF_HIDDEN]
ActiveOrRetiredTargetOption = Annotated[str, _TargetTransformer(include_retired=True), OptionSensitivity.IF_HIDDEN]
DamageTypeOption = Annotated[str, _DamageTypeTransformer(), OptionSensitivity.NEVER]
HitSaveOption = Annotated[str, _HitSaveTransformer(), OptionSensitivity.NEVER]
HitChangeOption = Annotated[str, _HitChangeTransformer(), OptionSensitivity.IF_NPC]
EffectNameOption = Annotated[
    str, _EffectNameTransformer(), OptionSensitivity.NEVER
]  # the handler responds privately for a secret effect
# the handler responds privately for a secret effect
TargetEffectOption = Annotated[str, _TargetEffectTransformer(), OptionSensitivity.NEVER]
EffectDurationOption = Annotated[str, _DurationTransformer(), OptionSensitivity.IF_NPC]
PaymentOption = Annotated[str, _PaymentTransformer(), OptionSensitivity.NEVER]
TargetInjuryOption = Annotated[str, _TargetInjuryTransformer(), OptionSensitivity.IF_UNREVEALED]
TargetInjuryOrScarOption = Annotated[str, _TargetInjuryTransformer(include_scars=True), OptionSensitivity.ALWAYS]
InjuryNameOption = Annotated[str, _InjuryNameTransformer(), OptionSensitivity.ALWAYS]
MonsterListOption = Annotated[str, _MonsterListTransformer(MAX_LIST_LENGTH), OptionSensitivity.ALWAYS]
EncounterNameOption = Annotated[str, _EncounterNameTransformer(), OptionSensitivity.ALWAYS]
TableNameOption = Annotated[str, _TableNameTransformer(), OptionSensitivity.ALWAYS]
SettingNameOption = Annotated[str, _SettingNameTransformer(), OptionSensitivity.NEVER]
SettingValueOption = Annotated[str, _SettingValueTransformer(MAX_SETTING_LENGTH), OptionSensitivity.ALWAYS]
TopicNameOption = Annotated[str, _TopicTransformer(), OptionSensitivity.NEVER]

HpOption = Annotated[int, IntegerTransformer("HP", -MAX_HP, MAX_HP), OptionSensitivity.IF_NPC]
TempHpOption = Annotated[int, IntegerTransformer("Temporary HP", 0, MAX_HP), OptionSensitivity.IF_NPC]
BonusOption = Annotated[int, IntegerTransformer("A bonus", -MAX_BONUS, MAX_BONUS), OptionSensitivity.IF_NPC]
DcOption = Annotated[int, IntegerTransformer("A DC", 0, MAX_BONUS), OptionSensitivity.IF_NPC]
CountOption = Annotated[int, IntegerTransformer("count", 1, MAX_GROUP_SIZE), OptionSensitivity.IF_NPC]
