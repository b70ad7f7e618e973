"""Handler of /heal: parses the amount and healing source, and applies the healing."""

from collections.abc import Sequence

from bot.campaign.actions.amount_validation import HEALING_TAG, parse_non_damage_amount
from bot.campaign.model.command_context import CommandContext
from bot.campaign.model.command_result import CommandResult
from bot.campaign.model.operations import Healing
from bot.campaign.model.report_options import ReportOptions, Visibility
from bot.campaign.model.viewer import Viewer
from bot.errors import UserError
from bot.rules.core.character import Character
from bot.rules.core.value_types import HealingSource
from bot.rules.dice import amounts
from bot.rules.dice.amounts import MAGIC, WORD_ALIASES, Amount
from bot.rules.mechanics import healing
from bot.text_formatting import quote_input

_FULL = "full"
_SOURCES = frozenset(HealingSource)


class MissingHealingSourceError(UserError):
    """The healing is valid but has no source, and the ruleset has no default source."""

    def __init__(self, patients: list[Character], sources: list[HealingSource]) -> None:
        super().__init__("Say where the healing comes from, like 8 potion.")
        self.patients = patients
        self.sources = sources


def heal_targets(
    context: CommandContext, target: str | tuple[int, ...], text: str, source: HealingSource | None = None
) -> CommandResult:
    context.viewer.require_conscious_character()
    return _apply_healing(context, context.find_targets(target), text, source)


def heal_by_ids(context: CommandContext, character_ids: list[int], text: str, source: HealingSource) -> CommandResult:
    context.viewer.require_conscious_character()
    patients = [context.viewer.get_character(character_id) for character_id in character_ids]
    context.unit_of_work.named_characters += patients
    return _apply_healing(context, patients, text, source)


def _apply_healing(
    context: CommandContext, patients: list[Character], text: str, source_option: HealingSource | None
) -> CommandResult:
    amount, tags = _parse_healing(context.viewer, text)
    source = _resolve_source(tags, source_option)
    if source is None:
        if not context.viewer.rules.health.defaults_to_spell_healing:
            raise MissingHealingSourceError(
                patients,
                [candidate for candidate in HealingSource if amount or candidate is not HealingSource.TEMPORARY],
            )
        source = HealingSource.SPELL
    if MAGIC in tags and not source.is_magic:
        raise UserError(
            f"{quote_input(MAGIC)} counts only in damage, a spell or a potion. Leave it out, or put it after #."
        )
    if amount:
        return _heal_by_amount(context, patients, amount, source)
    context.unit_of_work.notes += filter(None, [text.partition("#")[2].strip()])
    return _heal_in_full(context, patients, source)


def _parse_healing(viewer: Viewer, text: str) -> tuple[Amount | None, Sequence[str]]:
    """Parse `text` into `(amount, tags)`. `amount` is None for `full`."""
    tags = [WORD_ALIASES.get(tag, tag) for tag in text.partition("#")[0].casefold().split()]
    if _FULL in tags and _SOURCES.issuperset(tag for tag in tags if tag not in (_FULL, HEALING_TAG, "hp")):
        return None, tags
    amount = parse_non_damage_amount(viewer, text, _SOURCES | {MAGIC, HEALING_TAG, _FULL})
    if _FULL in amount.tags:
        raise UserError("amount has both a number and full. Give just one of them.")
    return amount, amount.tags


def _resolve_source(tags: Sequence[str], source_option: HealingSource | None) -> HealingSource | None:
    tag_sources = [HealingSource(tag) for tag in dict.fromkeys(tags) if tag in _SOURCES]
    if source_option and (
        conflicting_sources := [candidate for candidate in tag_sources if candidate is not source_option]
    ):
        raise UserError(
            f"The amount says {conflicting_sources[0]}, and source says {source_option}. Give just one of them."
        )
    if len(tag_sources) > 1:
        raise UserError(f"The amount says both {tag_sources[0]} and {tag_sources[1]}. Give just one of them.")
    return tag_sources[0] if tag_sources else source_option


def _heal_by_amount(
    context: CommandContext, patients: list[Character], amount: Amount, source: HealingSource
) -> CommandResult:
    total, breakdown = amounts.roll_total(amount, context.unit_of_work.dice.roll_random)
    is_temporary = source is HealingSource.TEMPORARY
    heading = context.viewer.get_headings(patients).healed
    title = f"{total:,} temporary HP" if is_temporary else f"{heading} for {total:,} ({source})"
    if context.viewer.is_gm and all(character.is_npc for character in patients):
        public_title = "Temporary HP" if is_temporary else heading
        report_options = ReportOptions(title, Visibility.EVENTS, public_title=public_title, respond_privately=True)
        context.unit_of_work.gm_notes += filter(None, [breakdown, amount.comment])
    else:
        report_options = ReportOptions(title, Visibility.EVENTS)
        context.unit_of_work.notes += filter(None, [breakdown, amount.comment])
    context.unit_of_work.record_operation(Healing(tuple(character.id for character in patients), total, source))
    for character in patients:
        healing.apply_healing(context.unit_of_work.get_character_update(character, always_report=True), total, source)
    return CommandResult(report_options)


def _heal_in_full(context: CommandContext, patients: list[Character], source: HealingSource) -> CommandResult:
    if source is HealingSource.TEMPORARY:
        raise UserError("full does not work for temporary HP. Give a number.")
    context.unit_of_work.record_operation(Healing(tuple(character.id for character in patients), None, source))
    for character in patients:
        healing.heal_to_max_hp(context.unit_of_work.get_character_update(character, always_report=True), source)
    report_options = ReportOptions(
        f"{context.viewer.get_headings(patients).healed} in full ({source})", Visibility.EVENTS
    )
    return CommandResult(report_options)
