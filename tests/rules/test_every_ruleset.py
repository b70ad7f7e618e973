"""Behaviour common to all rulesets."""

import pytest

from bot.errors import UserError
from bot.rules import RULESETS, STATS
from bot.rules.core.character import MAX_INJURIES
from bot.rules.core.value_types import Feature
from tests.support.character_driver import CharacterDriver

RULESET_KEYS = ("mixed", "fortitude", "lingering", "archive", "5e", "pf2e", "osr")
parametrize_rulesets = pytest.mark.parametrize("rules", RULESET_KEYS)


@parametrize_rulesets
def test_temporary_hp_absorb_first_and_never_stack(rules):
    driver = CharacterDriver(rules, 23).apply_healing(7, "temporary").apply_hit(4).apply_healing(2, "temporary")
    assert (driver.hp, driver.temp_hp) == (23, 3)
    assert driver.apply_healing(4, "temporary").temp_hp == 4
    assert (driver.apply_hit(6).hp, driver.temp_hp) == (21, 0)


@parametrize_rulesets
def test_healing_is_capped_at_max_hp(rules):
    assert CharacterDriver(rules, 23).apply_hit(5).apply_healing(4).hp == 22
    assert CharacterDriver(rules, 23).apply_hit(5).apply_healing(6, "spell").hp == 23


@parametrize_rulesets
@pytest.mark.parametrize(
    ("defence_kinds", "expected_damage"),
    [(["resist"], 3), (["vulnerable"], 14), (["resist", "vulnerable"], 6), (["immune", "vulnerable"], 0)],
)
def test_defences_apply_only_to_matching_damage_type(rules, defence_kinds, expected_damage):
    driver = CharacterDriver(rules, 30, **dict.fromkeys(defence_kinds, ("fire",)))
    assert driver.apply_hit(7, type="fire").hp == 30 - expected_damage
    assert f"7 → {expected_damage}" in driver.public_text
    assert driver.apply_hit(7, type="cold").hp == 23 - expected_damage


@pytest.mark.parametrize("rules", ["mixed", "fortitude", "lingering", "5e", "pf2e", "osr"])
def test_mook_dies_at_zero_hp_without_rolls(rules):
    driver = CharacterDriver(rules, 7, owner_id=None, mook=True).apply_hit(6)
    assert driver.status == "able"
    assert (driver.apply_hit(1).state, driver.injuries, driver.rolls) == ((0, "dead"), (), ())
    with pytest.raises(UserError, match="/revive"):
        driver.apply_healing(5, "spell")


@parametrize_rulesets
def test_revive_restores_killed_character(rules):
    driver = CharacterDriver(rules, 9).kill_character()
    assert driver.status == "dead"
    assert driver.revive_character().state == (9 if rules == "archive" else 1, "able")


@pytest.mark.parametrize(
    ("feature", "action", "supporting_rulesets"),
    [
        (Feature.DEATH_SAVES, lambda driver: driver.roll_death_save(), "mixed lingering 5e pf2e"),
        (Feature.STRAIN, lambda driver: driver.apply_strain(), "mixed fortitude lingering"),
        (Feature.TREATMENT, lambda driver: driver.treat_injuries(), "mixed fortitude lingering archive pf2e"),
        (Feature.CARE, lambda driver: driver.set_care(), "mixed fortitude lingering"),
        (Feature.FORMAL_AID, lambda driver: driver.run_action(driver.rules.recovery.apply_formal_aid), "archive"),
        (Feature.CONSTITUTION, lambda driver: driver.change_con(-1), "mixed fortitude"),
    ],
)
def test_ruleset_rejects_unsupported_feature(feature, action, supporting_rulesets):
    assert [key for key in RULESET_KEYS if RULESETS[key].has_feature(feature)] == supporting_rulesets.split()
    for key in set(RULESET_KEYS) - set(supporting_rulesets.split()):
        with pytest.raises(UserError, match=f"The {key} rules have no"):
            action(CharacterDriver(key, 9))


@pytest.mark.parametrize("rules", RULESETS.values(), ids=RULESETS)
def test_stat_and_variable_keys_are_unique(rules):
    keys = [definition.key for definition in (*rules.stats, *rules.variables)]
    assert len(set(keys)) == len(keys)
    assert all(stat == STATS[stat.key] for stat in rules.stats)


def test_setting_defaults():
    bleeding = {"bleeding": "stack", "magic_stops_bleeding": "true"}
    rounds = {"missed_saves": "roll", "secret_saves": "false", "clear_failures": "true"}
    saves = rounds | {"damage_fails_save": "false"}
    tables = {"injury_table": "", "injury_on": "drop", "injury_bonus": ""}
    assert {key: {setting.key: setting.default for setting in RULESETS[key].settings} for key in RULESET_KEYS} == {
        "fortitude": bleeding | {"natural_healing": "true", "mending": "false", "injury_table": "", "injury_bonus": ""},
        "mixed": bleeding
        | saves
        | {"natural_healing": "true", "mending": "false", "injury_table": "", "injury_bonus": ""},
        "lingering": bleeding | saves | tables,
        "5e": bleeding | rounds | tables | {"hit_dice_back": "all", "drop_exhaustion": "false"},
        "osr": bleeding | {"injury_table": "", "injury_bonus": "overkill, injuries"},
        "archive": {"staff_death_note": "", "injury_bonus": ""},
        "pf2e": bleeding | tables | {"missed_saves": "roll", "secret_saves": "false"},
    }


@pytest.mark.parametrize("rules", ["mixed", "fortitude", "lingering"])
def test_injury_help_topic_lists_every_injury(rules):
    driver = CharacterDriver(rules, 9)
    page = "\n".join(driver.rules.help_topics["injuries"].printed_rules)
    assert all(name in page for name in driver.rules.injuries.get_injury_names(driver.context).values())


def test_bleeding_and_dying_characters_need_aid():
    def is_aid_needed(driver):
        return driver.rules.health.needs_aid(driver.character)

    assert is_aid_needed(CharacterDriver("fortitude", 9).add_injury("shaken"))
    assert is_aid_needed(CharacterDriver("5e", 9).apply_hit(9))
    assert is_aid_needed(CharacterDriver("archive", 3).apply_hit(4).roll_injury(rolls=[1], lethal=True))
    assert not is_aid_needed(CharacterDriver("fortitude", 9).apply_hit(9, rolls=[1, 20]))
    assert not is_aid_needed(CharacterDriver("archive", 3).apply_hit(4))


def test_injury_count_is_limited():
    driver = CharacterDriver("lingering", 9)
    for _ in range(MAX_INJURIES):
        driver.add_injury("limp")
    with pytest.raises(UserError, match="/injury remove"):
        driver.add_injury("limp")
