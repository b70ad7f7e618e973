"""Standing care orders and risk warnings."""

from random import Random

import pytest

from bot.campaign.model.reports import build_character_summary
from bot.errors import UserError
from bot.rules import RULESETS
from bot.rules.core.character_update import CharacterUpdate
from bot.rules.core.durations import format_elapsed_time, format_relative_time, format_rounded_duration
from bot.rules.dice.roller import DiceRoller
from bot.views import character_summary
from bot.views.rule_topics import find_topic
from tests.support.character_driver import DAY, HOUR, YEAR, CharacterDriver


def get_risk_warnings(driver):
    return " ".join(driver.rules.list_risks(CharacterUpdate(driver.public_character, driver.context, None)))


def create_disabled_character(**fields):
    return CharacterDriver("fortitude", 30, **fields).apply_hit(36, rolls=[20, 20])


def test_daily_care_check_sets_healing_rate():
    driver = create_disabled_character(level=3).set_care(tended=True, bonus=4)
    assert driver.advance_time(DAY, random_rolls=[11]).hp == 0
    assert driver.advance_time(DAY, random_rolls=[10]).hp == 3
    assert driver.advance_time(DAY, random_rolls=[20]).hp == 9
    assert driver.set_care().advance_time(DAY).hp == 12


def test_care_restarts_healing_after_damage():
    driver = create_disabled_character().set_care(tended=True).advance_time(HOUR).apply_hit(1, rolls=[20])
    assert driver.advance_time(DAY - 1).hp == -7
    assert driver.advance_time(1).hp == -6


def test_tended_bleeding_character_does_not_heal_between_rounds():
    assert (
        CharacterDriver("fortitude", 30).add_injury("lost_limb", rolls=[1]).set_care(tended=True).advance_time(18).hp
        == 21
    )


def test_care_check_is_skipped_at_full_hp():
    driver = CharacterDriver("mixed", 30).apply_hit(2).set_care(tended=True).advance_time(100 * YEAR)
    assert (driver.hp, driver.dice.random_sides) == (30, [20, 20])


def test_constitution_recovers_daily():
    driver = CharacterDriver("fortitude", 30, con=14).change_con(-8)
    assert driver.advance_time(2 * DAY).con == 8
    assert driver.treat_injuries(rolls=[15]).advance_time(DAY).con == 10
    assert driver.set_care(tended=True).advance_time(2 * DAY, random_rolls=[15, 14]).con == 13
    assert driver.advance_time(YEAR).con == 14
    assert (
        CharacterDriver("fortitude", 30, settings={"natural_healing": "false"}).change_con(-2).advance_time(YEAR).con
        == 8
    )


@pytest.mark.parametrize("seed", range(5))
def test_single_time_advance_under_care_equals_split_advances(seed):
    single_step, multi_step = (
        CharacterDriver("fortitude", 30, con=14).apply_hit(36, rolls=[1, 20]).change_con(-5).set_care(tended=True)
        for _ in "ab"
    )
    single_step.advance_time(140 * HOUR, dice=DiceRoller(Random(seed)))
    dice = DiceRoller(Random(seed))
    for _ in range(20):
        multi_step.advance_time(7 * HOUR, dice=dice)
    assert single_step.character == multi_step.character


def test_treatment_reports_conditions_that_cancel_it():
    assert (
        "Untended"
        in CharacterDriver("fortitude", 30).apply_hit(36, rolls=[1, 20]).treat_injuries(rolls=[20]).public_text
    )
    report_text = (
        create_disabled_character(settings={"natural_healing": "false"}).treat_injuries(rolls=[20]).public_text
    )
    assert "natural_healing is off" in report_text
    assert "twice" not in report_text


def test_standing_care_sets_only_revealed_fracture():
    driver = (
        CharacterDriver("lingering", 20)
        .add_injury("broken_arm")
        .set_care(tended=True)
        .advance_time(5 * DAY)
        .reveal_results()
    )
    assert "will not heal" in get_risk_warnings(driver.advance_time(DAY, rolls=[14]))
    assert get_risk_warnings(driver.advance_time(DAY, rolls=[15])) == ""
    assert driver.advance_time(30 * DAY - 1).injury_keys == ["broken_arm"]
    assert driver.advance_time(1).injury_keys == []


def test_risk_warnings_state_untended_loss():
    assert "Untended: may lose 1 HP a day" in get_risk_warnings(create_disabled_character())
    assert get_risk_warnings(create_disabled_character().set_care(tended=True)) == ""
    assert "1 HP an hour" in get_risk_warnings(CharacterDriver("fortitude", 30).apply_hit(36, rolls=[1, 20]))
    assert "death saves" in get_risk_warnings(CharacterDriver("mixed", 30).apply_hit(36, rolls=[1, 20]))
    assert "fatal at 0" in get_risk_warnings(
        CharacterDriver("lingering", 20).add_injury("festering_wound").reveal_results()
    )
    assert "1 HP an hour" in get_risk_warnings(
        CharacterDriver("lingering", 20).add_injury("open_wound").reveal_results()
    )
    assert "/medical" in get_risk_warnings(
        CharacterDriver("archive", 3).apply_hit(4).roll_injury(rolls=[1], lethal=True)
    )


@pytest.mark.parametrize("rules", RULESETS)
def test_unhurt_and_dead_characters_have_no_risk_warnings(rules):
    assert (
        get_risk_warnings(CharacterDriver(rules, 9))
        == get_risk_warnings(CharacterDriver(rules, 9).kill_character())
        == ""
    )


@pytest.mark.parametrize("bonus", [-10, 4])
def test_failed_check_on_mortal_wound_reports_dc_25(bonus):
    driver = create_disabled_character().add_injury("mortally_wounded")
    assert "25" in get_risk_warnings(driver)
    assert "25" in driver.give_first_aid(rolls=[20], bonus=bonus).public_text


@pytest.mark.parametrize("source", ["spell", "potion", "mundane", "temporary"])
def test_zero_healing_changes_nothing(source):
    driver = CharacterDriver("mixed", 30).apply_hit(36, rolls=[1, 20]).add_injury("shaken")
    before = driver.character
    assert driver.apply_healing(0, source).character == before


def test_effect_text_omits_rolled_die():
    assert "d6" not in CharacterDriver("lingering", 20).add_injury("ringing_ears", rolls=[4]).injury_effect_text


def test_summary_omits_hp_after_one_day_dead():
    driver = CharacterDriver("fortitude", 23).apply_hit(47)
    assert "-24" in character_summary.format_summary_line(
        build_character_summary(driver.context, driver.character, for_gm=True)
    )
    summary = build_character_summary(driver.context, driver.advance_time(DAY).character, for_gm=True)
    assert "HP" not in character_summary.format_summary_line(summary) + "".join(
        character_summary.format_detail_lines(summary)
    )


def test_durations_are_formatted_with_at_most_two_units():
    assert format_rounded_duration(3 * DAY - 30) == "3 days"
    assert format_elapsed_time(3 * DAY - 30) == "2 days 23 hours"
    assert format_relative_time(90) == "in 1 minute 30 seconds"
    assert format_relative_time(-8 * DAY) == "as soon as time passes"


@pytest.mark.parametrize("rules", RULESETS.values(), ids=RULESETS)
@pytest.mark.parametrize("query", ["stabilize", "Stabilise", "/stabilize", "first aid"])
def test_first_aid_topic_exists_in_every_ruleset(rules, query):
    topic = rules.help_topics[find_topic(rules, query)]
    assert any("First aid" in line or "/stabilize" in line for line in (*topic.printed_rules, *topic.rulings))


def test_topic_search_matches_whole_words():
    assert find_topic(RULESETS["mixed"], "rest") == find_topic(RULESETS["lingering"], "rest") == "recovery"
    assert find_topic(RULESETS["5e"], "/deathsave") == "saves"
    with pytest.raises(UserError):
        find_topic(RULESETS["mixed"], "store")
