"""Reduces a GM report to the content that the public report lacks."""

from msgspec.structs import replace

from bot.campaign.model.reports import CharacterSummary, Report, ReportSection


def extract_secret_report(gm_report: Report, public_report: Report | None) -> Report:
    """Return `gm_report` without the notes, events and values of `public_report`. The title is kept."""
    public_report = public_report or Report("")
    public_sections = {(section.summary.id, section.is_turn): section for section in public_report.sections}
    sections = []
    for section in gm_report.sections:
        if not section.has_secrets:
            continue
        public_section = public_sections.get((section.summary.id, section.is_turn))
        if public_section is None:
            sections.append(section)
        elif secret_section := _subtract_section(section, public_section):
            sections.append(secret_section)
    return replace(
        gm_report,
        notes=tuple(note for note in gm_report.notes if note not in public_report.notes),
        sections=tuple(sections),
        member_role="" if public_report.member_role else gm_report.member_role,
        is_brief=False,
    )


def _subtract_section(section: ReportSection, public_section: ReportSection) -> ReportSection | None:
    """Return the part of `section` that `public_section` lacks, or None if that is empty."""
    public_events = set(public_section.events)
    events = tuple(event for event in section.events if event not in public_events)
    summary = _subtract_summary(section.summary, public_section.summary)
    has_values = (
        summary.hp is not None
        or summary.status_label
        or summary.bleeding
        or summary.effects
        or summary.secret_effects
        or summary.tracks
    )
    if events or has_values or section.roll_ids or section.reactions != public_section.reactions:
        return replace(section, summary=summary, events=events)
    return None


def _subtract_summary(summary: CharacterSummary, public_summary: CharacterSummary) -> CharacterSummary:
    def get_hp_values(source: CharacterSummary) -> tuple[int | None, int, int]:
        return source.hp, source.max_hp, source.temp_hp

    return replace(
        summary,
        status_label="" if summary.status_label == public_summary.status_label else summary.status_label,
        hp=None if get_hp_values(summary) == get_hp_values(public_summary) else summary.hp,
        bleeding=summary.bleeding and not (public_summary.bleeding and summary.bleed_rate == public_summary.bleed_rate),
        effects=tuple(effect for effect in summary.effects if effect not in public_summary.effects),
        tracks=tuple(track for track in summary.tracks if track not in public_summary.tracks),
    )
