"""Handler of /odds: authorizes the request, and forecasts death with and without each intervention."""

from collections.abc import Mapping
from contextlib import suppress
from enum import Enum, auto
from functools import partial
from typing import NamedTuple

from msgspec.structs import replace

from bot.campaign.model import targets
from bot.campaign.model.reports import CharacterSummary
from bot.campaign.model.viewer import Viewer
from bot.errors import UserError
from bot.rules import RULESETS
from bot.rules.core.character import Character
from bot.rules.core.character_update import CharacterUpdate, RuleContext
from bot.rules.core.roll_tables import RollTable
from bot.rules.core.value_types import SkillCheck
from bot.rules.mechanics.markov_chain import TransitionFunction, is_fight_scoped
from bot.rules.mechanics.odds import Forecast, OddsCalculator

MIN_DISPLAYED_PROBABILITY = 0.0005  # smaller values are displayed as zero
_MIN_SIGNIFICANT_GAIN = 0.03  # a smaller gain could be sampling error


class Intervention(Enum):
    FIRST_AID = auto()
    TREATMENT = auto()
    TENDING = auto()
    FIRST_AID_AND_TENDING = auto()


class OddsResult(NamedTuple):
    summary: CharacterSummary
    baseline: Forecast
    is_tended: bool
    intervention_forecasts: dict[Intervention, Forecast]
    bonus: int
    caveats: list[str]
    counts_injury_rolls: bool


class OddsRequest(NamedTuple):
    """Input of the worker process. It contains only what the caller may see."""

    ruleset_key: str
    settings: dict[str, str]
    now: int
    fight_id: int
    character: Character
    is_public_view: bool
    save_first: bool
    bonus: int
    summary: CharacterSummary
    caveats: list[str]
    injury_tables: Mapping[str, RollTable]  # empty for a player, and unless the table decides death


def build_odds_request(viewer: Viewer, target: str, bonus: int | None) -> OddsRequest:
    character = targets.find_single_target(viewer, target, all_scenes=True)
    viewer = viewer.get_scene_viewer(character.scene_id)
    rules = viewer.rules
    fight = viewer.fight
    if character.is_npc and not viewer.is_gm:
        raise UserError("An NPC’s odds come from numbers that only the GM knows.")
    if character.is_dead:
        raise UserError(f"{character.name} is dead already.")
    visible_character = viewer.get_visible_state(character)
    caveats = []
    if visible_character.fatal_rolls:
        caveats.append("A fatal roll is waiting for you in /pending. These are the odds without it.")
    if (
        rules.dying.should_hide_saves(viewer.get_display_context(character))
        and not viewer.is_gm
        and visible_character.is_publicly_dying
    ):
        caveats.append(f"{rules.dying.save_name}s are secret here, so this averages over their possible results.")
    if any(map(is_fight_scoped, visible_character.effects)):
        caveats.append("The fight ends, with its effects, once they are no longer dying or changing by the round.")
    if rules.injuries.plays_death_columns and not viewer.is_gm:
        if visible_character.is_publicly_dying:
            caveats.append("The countdown is secret, so this averages over its possible lengths.")
        caveats.append("A roll that is secret or still to come is counted on the built-in injury table.")
    if not viewer.is_gm:
        caveats.append("This counts only what players know.")
    return OddsRequest(
        rules.key,
        dict(viewer.get_display_context(character).settings),
        viewer.now,
        viewer.rule_context.fight_id,
        visible_character,
        is_public_view=not viewer.is_gm,
        save_first=not (fight and character.id in fight.saved_character_ids),
        bonus=viewer.game.first_aid_bonuses.get(viewer.user_id or 0, 0) if bonus is None else bonus,
        summary=viewer.summarize_character(character),
        caveats=caveats,
        injury_tables=viewer.rule_context.injury_tables if viewer.is_gm and rules.injuries.plays_death_columns else {},
    )


def compute_odds(request: OddsRequest) -> OddsResult:
    context = RuleContext(
        RULESETS[request.ruleset_key],
        request.settings,
        request.now,
        request.fight_id,
        injury_tables=request.injury_tables,
    )
    odds = OddsCalculator(
        context, request.character, save_first=request.save_first, is_public_view=request.is_public_view
    )
    intervention_forecasts = (
        _forecast_interventions(odds, SkillCheck(request.bonus))
        if odds.baseline_forecast.death_probability >= MIN_DISPLAYED_PROBABILITY
        else {}
    )
    return OddsResult(
        request.summary,
        odds.baseline_forecast,
        request.character.care.tended,
        intervention_forecasts,
        request.bonus,
        request.caveats,
        counts_injury_rolls=context.rules.injuries.plays_death_columns,
    )


def _forecast_interventions(odds: OddsCalculator, check: SkillCheck) -> dict[Intervention, Forecast]:
    rules = odds.rules
    character = odds.character
    care = character.care
    first_aid = partial(rules.health.apply_first_aid, check=check)
    tend = partial(rules.recovery.set_care, care=replace(care, tended=True, bonus=check.bonus))
    intervention_forecasts: dict[Intervention, Forecast] = {}

    def apply_treatment(update: CharacterUpdate) -> None:
        rules.recovery.apply_treatment(update, list(update.character.injuries), check)

    def add_forecast(
        intervention: Intervention,
        *steps: TransitionFunction,
        threshold: float | None = None,
        margin: float = _MIN_SIGNIFICANT_GAIN,
    ) -> None:
        with suppress(UserError):  # omit an intervention that the ruleset lacks or rejects
            forecast = odds.forecast_after(*steps)
            if threshold is None or forecast.death_probability < threshold - margin:
                intervention_forecasts[intervention] = forecast

    if rules.health.needs_aid(character):
        add_forecast(Intervention.FIRST_AID, first_aid)
    else:
        add_forecast(Intervention.TREATMENT, apply_treatment, threshold=odds.baseline_forecast.death_probability)
    if not care.tended or check.bonus > care.bonus:
        add_forecast(
            Intervention.TENDING,
            tend,
            threshold=odds.baseline_forecast.death_probability,
            margin=MIN_DISPLAYED_PROBABILITY,
        )
        if Intervention.FIRST_AID in intervention_forecasts:
            add_forecast(
                Intervention.FIRST_AID_AND_TENDING,
                first_aid,
                tend,
                threshold=min(forecast.death_probability for forecast in intervention_forecasts.values()),
            )
    return intervention_forecasts
