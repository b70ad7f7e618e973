"""The `pf2e` ruleset, compared with tables derived from its rule text."""

from itertools import product

import pytest

from bot.errors import UserError
from bot.rules.core.value_types import SkillCheck
from bot.rules.mechanics import effects
from bot.rules.mechanics.odds import OddsCalculator
from tests.support.character_driver import HOUR, CharacterDriver, expand_ranges
from tests.support.party_factories import INJURY_TABLE

# Dying value -> (lowest d20 face, highest d20 face, change in dying value)
RECOVERY_CHECKS = {
    1: [(1, 1, +2), (2, 10, +1), (11, 19, -1), (20, 20, -2)],
    2: [(1, 2, +2), (3, 11, +1), (12, 19, -1), (20, 20, -2)],
    3: [(1, 3, +2), (4, 12, +1), (13, 19, -1), (20, 20, -2)],
    4: [(1, 4, +2), (5, 13, +1), (14, 19, -1), (20, 20, -2)],
}
DYING_LIMITS = {(0, False): 4, (1, False): 3, (2, False): 2, (3, False): 1}  # keyed by (doomed, diehard)
DYING_LIMITS |= {(0, True): 5, (1, True): 4, (2, True): 3, (3, True): 2, (4, True): 1}
DEAD = "dead"
parametrize_dying_limits = pytest.mark.parametrize(("doomed", "diehard"), DYING_LIMITS)


def set_condition_level(driver, key, value):
    return driver.run_action(lambda update: effects.set_level(update, key, value))


def create_pf2e_character(wounded=0, doomed=0, **fields):
    return set_condition_level(
        set_condition_level(CharacterDriver("pf2e", 30, **fields), "wounded", wounded), "doomed", doomed
    )


def create_dying_character(value, wounded=0, doomed=0, **fields):
    return set_condition_level(
        create_pf2e_character(0, doomed, **fields).apply_hit(30).edit_fields(dying=value), "wounded", wounded
    )


def get_dying_state(driver):
    return DEAD if driver.is_dead else (driver.status, driver.dying, effects.get_level(driver.character, "wounded"))


def get_expected_state(value, wounded, limit):
    if value >= limit:
        return DEAD
    return ("dying", value, wounded) if value > 0 else ("stable", 0, wounded + 1)


def use_heroic_recovery(driver):
    return driver.run_action(driver.rules.dying.escape_death)


@parametrize_dying_limits
def test_initial_dying_value_after_drop(doomed, diehard):
    for wounded, (critical, start) in product(range(6), [(False, 1), (True, 2)]):
        expected_state = get_expected_state(start + wounded, wounded, DYING_LIMITS[doomed, diehard])
        assert (
            get_dying_state(create_pf2e_character(wounded, doomed, diehard=diehard).apply_hit(30, critical=critical))
            == expected_state
        )
        stable = create_pf2e_character(wounded, doomed, diehard=diehard).edit_fields(
            hp=0, status=create_dying_character(1).roll_death_save(rolls=[20]).status
        )
        assert get_dying_state(stable.apply_hit(1, critical=critical)) == expected_state


@parametrize_dying_limits
def test_dying_value_transitions(doomed, diehard):
    limit = DYING_LIMITS[doomed, diehard]
    for value, wounded in product(range(1, limit), range(5)):
        fields = {"value": value, "wounded": wounded, "doomed": doomed, "diehard": diehard}
        for face, change in expand_ranges(RECOVERY_CHECKS[value]):
            assert get_dying_state(
                create_dying_character(**fields).roll_death_save(rolls=[face])
            ) == get_expected_state(value + change, wounded, limit), (
                fields,
                face,
            )
        for face, change in expand_ranges([(1, 5 + value, +1), (6 + value, 14 + value, 0), (15 + value, 20, -value)]):
            assert get_dying_state(create_dying_character(**fields).give_first_aid(rolls=[face])) == get_expected_state(
                value + change, wounded, limit
            ), (
                fields,
                face,
            )
        assert get_dying_state(create_dying_character(**fields).apply_hit(1)) == get_expected_state(
            value + 1, wounded, limit
        )
        assert get_dying_state(create_dying_character(**fields).apply_hit(1, critical=True)) == get_expected_state(
            value + 2, wounded, limit
        )
        assert get_dying_state(create_dying_character(**fields).apply_healing(1)) == ("able", 0, wounded + 1)
        assert get_dying_state(use_heroic_recovery(create_dying_character(**fields))) == ("stable", 0, wounded)


def compute_death_probability(start, limit):
    """Return the probability of reaching dying `limit` from dying `start`, over every face of 200 checks."""
    probabilities = {start: 1.0}
    death_probability = 0.0
    for _ in range(200):
        previous = probabilities
        probabilities = dict.fromkeys(range(1, limit), 0.0)
        for value, probability in previous.items():
            for _, change in expand_ranges(RECOVERY_CHECKS[value]):
                if value + change >= limit:
                    death_probability += probability / 20
                elif value + change > 0:
                    probabilities[value + change] += probability / 20
    return death_probability


@parametrize_dying_limits
@pytest.mark.parametrize("secret", ["false", "true"])
def test_odds_match_enumerated_probability(doomed, diehard, secret):
    assert compute_death_probability(1, 4) == pytest.approx(0.308, abs=5e-4)
    limit = DYING_LIMITS[doomed, diehard]
    for value in range(1, limit):
        driver = create_dying_character(value, 1, doomed, diehard=diehard, settings={"secret_saves": secret})
        odds = OddsCalculator(driver.context, driver.character).baseline_forecast
        assert odds.death_probability == pytest.approx(
            compute_death_probability(value, limit), abs=1e-3 if odds.run_count else 1e-5
        )
        assert not odds.run_count or limit == 5  # a limit of 5 may be simulated


def test_first_aid_odds_include_critical_failure():
    driver = create_dying_character(1)
    odds = OddsCalculator(driver.context, driver.character).forecast_after(
        lambda update: driver.rules.health.apply_first_aid(update, SkillCheck())
    )
    assert odds.death_probability == pytest.approx(
        6 / 20 * compute_death_probability(2, 4) + 9 / 20 * compute_death_probability(1, 4), abs=1e-3
    )


def test_doomed_kills_when_dying_limit_is_reached():
    assert set_condition_level(create_dying_character(2), "doomed", 2).is_dead
    assert not set_condition_level(create_dying_character(2), "doomed", 1).is_dead
    assert create_pf2e_character(doomed=4).is_dead
    assert create_pf2e_character(doomed=4, diehard=True).edit_fields(diehard=False).is_dead


def test_massive_damage_is_twice_max_hp_and_prevents_heroic_recovery():
    assert create_pf2e_character().apply_hit(59).state == create_dying_character(1).apply_hit(59).state == (0, "dying")
    for driver in (
        create_pf2e_character().apply_hit(60),
        create_dying_character(1).apply_hit(60),
        create_dying_character(1).kill_character(),
        create_pf2e_character(doomed=4),
    ):
        assert driver.is_dead
        with pytest.raises(UserError):
            use_heroic_recovery(driver)


def test_heroic_recovery_reverses_death_by_dying_value():
    secret = (
        create_dying_character(2, 1, 1, settings={"secret_saves": "true"})
        .roll_death_save(rolls=[5])
        .confirm_fatal_roll()
    )
    for driver in (
        create_dying_character(2, 1, 1).apply_hit(1),
        create_dying_character(2, 1, 1).roll_death_save(rolls=[5]),
        create_dying_character(2, 1, 1).give_first_aid(rolls=[1]),
        create_pf2e_character(1, 2).apply_hit(30),
        secret,
    ):
        assert driver.is_dead
        assert get_dying_state(use_heroic_recovery(driver)) == ("stable", 0, 1)
        assert effects.get_level(driver.character, "doomed")
        assert not driver.fatal_rolls
        assert driver.apply_healing(3).state == (3, "able")


def test_heroic_recovery_is_rejected_after_later_change():
    for driver in (
        create_dying_character(3).apply_hit(1).edit_fields(temp_hp=1),
        create_dying_character(3).apply_hit(1).revive_character(),
        create_dying_character(1).roll_death_save(rolls=[11]),
        create_pf2e_character(),
    ):
        with pytest.raises(UserError):
            use_heroic_recovery(driver)


def test_stable_character_wakes_after_1d4_hours():
    driver = create_dying_character(1).roll_death_save(rolls=[11], random_rolls=[3])
    assert driver.advance_time(3 * HOUR - 6).state == (0, "stable")
    assert (get_dying_state(driver.advance_time(6)), driver.hp) == (("able", 0, 1), 1)


@pytest.mark.parametrize(("dc", "bonus_healing"), [(15, 0), (20, 10), (30, 30), (40, 50)])
def test_treat_wounds_result_by_degree_of_success(dc, bonus_healing):
    def treat_wounds(margin, *, rolls=()):
        driver = set_condition_level(CharacterDriver("pf2e", 200).apply_hit(100), "wounded", 2).treat_injuries(
            rolls=rolls, dc=dc, bonus=dc + margin - rolls[0]
        )
        return driver.hp - 100, effects.get_level(driver.character, "wounded")

    assert (
        treat_wounds(10, rolls=[10, 1, 2, 3, 4]) == treat_wounds(0, rolls=[20, 1, 2, 3, 4]) == (10 + bonus_healing, 0)
    )
    assert (
        treat_wounds(9, rolls=[10, 3, 4])
        == treat_wounds(0, rolls=[10, 3, 4])
        == treat_wounds(-1, rolls=[20, 3, 4])
        == (7 + bonus_healing, 0)
    )
    assert treat_wounds(-1, rolls=[10]) == treat_wounds(-9, rolls=[10]) == treat_wounds(0, rolls=[1]) == (0, 2)
    assert treat_wounds(-10, rolls=[10, 5]) == treat_wounds(-1, rolls=[1, 5]) == (-5, 2)


def test_treat_wounds_has_one_hour_cooldown_after_failure():
    driver = create_pf2e_character().apply_hit(20).treat_injuries(rolls=[10]).advance_time(HOUR - 6)
    with pytest.raises(UserError, match="within the hour"):
        driver.treat_injuries(rolls=[15, 1, 1])
    assert driver.advance_time(6).treat_injuries(rolls=[15, 1, 1]).hp == 12


def test_injury_table_is_rolled_only_on_nonfatal_drop():
    assert create_pf2e_character(table=INJURY_TABLE).apply_hit(30, rolls=[1, 2]).rolls
    assert not create_pf2e_character(3, table=INJURY_TABLE).apply_hit(30).rolls


@pytest.mark.parametrize(("bonus", "breakdown"), [(-1, "− 1 = 9"), (0, "+ 0 = 10"), (1, "+ 1 = 11")])
def test_check_breakdown_shows_signed_bonus(bonus, breakdown):
    assert (
        f"{breakdown} vs DC 15"
        in create_pf2e_character().apply_hit(20).treat_injuries(rolls=[10], bonus=bonus).public_text
    )


def test_treat_wounds_rolls_d8s():
    assert create_pf2e_character().apply_hit(20).treat_injuries(rolls=[15, 8, 8]).dice.sides == [20, 8, 8]


@pytest.mark.parametrize("secret", ["false", "true"])
def test_player_first_aid_on_npc_shows_roll_but_not_dc(secret):
    driver = (
        create_pf2e_character(owner_id=None, settings={"secret_saves": secret})
        .apply_hit(30)
        .give_first_aid(rolls=[12], by_player=True)
    )
    text = driver.update.events[0].text
    assert ("d20 (12," in text, "DC" in text) == (True, False)
    assert "DC 16" in (driver.private_text if secret == "true" else driver.public_text)
