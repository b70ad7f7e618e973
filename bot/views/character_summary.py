"""Formatting of character summaries and events. State is conveyed by text and icons, never by colour alone."""

from collections.abc import Iterable, Iterator
from functools import lru_cache

from bot.campaign.model.reports import CharacterSummary
from bot.rules.core.character import Status
from bot.rules.core.durations import HOUR, format_elapsed_time
from bot.rules.core.events import Event, EventKind
from bot.views import pagination
from bot.views.markdown import Markdown, join_markdown, render_markdown

LOCK_ICON = Markdown("🔒")
_BAR_CELL_COUNT = 10
_MAX_INLINE_NAME_LENGTH = 12  # a longer name and an HP bar wrap at 390 px
_MIN_DISPLAYED_OFFSET_SECONDS = HOUR  # does not apply to a status change
_NEGATIVE_BAR_CELL_COUNT = 6
_DEAD_HP_DISPLAY_RANGE = 100  # HP below the death threshold within which a spell may still revive
_KIND_ICONS = frozendict(
    {
        EventKind.NOTE: Markdown("•"),
        EventKind.ROLL: Markdown("🎲"),
        EventKind.BLOOD: Markdown("🩸"),
        EventKind.EFFECT: Markdown("🌀"),
        EventKind.EFFECT_END: Markdown("🌀"),
        EventKind.STATUS: Markdown("❗"),
        EventKind.DEATH: Markdown("❗"),
        EventKind.WARNING: Markdown("⚠️"),
        EventKind.RULING: Markdown("⏳"),
    }
)
_STATUS_ICONS = frozendict(
    {
        Status.ABLE: "",
        Status.DISABLED: "🤕 ",
        Status.UNCONSCIOUS: "💤 ",
        Status.STABLE: "💤 ",
        Status.DOWNED: "🔻 ",
        Status.DYING: "🆘 ",
        Status.DEAD: "💀 ",
    }
)


def format_heading(summary: CharacterSummary) -> Markdown:
    heading = _format_name_and_condition(summary.name, summary.status, summary.condition_label)
    return render_markdown(t"{heading} · {LOCK_ICON} hidden") if summary.hidden else heading


@lru_cache(maxsize=1024)  # most hits leave the heading unchanged
def _format_name_and_condition(name: str, status: Status, condition_label: str) -> Markdown:
    if not condition_label:
        return render_markdown(t"**{name}**")
    return render_markdown(t"**{name}** · {_STATUS_ICONS[status]}{condition_label}")


def format_full_summary(summary: CharacterSummary) -> list[Markdown]:
    """Return the heading and detail lines of `summary`. A short name without a label shares the HP bar's line."""
    heading, lines = format_heading(summary), format_detail_lines(summary)
    is_long_heading = summary.condition_label or summary.hidden or len(summary.name) > _MAX_INLINE_NAME_LENGTH
    if is_long_heading or _get_displayed_hp(summary) is None:
        return [heading, *lines]
    return [join_markdown(" ", [heading, lines[0]]), *lines[1:]]


def format_detail_lines(summary: CharacterSummary) -> list[Markdown]:
    """Return the HP bar, risk and effect lines that follow the heading of `summary`."""
    lines = []
    hp = _get_displayed_hp(summary)
    if hp is not None:
        hp_line = join_markdown(" ", [_format_hp_bar(hp, summary.min_hp, summary.max_hp), _format_hp(summary)])
        if summary.min_hp and summary.status not in (Status.ABLE, Status.DEAD):
            hp_line = render_markdown(t"{hp_line} · dies below {summary.min_hp}")
        lines.append(hp_line)
    if risks := _format_risks(summary):
        lines.append(join_markdown(" · ", risks))
    return [*lines, *_format_effects(summary)]


def format_summary_line(summary: CharacterSummary) -> Markdown:
    hp_items = [] if _get_displayed_hp(summary) is None else [_format_hp(summary)]
    return join_markdown(
        " · ", [format_heading(summary), *hp_items, *_format_risks(summary), *_format_effects(summary)]
    )


def _get_displayed_hp(summary: CharacterSummary) -> int | None:
    """Return `summary.hp`, or None for a character more than `_DEAD_HP_DISPLAY_RANGE` below the death threshold.

    Dead characters lose HP indefinitely, so lower values are irrelevant.
    """
    if (
        summary.hp is not None
        and summary.status is Status.DEAD
        and summary.hp < summary.min_hp - _DEAD_HP_DISPLAY_RANGE
    ):
        return None
    return summary.hp


def _format_hp(summary: CharacterSummary) -> Markdown:
    hp_text = _format_hp_fraction(summary.hp, summary.max_hp, summary.unit)
    return render_markdown(t"{hp_text} +{summary.temp_hp} temporary") if summary.temp_hp else hp_text


@lru_cache(maxsize=1024)
def _format_hp_fraction(hp: int | None, max_hp: int, unit: str) -> Markdown:
    return render_markdown(t"**{hp}**/{max_hp} {unit}")


def _format_risks(summary: CharacterSummary) -> list[str]:
    risks = []
    if summary.bleeding:
        risks.append(f"🩸\u00a0bleeding {summary.bleed_rate}/round" if summary.bleed_rate else "🩸 bleeding")
    for track in summary.tracks:
        risks.append(f"{track.label}\u00a0{'●' * track.value}{'○' * (track.length - track.value)}")
    return risks


def _format_effects(summary: CharacterSummary) -> list[Markdown]:
    """Return the effect lines of `summary`, in italics and with an icon to distinguish them from event lines."""
    lines = []
    if summary.effects:
        lines.append(render_markdown(t"🏷️\u00a0*{', '.join(summary.effects)}*"))
    if summary.secret_effects:
        lines.append(render_markdown(t"{LOCK_ICON}\u00a0*{', '.join(summary.secret_effects)}*"))
    return lines


@lru_cache(maxsize=1024)
def _format_hp_bar(hp: int, min_hp: int, max_hp: int) -> Markdown:
    """Return a text bar for `hp` in a code span.

    If `hp <= 0`, the range from the death threshold to 0 is drawn to the left of zero.
    """
    if hp > 0 or not min_hp:
        filled_cells = _count_filled_cells(hp, max_hp, _BAR_CELL_COUNT)
        return render_markdown(t"`{'█' * filled_cells}{'░' * (_BAR_CELL_COUNT - filled_cells)}`")
    negative_cells = _count_filled_cells(-hp, -min_hp, _NEGATIVE_BAR_CELL_COUNT)
    negative_bar = "░" * (_NEGATIVE_BAR_CELL_COUNT - negative_cells) + "█" * negative_cells
    positive_bar = "░" * (_BAR_CELL_COUNT - _NEGATIVE_BAR_CELL_COUNT - 2)
    return render_markdown(t"`†{negative_bar}|{positive_bar}`")


def _count_filled_cells(value: int, maximum: int, cell_count: int) -> int:
    """Scale `value / maximum` to `cell_count`.

    The result is 0 only if `value <= 0`, and `cell_count` only if `value >= maximum`.
    """
    if value <= 0:
        return 0
    if value >= maximum:
        return cell_count
    return min(cell_count - 1, max(1, round(cell_count * value / maximum)))


def format_events(events: Iterable[Event], *, multiline: bool = False) -> Iterator[Markdown]:
    """Yield a line for each of `events`. If `multiline`, a roll's breakdown is on a separate line.

    A time offset is omitted if it equals the last one displayed.
    """
    previous_time_label = ""
    for event in events:
        prefix = _get_event_icons(event)
        if (time_label := _format_time_label(event)) and time_label != previous_time_label:
            prefix = render_markdown(t"{prefix} {time_label}:")
            previous_time_label = time_label
        yield _format_event(event, prefix, multiline=multiline)


def _format_event(event: Event, prefix: Markdown, *, multiline: bool) -> Markdown:
    text = render_markdown(t"**{event.text}**") if event.is_status_change else event.text
    if not (text and event.numeric_detail):
        return join_markdown(" ", [prefix, text or event.numeric_detail])
    if multiline and event.kind is EventKind.ROLL:
        return render_markdown(t"{prefix} {text}\n*{event.numeric_detail}*")
    return render_markdown(t"{prefix} {text} · {event.numeric_detail}")


def _get_event_icons(event: Event) -> Markdown:
    icon = _KIND_ICONS[event.kind]
    if not event.secret:
        return icon
    return LOCK_ICON if event.kind is EventKind.NOTE else render_markdown(t"{LOCK_ICON} {icon}")


def _format_time_label(event: Event) -> str:
    """Return the time offset or range of `event`, or an empty string if it is not displayed."""
    end_seconds = max(event.offset_seconds, event.last_offset_seconds)
    if not end_seconds or (end_seconds < _MIN_DISPLAYED_OFFSET_SECONDS and not event.is_status_change):
        return ""
    start = format_elapsed_time(event.offset_seconds)
    if end_seconds > event.offset_seconds:
        return f"From {start} to {format_elapsed_time(end_seconds)}"
    return f"After {start}"


def get_status_color(summaries: Iterable[CharacterSummary]) -> int:
    statuses = {summary.status for summary in summaries}
    if Status.DYING in statuses or Status.DOWNED in statuses:
        return pagination.DANGER_COLOR
    if Status.DEAD in statuses:
        return pagination.DARK_COLOR
    return pagination.WARNING_COLOR if statuses - {Status.ABLE} else pagination.NEUTRAL_COLOR
