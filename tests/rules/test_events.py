"""The kind, text and visibility of the events that each action emits."""

import pytest

from tests.support.character_driver import DAY, HOUR, CharacterDriver
from tests.support.party_factories import INJURY_TABLE


def create_character(rules="fortitude", **fields):
    return CharacterDriver(rules, 20, con=14, **fields)


def create_dropped_character(rules, **fields):
    faces = {"lingering": (90,), "5e": ()}.get(rules, (1, 20))
    return create_character(rules, **fields).apply_hit(20, rolls=faces)


def create_disabled_character():
    return create_character().apply_hit(20, rolls=[20, 20])


def create_downed_archive_character(**fields):
    return CharacterDriver("archive", 3, **fields).apply_hit(4)


def apply_death_effect(driver, *, saved, rolls=()):
    return driver.run_action(lambda update: driver.rules.health.apply_death_effect(update, saved=saved), rolls=rolls)


# Each case is (scenario, expected events). An event is its kind, in upper case if secret, then a substring of its text.
CASES = [
    (lambda: create_character().apply_healing(2, "temporary").apply_hit(1), ["note absorb 1"]),
    (lambda: create_character().apply_healing(2, "temporary").apply_healing(2, "temporary"), ["note Keeps 2"]),
    (lambda: create_dropped_character("fortitude"), ["roll Loses consciousness", "note Injury save", "ROLL No injury"]),
    (lambda: create_dropped_character("mixed").apply_hit(1), []),
    (lambda: create_disabled_character().apply_hit(1, rolls=[20]), ["roll Stays conscious"]),
    (
        lambda: create_character("mixed").apply_hit(19).apply_hit(1, rolls=[1]),
        ["roll Loses consciousness", "status dying"],
    ),
    (
        lambda: create_dropped_character("mixed").give_first_aid(rolls=[15]),
        ["roll Heal check succeeds", "status stable"],
    ),
    (lambda: create_disabled_character().apply_strain(rolls=[20]), ["note loses 1 HP", "roll Stays"]),
    (lambda: create_disabled_character().apply_healing(1), ["status back in action"]),
    (
        lambda: create_character().add_injury("shaken").advance_round(rolls=[21]),
        ["roll d100 (21, typed), stops on 20", "blood Bleeds 1 damage"],
    ),
    (
        lambda: create_character().add_injury("shaken").apply_healing(1, "spell"),
        ["blood The bleeding stops", "NOTE Shaken wears off"],
    ),
    (
        lambda: (
            create_character()
            .add_injury("mortally_wounded")
            .add_injury("lost_limb", rolls=[1])
            .give_first_aid(rolls=[15])
        ),
        ["roll succeeds", "blood Some of"],
    ),
    (
        lambda: create_character().add_injury("mortally_wounded").give_first_aid(rolls=[15]),
        ["roll succeeds", "blood Still bleeding"],
    ),
    (lambda: create_character().change_con(-1), ["note Loses Constitution 14 → 13"]),
    (lambda: create_character().change_con(-14), ["note 14 → 0", "death Dies Constitution 0"]),
    (lambda: create_character().change_con(-14).change_con(1), ["note Regains Constitution 0 → 1", "status Returns"]),
    (
        lambda: apply_death_effect(create_character(), saved=True),
        ["note Death effect the save was made: 2", "note Loses"],
    ),
    (
        lambda: apply_death_effect(create_character(), saved=False, rolls=[1, 1, 1, 2]),
        ["roll d6 (2, typed): 5", "note Loses"],
    ),
    (lambda: create_disabled_character().treat_injuries(rolls=[15]), ["roll Long-term care succeeds", "note twice"]),
    (lambda: create_disabled_character().advance_time(DAY, rolls=[10]), ["roll Starts to heal d100 (10,"]),
    (lambda: create_disabled_character().advance_time(DAY, rolls=[11, 20]), ["roll loses 1 HP", "roll Stays"]),
    (lambda: create_dropped_character("fortitude").advance_time(HOUR, rolls=[11]), ["roll loses 1 HP"]),
    (
        lambda: create_dropped_character("fortitude").set_care(tended=True).advance_time(HOUR, rolls=[11]),
        ["roll Stays unconscious d100"],
    ),
    (lambda: create_character().apply_hit(5).advance_time(2 * DAY), ["note Heals naturally 2 HP"]),
    (lambda: create_character().add_injury("lethal_injury"), ["ROLL Lethal Injury", "RULING confirm"]),
    (lambda: create_character().kill_character().revive_character(), ["status Returns to life"]),
    (lambda: create_dropped_character("lingering"), ["status Falls unconscious", "note Injury", "ROLL d100 (90,"]),
    (
        lambda: create_dropped_character("lingering").give_first_aid(rolls=[15]),
        ["roll First aid succeeds", "status stable"],
    ),
    (lambda: create_dropped_character("lingering").apply_healing(1), ["status Wakes"]),
    (lambda: create_dropped_character("lingering").roll_death_save(rolls=[9]), ["roll failure d20 (9,"]),
    (
        lambda: create_dropped_character("lingering", settings={"secret_saves": "true"}).roll_death_save(rolls=[9]),
        ["note Death save", "ROLL failure d20 (9,"],
    ),
    (lambda: create_character("lingering").add_injury("lost_eye"), ["ROLL Lose an eye (right eye): −2"]),
    (lambda: create_character("lingering").add_injury("ringing_ears", rolls=[3]), ["ROLL d6 (3, typed): 3 days"]),
    (lambda: create_character("lingering").add_injury("limp").reveal_results(), ["note Limp: "]),
    (lambda: create_character("lingering").add_injury("limp").apply_healing(16, "spell"), ["NOTE Limp is cured"]),
    (
        lambda: create_character("lingering").add_injury("broken_arm").treat_injuries(rolls=[10], medic=True),
        ["ROLL with Medicine", "NOTE is set"],
    ),
    (
        lambda: create_character("lingering").add_injury("broken_arm").reveal_results().treat_injuries(rolls=[1]),
        ["roll Knowledge check fails"],
    ),
    (
        lambda: create_character("lingering").add_injury("open_wound").reveal_results().advance_time(HOUR),
        ["blood Open Wound Loses 1 HP"],
    ),
    (
        lambda: create_character("lingering").add_injury("festering_wound").advance_time(DAY),
        ["blood Loses 2 max HP", "NOTE Festering"],
    ),
    (
        lambda: create_character("5e", table=INJURY_TABLE).add_injury("cut", rolls=[3]).advance_round(),
        ["blood Bleeds 3 damage"],
    ),
    (lambda: create_character("5e").apply_hit(41), ["status instant death 21 over"]),
    (lambda: create_dropped_character("5e").apply_hit(1), ["note 1 failed death save"]),
    (lambda: create_dropped_character("5e").apply_hit(1, critical=True), ["note 2 failed death saves"]),
    (lambda: create_dropped_character("5e").give_first_aid(rolls=[10]), ["roll succeeds", "status stable"]),
    (
        lambda: (
            create_dropped_character("5e")
            .roll_death_save(rolls=[10])
            .roll_death_save(rolls=[10])
            .roll_death_save(rolls=[10])
        ),
        ["roll success", "status stable"],
    ),
    (lambda: create_dropped_character("5e").give_first_aid(rolls=[10]).advance_time(HOUR), ["status Wakes with 1 HP"]),
    (create_downed_archive_character, ["status downed", "RULING lethal"]),
    (
        lambda: create_downed_archive_character().roll_injury(rolls=[1], lethal=True),
        ["ROLL third degree d20 (1, typed); intent lethal", "status dying"],
    ),
    (
        lambda: create_downed_archive_character().roll_injury(rolls=[2, 3], lethal=False),
        ["ROLL lasts 3 sessions", "status Gets back up"],
    ),
    (
        lambda: create_downed_archive_character().roll_injury(rolls=[1], lethal=True).give_first_aid(rolls=[1]),
        ["note First aid", "ROLL degree 3", "note no effect"],
    ),
    (
        lambda: create_downed_archive_character().roll_injury(rolls=[1], lethal=True).give_first_aid(by_player=True),
        ["note waiting", "RULING your roll"],
    ),
    (
        lambda: CharacterDriver("archive", 3).add_injury("minor", rolls=[1]).reroll_result(rolls=[1], chosen="major"),
        ["ROLL Major injury"],
    ),
    (
        lambda: CharacterDriver("archive", 3).add_injury("minor", rolls=[1]).reveal_results(),
        ["note Minor injury: A nuisance"],
    ),
]


@pytest.mark.parametrize(("run_scenario", "expected"), CASES)
def test_action_emits_expected_events(run_scenario, expected):
    events = run_scenario().update.events
    assert [event.kind.upper() if event.secret else event.kind for event in events] == [
        line.split()[0] for line in expected
    ]
    for event, line in zip(events, expected, strict=True):
        assert line.partition(" ")[2] in f"{event.text} {event.numeric_detail}"


@pytest.mark.parametrize(
    ("run_scenario", "expected_text"),
    [
        (lambda: create_dropped_character("fortitude"), "to wake"),
        (create_disabled_character, "to start healing"),
        (lambda: create_character(level=3).apply_hit(5), "Heals 3 HP"),
        (lambda: create_dropped_character("5e").give_first_aid(rolls=[10]), "1 HP"),
        (lambda: create_character("lingering").add_injury("broken_leg"), "Broken foot or leg"),
        (lambda: create_character("lingering").add_injury("open_wound"), "Open Wound"),
        (lambda: create_character("lingering").add_injury("skull_fracture").set_care(resting=True), "Skull Fracture"),
    ],
)
def test_scheduled_event_has_description(run_scenario, expected_text):
    driver = run_scenario()
    (scheduled_event,) = driver.scheduled_events
    assert expected_text in scheduled_event.description


def test_restriction_is_listed_once_with_source():
    assert create_character("lingering").add_injury("limp").add_injury("limp").penalties == [
        "Speed one level lower (Limp)"
    ]
    assert create_downed_archive_character().penalties[0].endswith("movement (downed)")
    assert create_disabled_character().penalties[1] == "A standard or strenuous action costs 1 HP (disabled)"


def test_strain_always_has_view_button():
    assert create_character("lingering").apply_strain().update.has_view_button
