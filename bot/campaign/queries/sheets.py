"""Builds a character sheet from the state that the viewer may see."""

from collections.abc import Iterator
from random import Random
from typing import NamedTuple

from msgspec.structs import replace

from bot.campaign.actions import injuries
from bot.campaign.actions.character_input import format_traits
from bot.campaign.actions.downtime import format_care
from bot.campaign.model.attack_labels import format_attack
from bot.campaign.model.reports import CharacterSummary
from bot.campaign.model.viewer import Viewer, build_viewer
from bot.rules.core.character import Character
from bot.rules.core.character_update import CharacterUpdate
from bot.rules.core.durations import format_relative_time
from bot.rules.core.public_view import build_public_view
from bot.rules.core.value_types import format_penalty_totals
from bot.rules.dice.roller import DiceRoller
from bot.rules.mechanics import effects
from bot.text_formatting import capitalize_first, quote_input

_UNUSED_DICE = DiceRoller(Random())  # building a sheet rolls no dice
_MAX_NOTE_LENGTH = 500


class SheetLine(NamedTuple):
    text: str
    secret: bool = False


class CharacterSheet(NamedTuple):
    summary: CharacterSummary
    owner: int | None
    facts: list[str]
    sections: dict[str, list[SheetLine]]  # keyed by heading
    chart_character: Character


def build_sheet(viewer: Viewer, character: Character) -> CharacterSheet:
    sheet = _build_viewer_sheet(viewer, character)
    if not viewer.is_gm:
        return sheet
    if character.hidden:
        return sheet._replace(sections=_mark_secret_lines(sheet.sections, {}))
    public_sheet = _build_viewer_sheet(
        build_viewer(viewer.game, viewer.members, None, scene_id=viewer.scene_id), character
    )
    if character.is_npc:  # the public sheet shows only the names of an NPC's effects
        public_sheet.sections["Effects"] = [SheetLine(name) for name in public_sheet.summary.effects]
        facts = sheet.facts
        secret_facts = [f"All the numbers above. Players see “{public_sheet.summary.condition_label}”"]
    else:
        facts = [fact for fact in sheet.facts if fact in public_sheet.facts]
        secret_facts = [capitalize_first(fact) for fact in sheet.facts if fact not in facts]
        secret_facts += _iterate_summary_differences(sheet.summary, public_sheet.summary)
    sections = {"Hidden from players": [SheetLine(text) for text in secret_facts]} | sheet.sections
    return sheet._replace(facts=facts, sections=_mark_secret_lines(sections, public_sheet.sections))


def _mark_secret_lines(
    sections: dict[str, list[SheetLine]], public_sections: dict[str, list[SheetLine]]
) -> dict[str, list[SheetLine]]:
    """Return `sections` with each line that is not in `public_sections` marked as secret."""
    return {
        heading: [
            line if line in public_sections.get(heading, ()) else SheetLine(line.text, secret=True) for line in lines
        ]
        for heading, lines in sections.items()
    }


def _iterate_summary_differences(summary: CharacterSummary, public_summary: CharacterSummary) -> Iterator[str]:
    if summary.status_label != public_summary.status_label:
        yield f"“{summary.status_label}”: players see “{public_summary.status_label}”"
    if labels := [track.label for track in summary.tracks if track not in public_summary.tracks]:
        yield f"The {' and '.join(labels)} above"


def _build_viewer_sheet(viewer: Viewer, character: Character) -> CharacterSheet:
    visible_character = viewer.get_visible_state(character)
    sections = {
        viewer.rules.health.get_headings(visible_character).injuries: build_injury_lines(
            viewer, visible_character, detailed=True
        ),
        "Scars": build_scar_lines(visible_character),
    }
    if character.is_npc and not viewer.is_gm:
        return CharacterSheet(
            viewer.summarize_character(character),
            None,
            [],
            sections,
            replace(_fill_body_parts(viewer, visible_character), effects=()),
        )
    sections = {
        "In danger": build_risk_lines(viewer, character),
        "Effects": build_effect_lines(viewer, character),
    } | sections
    if visible_character.is_dead:
        sections["Revival"] = [
            SheetLine(text)
            for text in viewer.rules.health.list_revival_terms(_create_read_only_update(viewer, visible_character))
        ]
    sections["Penalties"] = [
        SheetLine(text) for text in format_penalty_totals(viewer.rules.list_penalties(visible_character))
    ]
    sections["Attacks"] = [SheetLine(format_attack(attack), secret=True) for attack in visible_character.attacks]
    sections["Care"] = [SheetLine(care)] if (care := format_care(visible_character.care)) else []
    sections["Coming up"] = build_upcoming_lines(viewer, visible_character)
    sections["Defences that are not applied"] = [
        SheetLine(f"{kind}: {quote_input(text, _MAX_NOTE_LENGTH)}. Editing {kind} clears this note", secret=True)
        for kind, text in visible_character.unparsed_defences.items()
    ]
    facts = [*viewer.rules.list_facts(visible_character, is_complete=True), *format_traits(visible_character)]
    return CharacterSheet(
        viewer.summarize_character(character),
        character.owner_id,
        facts,
        sections,
        _fill_body_parts(viewer, visible_character),
    )


def _fill_body_parts(viewer: Viewer, visible_character: Character) -> Character:
    get_row = viewer.rules.injuries.get_row
    return replace(
        visible_character,
        injuries=tuple(
            replace(injury, body_part=injury.body_part or get_row(injury).region)
            for injury in visible_character.injuries
        ),
    )


def _create_read_only_update(viewer: Viewer, character: Character) -> CharacterUpdate:
    """Return an update for formatting `character`, whose `now` is `retired_at` if the character is retired."""
    update = CharacterUpdate(character, viewer.rule_context, _UNUSED_DICE)
    if character.retired_at is not None:
        update.now = character.retired_at
    return update


def build_risk_lines(viewer: Viewer, character: Character) -> list[SheetLine]:
    """Return the risk warnings for `character`. Those that the public state does not produce are marked secret."""
    if character.retired:
        return []
    public_warnings = viewer.rules.list_risks(
        _create_read_only_update(viewer, build_public_view(viewer.rule_context, character))
    )
    return [
        SheetLine(text, text not in public_warnings)
        for text in viewer.rules.list_risks(_create_read_only_update(viewer, viewer.get_visible_state(character)))
    ]


def build_effect_lines(viewer: Viewer, character: Character) -> list[SheetLine]:
    """Return the lines for the effects of `character`. `viewer` must be allowed to see the character's numbers."""
    lines = []
    now = _create_read_only_update(viewer, character).now
    sources = (
        {other.id: other for other in viewer.get_visible_characters() if other.id != character.id}
        if character.effects
        else {}
    )
    for effect in effects.get_named_effects(character):
        if effect.secret and not viewer.is_gm:
            continue
        title = effects.format_title(effect)
        details = effects.format_details(effect, now)
        source = sources.get(effect.source_id)
        gm_text = ""  # GM-only details of a public effect go on a separate line
        if source and source.hidden and not (effect.secret or character.is_npc):
            gm_text = f"From {source.name}"
        elif source:
            details.append(f"from {source.name}")
        text = ". ".join(filter(None, [", ".join(details), viewer.rules.format_condition(effect)]))
        if character.is_npc and not effect.secret:
            gm_text = ": ".join(filter(None, [title if effect.value else "", capitalize_first(text)]))
            title = effect.name
            text = ""
        lines.append(SheetLine(f"{title}: {text}" if text else title, effect.secret))
        if gm_text:
            lines.append(SheetLine(gm_text, secret=True))
    return lines


def build_injury_lines(viewer: Viewer, visible_character: Character, *, detailed: bool) -> list[SheetLine]:
    lines = []
    for injury in visible_character.injuries:
        text = (
            injuries.format_injury(viewer, visible_character, injury)
            if detailed
            else viewer.rules.injuries.format_title(injury)
        )
        ending = (
            viewer.rules.injuries.format_expiry(_create_read_only_update(viewer, visible_character), injury)
            if viewer.is_gm
            else ""
        )
        if ending and detailed and injury.revealed:  # the end condition is GM-only
            lines += [SheetLine(text), SheetLine(capitalize_first(ending), secret=True)]
        else:
            lines.append(SheetLine(f"{text} ({ending})" if ending else text, not injury.revealed))
    return lines


def build_scar_lines(visible_character: Character) -> list[SheetLine]:
    return [SheetLine(scar.description.capitalize(), not scar.revealed) for scar in visible_character.scars]


def build_upcoming_lines(viewer: Viewer, character: Character) -> list[SheetLine]:
    """Return the GM-only lines for scheduled events, earliest first."""
    if not viewer.is_gm or character.retired:
        return []
    has_pending_ruling = any(roll.is_pending for roll in character.rolls)
    lines = [SheetLine("A roll is waiting for you in /pending", secret=True)] if has_pending_ruling else []
    if viewer.rules.dying.needs_save(character):
        lines.append(SheetLine(f"A {viewer.rules.dying.save_name.lower()} each round", secret=True))
    scheduled_events = sorted(
        event
        for component in viewer.rules.components
        for event in component.get_forecast_events(_create_read_only_update(viewer, character))
    )
    return lines + [
        SheetLine(f"{event.description} {format_relative_time(event.timestamp - viewer.now)}", secret=True)
        for event in scheduled_events
    ]
