"""Rendering of /odds: the probability of death, a chart of its cumulative distribution, and the effect of care."""

from bisect import bisect_left
from itertools import accumulate
from math import ceil, hypot

from bot.campaign.queries.odds import MIN_DISPLAYED_PROBABILITY, Intervention, OddsResult
from bot.rules.core.durations import DAY, HOUR, ROUND, format_count
from bot.rules.mechanics.odds import Forecast
from bot.views import character_summary
from bot.views.markdown import Markdown, render_markdown
from bot.views.pagination import Block, Document, Page

_CHART_WIDTH = 10
_CHART_QUANTILES = (0.001, 0.1, 0.25, 0.5, 0.75, 0.9, 0.99)  # quantiles of the time of death, one chart row each
_PERCENT_STEPS = (1, 2, 5, 10)  # rounding steps for a simulated percentage
_HELP_LABELS = frozendict(
    {
        Intervention.FIRST_AID: Markdown("One `/stabilize` now"),
        Intervention.TREATMENT: Markdown("One `/treat` now"),
        Intervention.TENDING: Markdown("`/care tended`"),
        Intervention.FIRST_AID_AND_TENDING: Markdown("Both"),
    }
)


def build_odds_page(odds_result: OddsResult) -> Page:
    forecast = odds_result.baseline
    care_label = "Tended as now" if odds_result.is_tended else "Untended"
    blocks = [
        Block([character_summary.format_summary_line(odds_result.summary)]),
        Block([render_markdown(t"{care_label}, the chance of dying is {_format_forecast(forecast)}.")], spaced=True),
    ]
    if forecast.death_probability >= MIN_DISPLAYED_PROBABILITY:
        code_block = ["```", "Dead within", *_format_chart(forecast), "```"]
        blocks.append(Block([Markdown(line) for line in code_block]))
    if odds_result.intervention_forecasts:
        lines = [
            render_markdown(t"- {_HELP_LABELS[kind]}: {_format_comparison(aided_forecast, forecast)}")
            for kind, aided_forecast in odds_result.intervention_forecasts.items()
        ]
        blocks.append(Block([render_markdown(t"With a helper at {odds_result.bonus:+}:"), *lines]))
    else:
        blocks.append(Block([render_markdown(t"A helper at {odds_result.bonus:+} would not lower it noticeably.")]))
    blocks += [Block([render_markdown(t"{caveat}")], spaced=True) for caveat in odds_result.caveats]
    method = _format_method([forecast, *odds_result.intervention_forecasts.values()])
    scope = "and the injury rolls that they bring" if odds_result.counts_injury_rolls else "but no new injuries"
    footer = f"{method} Counts rounds, hours and days, {scope}."
    return Document(
        "Odds", blocks, color=character_summary.get_status_color([odds_result.summary]), footer=footer
    ).build_page()


def _format_forecast(forecast: Forecast) -> Markdown:
    return render_markdown(t"**{format_probability(forecast.death_probability, forecast.run_count)}**")


def format_probability(probability: float, run_count: int) -> str:
    """Format `probability` as a percentage, with one decimal if `run_count` is 0 (exact).

    A simulated value is rounded to the largest step within its margin of error; near 0% or 100%, it is shown as a
    range.
    """
    if not run_count:
        return f"{probability:.1%}"
    percent = 100 * probability
    error = 100 * Forecast({0: probability}, run_count).margin_of_error
    step = max((candidate for candidate in _PERCENT_STEPS if candidate <= error), default=1)
    rounded = step * round(percent / step)
    if 0 < rounded < 100:
        return f"≈{rounded}%"
    bound = min(100, ceil(min(percent, 100 - percent) + error - 1e-9))
    return f"≈0–{bound}%" if rounded == 0 else f"≈{100 - bound}–100%"


def _format_comparison(aided_forecast: Forecast, baseline_forecast: Forecast) -> Markdown:
    """Format `aided_forecast`, or return Markdown("about the same") if it is within the combined margin of error of
    `baseline_forecast`.

    Otherwise sampling error could appear as a benefit or harm of care.
    """
    if abs(aided_forecast.death_probability - baseline_forecast.death_probability) < hypot(
        aided_forecast.margin_of_error, baseline_forecast.margin_of_error
    ):
        return Markdown("about the same")
    return _format_forecast(aided_forecast)


def _format_method(forecasts: list[Forecast]) -> str:
    run_counts = sorted({forecast.run_count for forecast in forecasts if forecast.run_count})
    if not run_counts:
        return "Exact."
    range_prefix = f"{run_counts[0]:,} to " if len(run_counts) > 1 else ""
    return f"≈ is simulated, as precise as {range_prefix}{format_count(run_counts[-1], 'run')}."


def _format_chart(forecast: Forecast) -> list[str]:
    timestamps = sorted(forecast.death_probabilities)
    cumulative_probabilities = list(accumulate(forecast.death_probabilities[timestamp] for timestamp in timestamps))
    labels_by_seconds = dict(
        _round_up_duration(timestamps[bisect_left(cumulative_probabilities, quantile * cumulative_probabilities[-1])])
        for quantile in _CHART_QUANTILES
    )
    width = max(map(len, labels_by_seconds.values()))
    rows = []
    for seconds, label in labels_by_seconds.items():
        probability = cumulative_probabilities[bisect_left(timestamps, seconds + 1) - 1]
        filled_cells = round(_CHART_WIDTH * probability)
        bar = "█" * filled_cells + "░" * (_CHART_WIDTH - filled_cells)
        rows.append(f"{label:<{width}} {bar} {format_probability(probability, forecast.run_count):>6}")
    return rows


def _round_up_duration(seconds: int) -> tuple[int, str]:
    """Round `seconds` up to whole rounds, hours or days, and return `(seconds, label)`."""
    if seconds < HOUR:
        unit_seconds, unit = ROUND, "round"
    elif seconds < 2 * DAY:
        unit_seconds, unit = HOUR, "hour"
    else:
        unit_seconds, unit = DAY, "day"
    unit_count = max(1, ceil(seconds / unit_seconds))
    return unit_count * unit_seconds, format_count(unit_count, unit)
