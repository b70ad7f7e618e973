"""The `archive` ruleset."""

import pytest

from bot.errors import UserError
from bot.rules.core.effect import NAMED, Effect
from tests.support.character_driver import DAY, YEAR, CharacterDriver, expand_ranges

# An integer result is a degree of dying; None means no change.
INJURY_ROLLS = [(1, 1, 3, 1), (2, 9, 2, "major"), (10, 14, 1, "minor"), (15, 19, "major", ""), (20, 20, "minor", "")]
FIRST_AID = [
    (1, 9, (None, None, None)),
    (10, 14, ("major", None, None)),
    (15, 19, ("minor", "major", None)),
    (20, 20, ("", "minor", "major")),
]
FORMAL_AID = [
    (1, 9, ("death", "death", "death")),
    (10, 14, ("major", "death", "death")),
    (15, 19, ("minor", "major", "death")),
    (20, 20, ("", "minor", "major")),
]
SESSION_DIE = {"major": [10], "minor": [4]}


def create_archive_character(**fields):
    return CharacterDriver("archive", 3, **fields)


def create_dying_character(degree=1, **fields):
    return create_archive_character(**fields).apply_hit(4).roll_injury(rolls=[{1: 10, 2: 2, 3: 1}[degree]], lethal=True)


def give_formal_aid(driver, *, rolls=()):
    return driver.run_action(driver.rules.recovery.apply_formal_aid, rolls=rolls)


def assert_recovered(driver, injury):
    assert (driver.state, driver.degree, driver.injury_keys) == ((3, "able"), 0, [injury] if injury else [])
    assert driver.dice.sides == [20, *SESSION_DIE.get(injury, [])]


def test_fourth_hit_downs_character_with_three_hp():
    driver = create_archive_character().apply_hit(3)
    assert (driver.state, driver.penalties) == ((0, "able"), [])
    assert (driver.apply_hit(1).state, driver.last_roll.state, driver.update.has_view_button) == (
        (0, "downed"),
        "asked",
        True,
    )
    assert list(driver.rules.injuries.get_prompt_choices(driver.character, driver.last_roll)) == [
        "lethal",
        "not lethal",
    ]
    assert "Incapacitated and prone" in driver.penalties[0]
    assert "lethal" not in driver.public_text


@pytest.mark.parametrize(
    ("create_character", "expected_hint"),
    [(lambda: create_archive_character().apply_hit(4), "ruling"), (create_dying_character, "/stabilize")],
)
def test_downed_character_ignores_hits_and_rejects_healing(create_character, expected_hint):
    driver = create_character()
    before = driver.character
    assert driver.apply_hit(9).character == before
    with pytest.raises(UserError, match=expected_hint):
        driver.apply_healing(1, "spell")


def test_healing_and_fight_end_restore_hp_when_able():
    assert create_archive_character().apply_hit(2).apply_healing(1).hp == 2
    assert create_archive_character().apply_hit(2).apply_healing(9).hp == 3
    assert create_archive_character().apply_hit(2).end_fight().hp == 3
    assert create_archive_character().end_fight().update.events == []
    assert create_archive_character().apply_hit(4).end_fight().state == (0, "downed")


def test_edit_clamps_hp():
    assert (create_archive_character().edit_fields(hp=9).hp, create_archive_character().edit_fields(hp=-1).state) == (
        3,
        (0, "able"),
    )


def test_mook_dies_when_downed():
    driver = create_archive_character(owner_id=None, mook=True).apply_hit(3)
    assert driver.status == "able"
    assert (driver.apply_hit(1).status, driver.rolls) == ("dead", ())


def test_injury_roll_requires_downed_status_and_intent():
    with pytest.raises(UserError, match="not downed"):
        create_archive_character().roll_injury(lethal=True)
    with pytest.raises(UserError, match="intent"):
        create_archive_character().apply_hit(4).roll_injury()


@pytest.mark.parametrize("lethal", [True, False])
@pytest.mark.parametrize(("face", "lethal_result", "nonlethal_result"), expand_ranges(INJURY_ROLLS))
def test_injury_table_results(face, lethal_result, nonlethal_result, lethal):
    result = lethal_result if lethal else nonlethal_result
    driver = (
        create_archive_character().apply_hit(4).roll_injury(rolls=[face, *SESSION_DIE.get(result, [])], lethal=lethal)
    )
    if isinstance(result, int):
        assert (driver.status, driver.degree) == ("dying", result)
    else:
        assert_recovered(driver, result)
    assert [roll.state for roll in driver.rolls] == ["rolled"]


@pytest.mark.parametrize("degree", [1, 2, 3])
@pytest.mark.parametrize(("face", "results"), expand_ranges(FIRST_AID))
def test_first_aid_table_results(face, results, degree):
    result = results[degree - 1]
    driver = create_dying_character(degree).give_first_aid(rolls=[face, *SESSION_DIE.get(result, [])], bonus=9)
    if result is None:
        assert (driver.status, driver.degree, driver.fatal_rolls) == ("dying", degree, [])
    else:
        assert_recovered(driver, result)


@pytest.mark.parametrize("degree", [1, 2, 3])
@pytest.mark.parametrize(("face", "results"), expand_ranges(FORMAL_AID))
def test_formal_aid_table_results(face, results, degree):
    result = results[degree - 1]
    driver = give_formal_aid(create_dying_character(degree), rolls=[face, *SESSION_DIE.get(result, [])])
    assert f"{(45, 70, 95)[degree - 1]}%" in driver.private_text
    if result == "death":
        assert driver.status == "dying"
        assert driver.confirm_fatal_roll().status == "dead"
    else:
        assert_recovered(driver, result)


def test_aid_requires_dying_status():
    with pytest.raises(UserError, match="not dying"):
        give_formal_aid(create_archive_character().apply_hit(4))
    with pytest.raises(UserError, match="not dying"):
        create_archive_character().apply_hit(4).give_first_aid()


def test_fatal_formal_aid_kills_npc_without_confirmation():
    assert give_formal_aid(create_dying_character(owner_id=None), rolls=[1]).status == "dead"


def test_pending_fatal_roll_blocks_aid_until_rerolled():
    driver = give_formal_aid(create_dying_character(), rolls=[1])
    with pytest.raises(UserError, match="to be confirmed"):
        driver.give_first_aid(rolls=[20])
    assert_recovered(driver.reroll_result(rolls=[20]), "")


def test_reroll_does_not_revive():
    assert give_formal_aid(create_dying_character(), rolls=[1]).kill_character().reroll_result().status == "dead"


def test_choices_depend_on_roll_kind():
    assert list(create_dying_character().roll_choices) == ["first", "second", "third", "major", "minor", "unhurt"]
    assert list(create_dying_character().give_first_aid(rolls=[1]).roll_choices) == [
        "no_change",
        "major",
        "minor",
        "unhurt",
    ]
    assert list(give_formal_aid(create_dying_character(), rolls=[1]).roll_choices) == [
        "death",
        "major",
        "minor",
        "unhurt",
    ]
    assert list(create_archive_character().add_injury("minor", rolls=[1]).roll_choices) == ["major", "minor"]
    assert create_dying_character().reroll_result(chosen="third").degree == 3
    assert create_dying_character().reroll_result(rolls=[2]).degree == 2


def test_player_requests_first_aid_once_per_dying_episode():
    driver = create_dying_character().give_first_aid(by_player=True)
    assert (
        driver.status,
        driver.last_roll.state,
        len(driver.rules.injuries.get_prompt_choices(driver.character, driver.last_roll)),
    ) == (
        "dying",
        "asked",
        1,
    )
    assert [roll.state for roll in driver.give_first_aid(rolls=[1]).rolls] == ["rolled"]
    with pytest.raises(UserError, match="Only the GM"):
        driver.give_first_aid(by_player=True)
    assert (
        driver.give_first_aid(rolls=[20])
        .apply_hit(4)
        .roll_injury(rolls=[1], lethal=False)
        .give_first_aid(by_player=True)
        .last_roll.state
        == "asked"
    )


def test_degree_does_not_increase_over_time():
    driver = create_dying_character(2).advance_time(YEAR).end_fight().end_session()
    assert (driver.status, driver.degree) == ("dying", 2)


def test_degree_and_odds_are_gm_only():
    driver = create_dying_character(3)
    other = create_dying_character(1)
    assert (driver.public_character, driver.public_text) == (other.public_character, other.public_text)
    assert (
        driver.rules.health.get_status_label(driver.character),
        driver.rules.health.get_status_label(driver.public_character),
    ) == (
        "Dying, degree 3",
        "Dying",
    )
    assert "95%" in driver.rules.list_facts(driver.character)[-1]
    assert driver.rules.list_facts(driver.public_character) == []


@pytest.mark.parametrize(("key", "sessions"), [("major", 10), ("major", 1), ("minor", 4)])
def test_injury_duration_counts_sessions(key, sessions):
    driver = create_archive_character().add_injury(key, rolls=[sessions]).advance_time(YEAR)
    for remaining_count in range(sessions, 0, -1):
        assert f"after {remaining_count} more session" in driver.injury_ending_text
        driver.end_session()
    assert driver.injury_keys == []


@pytest.mark.parametrize(("key", "dc"), [("major", 15), ("minor", 10)])
def test_treatment_is_limited_to_one_per_session(key, dc):
    driver = create_archive_character().add_injury(key, rolls=[4]).treat_injuries(rolls=[dc - 1])
    with pytest.raises(UserError, match="/session end"):
        driver.treat_injuries(rolls=[20])
    assert driver.end_session().treat_injuries(rolls=[dc]).injury_keys == []
    assert driver.public_text == ""
    assert create_archive_character().add_injury(key, rolls=[4]).treat_injuries(rolls=[2], dc=2).injury_keys == []


def test_treatment_rejects_ambiguous_injury():
    driver = (
        create_archive_character()
        .add_injury("major", rolls=[4])
        .add_injury("minor", rolls=[4])
        .add_injury("minor", rolls=[4])
    )
    with pytest.raises(UserError, match="major or minor"):
        driver.treat_injuries(rolls=[20])
    assert driver.treat_injuries(rolls=[20], key="minor").injury_keys == ["major", "minor"]


def test_permanent_injury_never_heals():
    driver = (
        create_archive_character().add_injury("major", rolls=[1]).update_injury_values(permanent=True).end_session()
    )
    assert (driver.injury_effect_text, driver.injury_ending_text) == ("It is permanent.", "until the GM removes it")
    with pytest.raises(UserError, match="no known injury"):
        driver.treat_injuries(rolls=[20])


@pytest.mark.parametrize(("key", "dc"), [("major", 15), ("minor", 10)])
def test_synthetic_injury_requires_repair(key, dc):
    driver = (
        create_archive_character(synthetic=True)
        .add_injury(key)
        .end_session()
        .treat_injuries(rolls=[dc - 1])
        .end_session()
    )
    assert driver.last_injury.name == f"{key.capitalize()} malfunction"
    assert f"DC {dc}" in driver.injury_ending_text
    assert driver.treat_injuries(rolls=[dc]).injury_keys == []
    assert "repaired" in driver.private_text


def test_synthetic_messages_use_machine_terms():
    driver = create_dying_character(synthetic=True)
    assert "core is leaking" in driver.public_text
    assert driver.rules.health.get_status_label(driver.public_character) == "Core leaking"
    assert "synthetic" in driver.rules.list_facts(driver.public_character)
    assert "repair" in driver.give_first_aid(rolls=[1]).public_text
    assert "mechanic" in give_formal_aid(driver, rolls=[10]).public_text
    assert "injury" not in driver.private_text.lower()


def test_becoming_synthetic_renames_injuries_and_stops_countdown():
    assert (
        create_archive_character()
        .add_injury("minor", rolls=[1])
        .edit_fields(synthetic=True)
        .end_session()
        .last_injury.name
        == "Minor malfunction"
    )


@pytest.mark.parametrize(
    ("seconds_dead", "fee"),
    [(10 * DAY, "no fee"), (10 * DAY + 1, " 1,000 gold"), (100 * YEAR, " 1,000 gold"), (100 * YEAR + 1, "25,000 gold")],
)
def test_visitor_revival_fee_depends_on_time_dead(seconds_dead, fee):
    driver = (
        create_archive_character()
        .add_injury("major", rolls=[1])
        .advance_time(20 * DAY)
        .apply_hit(4)
        .kill_character()
        .advance_time(seconds_dead)
        .end_session()
        .revive_character()
    )
    assert fee in driver.public_text
    assert (driver.state, driver.injury_keys) == ((3, "able"), ["major"])
    assert not any(roll.state == "asked" for roll in driver.rolls)


@pytest.mark.parametrize(
    ("payment", "expected_text"),
    [(None, "in gold"), ("gold", "in gold"), ("lunar contract", "by lunar contract"), ("barter", "by barter")],
)
def test_revival_reports_payment_method(payment, expected_text):
    assert (
        f"paid {expected_text}"
        in create_archive_character().kill_character().advance_time(YEAR).revive_character(payment).public_text
    )


def test_staff_revival_is_free_and_shows_death_note():
    settings = {"staff_death_note": "See the Curator"}
    driver = create_archive_character(staff=True, settings=settings).kill_character()
    assert "See the Curator" in driver.public_text
    assert "See the Curator" in driver.advance_time(YEAR).revive_character().public_text
    assert "gold" not in driver.public_text
    assert "Curator" not in create_archive_character(settings=settings).kill_character().public_text


def test_incapacitation_penalty_names_dying_status():
    assert create_dying_character().penalties[0].endswith("movement (dying)")
    assert create_dying_character(synthetic=True).penalties[0].endswith("movement (core leaking)")


def test_pending_ruling_contains_question():
    assert "lethal" in create_archive_character().apply_hit(4).last_roll.outcome


def test_healing_wakes_unconscious_regenerating_character():
    troll = CharacterDriver("archive", 3, effects=(Effect(NAMED, "Regeneration", healing="1", stopped_by=("fire",)),))
    assert troll.apply_hit(9).state == (0, "unconscious")
    assert troll.apply_healing(2).state == (2, "able")
