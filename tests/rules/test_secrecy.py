"""Games that differ only in secret state must have identical public output."""

from random import Random

import pytest
from msgspec.structs import replace

from bot.errors import UserError
from bot.rules import RULESETS
from bot.rules.core.character import Character, Injury, PrivateRoll
from bot.rules.core.effect import ConcentrationCheck, Effect
from bot.rules.core.public_view import build_public_view
from bot.rules.dice.roller import DiceRoller
from tests.support.character_driver import DAY, CharacterDriver
from tests.support.party_factories import INJURY_TABLE


def get_public_output(driver):
    return driver.public_character, driver.public_text, driver.update.has_view_button


@pytest.mark.parametrize("faces", [(6, 1, 1), (5,), (4, 1)])
@pytest.mark.parametrize("rules", ["fortitude", "mixed"])
def test_injury_without_bleeding_is_indistinguishable_from_passed_save(rules, faces):
    injured, uninjured = (
        CharacterDriver(rules, 23, fort=4).apply_hit(29, rolls=[20, *injury_faces], type="slashing")
        for injury_faces in (faces, (20,))
    )
    assert injured.injuries
    assert get_public_output(injured) == get_public_output(uninjured)
    assert get_public_output(injured.apply_healing(99)) == get_public_output(uninjured.apply_healing(99))


def test_pending_death_is_indistinguishable_from_lost_eye():
    fatally_injured, uninjured = (CharacterDriver("fortitude", 100).apply_hit(122, rolls=[1, face]) for face in (1, 15))
    assert (fatally_injured.injury_keys, uninjured.injury_keys) == (["lethal_injury"], ["lost_eye"])
    assert get_public_output(fatally_injured) == get_public_output(uninjured)


def test_bleeding_is_public_without_its_injury():
    shaken = CharacterDriver("fortitude", 23).add_injury("shaken")
    cut = CharacterDriver("fortitude", 23).apply_hit(0).add_injury("cool_scar", rolls=[1])
    assert shaken.public_character == cut.public_character
    assert [wound.value for wound in cut.public_character.wounds] == [1]


@pytest.mark.parametrize(
    ("key", "face", "expected_stats"),
    [("niggling_wound", 1, (21, 14, 4)), ("niggling_wound", 2, (23, 14, 2)), ("niggling_injury", 3, (23, 12, 3))],
)
def test_stat_loss_is_public_before_and_after_reveal(key, face, expected_stats):
    driver = CharacterDriver("fortitude", 23, con=14, fort=4).add_injury(key, rolls=[face])
    assert (
        driver.public_character.max_hp,
        driver.public_driver.con,
        driver.public_driver.fort,
        driver.public_character.injuries,
        driver.public_character.scars,
    ) == (*expected_stats, (), ())
    public = driver.reveal_results().public_driver
    assert (public.max_hp, public.con, public.fort, len(public.injuries), len(public.scars)) == (*expected_stats, 1, 1)


@pytest.mark.parametrize("faces", [(1,), (3,), (5,), (7,), (9,), (16,), (21,), (26, 1), (31,), (46, 1), (66,), (71,)])
def test_lingering_injury_is_indistinguishable_from_no_injury(faces):
    injured, uninjured = (
        CharacterDriver("lingering", 20).apply_hit(20, rolls=injury_faces) for injury_faces in (faces, (90,))
    )
    assert get_public_output(injured) == get_public_output(uninjured)
    for action in (
        lambda driver: driver.apply_healing(5),
        lambda driver: driver.run_action(
            lambda update: driver.rules.recovery.apply_strain(update, None), dice=DiceRoller(Random(1))
        ),
        lambda driver: driver.end_fight().end_fight().end_fight(),
        lambda driver: driver.set_care(tended=True, resting=True).advance_time(90 * DAY),
        lambda driver: driver.apply_healing(20, "spell"),
    ):
        assert get_public_output(action(injured)) == get_public_output(action(uninjured))


def test_archive_injury_is_indistinguishable_from_no_injury():
    injured, uninjured = (
        CharacterDriver("archive", 3).apply_hit(4).roll_injury(rolls=faces, lethal=False) for faces in ((2, 1), (20,))
    )
    assert get_public_output(injured) == get_public_output(uninjured)
    assert get_public_output(injured.end_session()) == get_public_output(uninjured.end_session())


@pytest.mark.parametrize(("rules", "key"), [("lingering", "ringing_ears"), ("archive", "minor")])
def test_revealed_injury_keeps_duration_secret(rules, key):
    short, long = (CharacterDriver(rules, 3).add_injury(key, rolls=[face]).reveal_results() for face in (1, 4))
    assert get_public_output(short) == get_public_output(long)


def test_cure_progress_is_secret():
    driver = (
        CharacterDriver("lingering", 20)
        .add_injury("open_wound")
        .treat_injuries(rolls=[20])
        .add_injury("skull_fracture")
        .add_injury("blurred_vision")
        .reveal_results()
    )
    public = driver.set_care(resting=True).advance_time(60).public_character
    assert {key for injury in public.injuries for key in injury.ruleset_values} == {"checked_at"}
    assert {injury.fights_left for injury in public.injuries} == {None}


@pytest.mark.parametrize(
    "action",
    [
        lambda dice: CharacterDriver("fortitude", 23).apply_hit(23, dice=dice(rolls=[20, 20])),
        lambda dice: CharacterDriver("lingering", 20).apply_hit(20, dice=dice(rolls=[90])),
        lambda dice: (
            CharacterDriver("5e", 9, settings={"secret_saves": "true"})
            .apply_hit(9)
            .roll_death_save(dice=dice(rolls=[20]))
        ),
        lambda dice: CharacterDriver("lingering", 20).add_injury("ringing_ears", dice=dice(rolls=[1])),
        lambda dice: CharacterDriver("fortitude", 20).add_injury("lost_digits", dice=dice(rolls=[1])),
        lambda dice: CharacterDriver("archive", 3).add_injury("major", dice=dice(rolls=[1])),
        lambda dice: CharacterDriver("5e", 9, table=INJURY_TABLE).apply_hit(9, dice=dice(rolls=[1])),
        lambda dice: CharacterDriver("5e", 9, table=INJURY_TABLE).add_injury("cut", dice=dice(rolls=[1])),
        lambda dice: (
            CharacterDriver("archive", 3)
            .apply_hit(4)
            .run_action(lambda update: update.rules.injuries.roll_injury(update, lethal=True), dice=dice(rolls=[1]))
        ),
        lambda dice: (
            CharacterDriver("lingering", 9)
            .add_injury("skull_fracture")
            .run_action(lambda update: update.rules.recovery.apply_strain(update, 0), dice=dice(rolls=[1]))
        ),
    ],
)
def test_player_cannot_type_private_die(action):
    with pytest.raises(UserError, match="your own open rolls"):
        action(lambda rolls: DiceRoller(Random(0), rolls, by_gm=False))


def test_player_typed_face_applies_only_to_public_save():
    driver = CharacterDriver("fortitude", 23, fort=30).apply_hit(23, dice=DiceRoller(Random(0), [7], by_gm=False))
    assert "d20 (7, typed)" in driver.public_text
    assert "typed" not in driver.private_text


def test_player_check_on_npc_shows_roll_but_not_dc():
    event = (
        CharacterDriver("5e", 9, owner_id=None).apply_hit(9).give_first_aid(rolls=[12], by_player=True).update.events[0]
    )
    assert ("d20 (12," in event.text, "DC" in event.text, event.numeric_detail) == (True, False, "DC 10")
    assert (
        "d20"
        not in CharacterDriver("5e", 9, owner_id=None).apply_hit(9).give_first_aid(rolls=[12]).update.events[0].text
    )


@pytest.mark.parametrize("rules", ["mixed", "fortitude", "lingering", "archive", "5e", "pf2e", "osr"])
def test_public_view_equals_character_without_secrets(rules):
    driver = CharacterDriver(rules, 9, settings={"secret_saves": "true"}).apply_hit(1)
    assert driver.public_character == driver.character


def test_secret_saves_setting_hides_save_counts():
    driver = CharacterDriver("5e", 9).apply_hit(9).roll_death_save(rolls=[2]).roll_death_save(rolls=[10])
    assert (driver.public_character.status, driver.public_driver.failures, driver.public_driver.successes) == (
        "dying",
        1,
        1,
    )
    driver.settings = {"secret_saves": "true"}
    assert (driver.public_character.status, driver.public_driver.failures, driver.public_driver.successes) == (
        "dying",
        0,
        0,
    )


def test_mortal_wound_flag_is_public():
    assert CharacterDriver("fortitude", 9).add_injury("mortally_wounded").public_character.wounds[0].mortal


def test_check_on_unrevealed_npc_injury_is_private():
    assert (
        CharacterDriver("lingering", 9, owner_id=None)
        .add_injury("open_wound")
        .treat_injuries(rolls=[3], by_player=True)
        .public_text
        == ""
    )


PUBLIC_FIELDS = {
    Character: "id name hp base_max_hp owner_id mook hidden scene_id retired retired_at resist immune vulnerable "
    "ruleset_values status status_started_at temp_hp effects concentration_checks injuries scars care saves traits",
    Injury: "id key name started_at revealed row body_part severed digits thumb detail note losses ruleset_values ",
    Effect: "kind name value mortal id note concentration damage healing stopped_by save_dc save_bonus resist "
    "immune vulnerable max_hp ticks_at_turn_end fades until ends_at turn starts_late next_phase "
    "is_stopped tick_decrement is_doubled "
    "interval_seconds next_tick_at max_hp_per_tick levels_per_tick required_successes success_count",
}
PUBLIC_VALUES = (
    "con fort level synthetic staff aid_called con_damage healing_since healing_doubled knocked_out hit_die "
    "hit_dice_spent has_rested diehard treated_at initiative endurance_spent ferocity_ready_at shield_damage ac"
)
PUBLIC_INJURY_VALUES = "seen_successes unseen_checks aid permanent checked_at faded mending"


def create_populated_struct(struct_type, **overrides):
    """Return a `struct_type` with a sentinel in every field not in `overrides`, so that new fields are tested too."""
    return struct_type(**dict.fromkeys(struct_type.__struct_fields__, ("secret",)) | overrides)


def get_unchanged_fields(public, original):
    return {name for name in original.__struct_fields__ if getattr(public, name) == getattr(original, name)}


def test_only_listed_fields_are_public():
    injury = create_populated_struct(Injury, id=5, ruleset_values={})
    effect = create_populated_struct(Effect, injury_id=9, secret=False)
    character = create_populated_struct(
        Character, ruleset_values={}, effects=(effect,), injuries=(injury,), scars=(), rolls=(PrivateRoll("added"),)
    )
    checks = (ConcentrationCheck(1, 0, 10, secret=False),)
    character = replace(character, concentration_checks=checks, traits=("evasion",))
    public = build_public_view(CharacterDriver("fortitude", 1).context, character)
    assert get_unchanged_fields(public, character) | {"effects", "injuries"} == set(PUBLIC_FIELDS[Character].split())
    assert get_unchanged_fields(public.injuries[0], injury) | {"revealed"} == set(PUBLIC_FIELDS[Injury].split())
    assert get_unchanged_fields(public.effects[0], effect) - {"secret"} == set(PUBLIC_FIELDS[Effect].split())


def test_only_listed_stats_and_variables_are_public():
    assert {key for rules in RULESETS.values() for key in rules.public_keys} == set(PUBLIC_VALUES.split())
    assert {key for rules in RULESETS.values() for key in rules.public_injury_keys} == set(PUBLIC_INJURY_VALUES.split())
    assert (
        "undeclared"
        not in CharacterDriver("5e", 9)
        .edit_fields(hp=1)
        .run_action(lambda update: update.update_fields(ruleset_values={"undeclared": 1}))
        .public_character.ruleset_values
    )
