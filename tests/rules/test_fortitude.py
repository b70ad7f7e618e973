"""The `fortitude` ruleset in combat: saves, the death threshold, bleeding, healing and Constitution."""

import pytest

from bot.errors import UserError
from bot.rules.mechanics import bleeding
from tests.support.character_driver import HOUR, CharacterDriver


def create_fortitude_character(**fields):
    return CharacterDriver("fortitude", 23, **{"con": 14, "fort": 4} | fields)


def create_mortally_wounded_character(**fields):
    return create_fortitude_character(**fields).apply_hit(39, rolls=[20, 1])


def test_one_hp_is_able_without_rolls():
    assert create_fortitude_character().apply_hit(22).state == (1, "able")


@pytest.mark.parametrize(
    ("damage", "face", "status"),
    [(23, 6, "disabled"), (23, 5, "unconscious"), (29, 12, "disabled"), (29, 11, "unconscious")],
)
def test_save_dc_is_ten_plus_hp_below_zero(damage, face, status):
    driver = create_fortitude_character().apply_hit(damage, rolls=[face, 20])
    assert driver.state == (23 - damage, status)
    assert f"d20 ({face}, typed) + 4 = {face + 4} vs DC {damage - 13}" in driver.public_text
    assert ("Stays conscious" in driver.public_text) == (status == "disabled")


def test_natural_one_and_twenty_have_no_special_effect():
    assert create_fortitude_character(fort=9).apply_hit(23, rolls=[1, 1]).status == "disabled"
    driver = create_fortitude_character(fort=-11).apply_hit(22).apply_hit(1, rolls=[20])
    assert driver.status == "unconscious"
    assert "− 11 = 9" in driver.public_text


def test_injury_save_requires_three_damage():
    assert not create_fortitude_character().apply_hit(22).apply_hit(2, rolls=[20]).update.has_view_button
    driver = create_fortitude_character().apply_hit(22).apply_hit(3, rolls=[20, 4])
    assert (driver.injury_keys, driver.update.has_view_button) == (["shaken"], True)


def test_unconscious_character_rolls_only_injury_save():
    driver = create_fortitude_character().apply_hit(23, rolls=[1, 20]).apply_hit(3, rolls=[5])
    assert (driver.state, driver.injury_keys) == ((-3, "unconscious"), ["shaken"])


def test_absorbed_damage_does_not_count_toward_injury_save():
    assert create_fortitude_character().apply_hit(22).apply_healing(2, "temporary").apply_hit(4, rolls=[20]).state == (
        -1,
        "disabled",
    )


def test_hit_without_hp_loss_triggers_no_save():
    driver = create_fortitude_character().apply_hit(23, rolls=[20, 20]).apply_healing(5, "temporary")
    assert driver.apply_hit(5).apply_hit(0).state == (0, "disabled")


@pytest.mark.parametrize(("max_hp", "con", "lowest_hp"), [(23, 14, -23), (6, 14, -14)])
def test_character_survives_at_death_threshold(max_hp, con, lowest_hp):
    driver = CharacterDriver("fortitude", max_hp, con=con, fort=40).apply_hit(max_hp - lowest_hp, rolls=[1, 1])
    assert driver.state == (lowest_hp, "disabled")
    assert driver.rules.health.get_minimum_hp(driver.character) == lowest_hp
    assert driver.apply_hit(1).state == (lowest_hp - 1, "dead")
    assert f"below −{-lowest_hp}" in driver.public_text


def test_massive_damage_has_no_special_effect():
    assert CharacterDriver("fortitude", 500).apply_hit(499).state == (1, "able")


def test_death_threshold_is_rechecked_when_con_or_max_hp_changes():
    assert CharacterDriver("fortitude", 6, con=14, fort=40).apply_hit(20, rolls=[1, 1]).change_con(-1).status == "dead"
    assert create_fortitude_character(fort=40).apply_hit(46, rolls=[1, 1]).edit_fields(base_max_hp=22).status == "dead"


def test_hp_edit_sets_status_without_rolling():
    driver = create_fortitude_character()
    assert driver.edit_fields(hp=-5).status == "disabled"
    assert driver.edit_fields(hp=99).state == (23, "able")


def test_death_stops_bleeding_and_starts_decay_next_round():
    driver = create_mortally_wounded_character().advance_round().advance_round()
    assert (driver.state, driver.wounds) == ((-26, "dead"), ())
    assert (driver.advance_round().hp, driver.update.events) == (-27, [])
    assert driver.advance_time(HOUR).hp == -627
    assert driver.apply_hit(3).hp == -630
    assert driver.add_injury("shaken").wounds == ()


def test_injury_roll_uses_current_dc():
    assert create_fortitude_character().roll_injury(rolls=[2]).injury_keys == ["shaken"]
    assert create_fortitude_character().apply_hit(26, rolls=[20, 20]).roll_injury(rolls=[5]).injury_keys == ["shaken"]


def test_strain_costs_disabled_character_one_hp_and_save():
    assert create_fortitude_character().apply_strain().hp == 23
    assert create_fortitude_character().apply_hit(23, rolls=[20, 20]).apply_strain(rolls=[7]).state == (-1, "disabled")
    assert create_fortitude_character().apply_hit(23, rolls=[20, 20]).apply_strain(rolls=[6]).state == (
        -1,
        "unconscious",
    )
    assert (
        create_fortitude_character().apply_hit(23, rolls=[20, 20]).apply_healing(1, "temporary").apply_strain().hp == 0
    )


def test_death_save_error_states_next_dc():
    with pytest.raises(UserError, match=r"no death saves.*DC 13.*DC 14"):
        create_fortitude_character().apply_hit(26, rolls=[20, 20]).roll_death_save()


def test_penalties_and_reminders_by_status():
    driver = create_fortitude_character()
    assert (driver.penalties, driver.rules.list_reminders(driver.character)) == ([], [])
    assert "Half speed" in driver.apply_hit(23, rolls=[20, 20]).penalties[0]
    assert "partial action" in driver.rules.list_reminders(driver.character)[0]
    assert driver.apply_hit(1, rolls=[1]).penalties == ["−10 Will saves (unconscious)", "No Reflex saves (unconscious)"]
    assert driver.kill_character().penalties == []


def test_facts_mark_default_stats_and_con_damage():
    driver = create_fortitude_character()
    assert driver.rules.list_facts(driver.character) == ["Con 14", "Fortitude +4", "level 1 (assumed)"]
    assert driver.rules.list_facts(driver.change_con(-2).character)[:2] == ["Con 12 of 14", "Fortitude +3"]


# Bleeding


@pytest.mark.parametrize(("key", "rate", "stop_percent"), [("cool_scar", 1, 20), ("ragged_scar", 2, 10)])
def test_small_wound_rolls_to_close_before_bleeding(key, rate, stop_percent):
    driver = create_fortitude_character().add_injury(key, rolls=[1]).advance_round(rolls=[stop_percent + 1])
    assert (driver.hp, driver.bleed_rates, driver.dice.sides) == (23 - rate, [rate], [100])
    assert "keeps bleeding" in driver.public_text
    assert (driver.advance_round(rolls=[stop_percent]).hp, driver.bleed_rates, driver.injury_keys) == (
        23 - rate,
        [],
        [key],
    )
    assert "stops bleeding" in driver.public_text


def test_three_point_wound_never_closes_and_triggers_no_injury_save():
    driver = create_fortitude_character().apply_hit(22).add_injury("lost_limb", rolls=[1]).advance_round(rolls=[20])
    assert (driver.state, driver.injury_keys, driver.bleed_rates) == ((-2, "disabled"), ["lost_limb"], [3])


def test_wounds_roll_in_order_and_share_one_save():
    driver = (
        create_fortitude_character()
        .apply_hit(23, rolls=[20, 20])
        .add_injury("ragged_scar", rolls=[1])
        .add_injury("shaken")
        .add_injury("shaken")
        .advance_round(rolls=[11, 20, 21, 8])
    )
    assert (driver.state, driver.bleed_rates) == ((-3, "unconscious"), [2, 1])


def test_worst_setting_applies_only_largest_wound():
    driver = (
        create_fortitude_character(settings={"bleeding": "worst"})
        .add_injury("lost_limb", rolls=[1])
        .add_injury("ragged_scar", rolls=[1])
        .advance_round(rolls=[99])
    )
    assert driver.hp == 20
    assert bleeding.get_bleeding_rate((), driver.settings) == 0


def test_temporary_hp_absorb_bleeding():
    driver = (
        create_fortitude_character().apply_healing(2, "temporary").add_injury("lost_limb", rolls=[1]).advance_round()
    )
    assert (driver.hp, driver.temp_hp) == (22, 0)


@pytest.mark.parametrize(("total", "expected_rates"), [(14, [5, 3]), (15, [5]), (24, [5]), (25, [])])
def test_heal_check_stops_bleeding(total, expected_rates):
    driver = (
        create_mortally_wounded_character()
        .add_injury("lost_limb", rolls=[1])
        .give_first_aid(rolls=[total - 5], bonus=5)
    )
    assert (driver.bleed_rates, len(driver.injuries), driver.status) == (expected_rates, 2, "unconscious")
    assert ("succeeds" in driver.public_text) == (total >= 15)


def test_gm_can_override_heal_dc_except_for_mortal_wound():
    assert create_fortitude_character().add_injury("shaken").give_first_aid(rolls=[5], dc=5).bleed_rates == []
    with pytest.raises(UserError, match="cannot lower its DC of 25"):
        create_mortally_wounded_character().give_first_aid(rolls=[5], dc=5)


@pytest.mark.parametrize(
    ("source", "setting", "expected_rates"),
    [
        ("spell", "true", []),
        ("potion", "true", []),
        ("mundane", "true", [3]),
        ("temporary", "true", [3]),
        ("spell", "false", [3]),
    ],
)
def test_magic_stops_ordinary_bleeding(source, setting, expected_rates):
    assert (
        create_fortitude_character(settings={"magic_stops_bleeding": setting})
        .add_injury("lost_limb", rolls=[1])
        .apply_healing(1, source)
        .bleed_rates
        == expected_rates
    )


@pytest.mark.parametrize("settings", [{}, {"magic_stops_bleeding": "false"}])
def test_magic_stops_mortal_wound_at_zero_hp(settings):
    driver = create_mortally_wounded_character(settings=settings)
    assert driver.apply_healing(15, "spell").bleed_rates == [5]
    assert (driver.apply_healing(1, "potion").bleed_rates, driver.state) == ([], (0, "unconscious"))
    assert create_mortally_wounded_character().apply_healing(30).bleed_rates == [5]


# Healing, Constitution and revival


def test_healing_adds_to_negative_hp_and_wakes_above_zero():
    driver = create_fortitude_character().apply_hit(26, rolls=[1, 20])
    assert driver.apply_healing(3).state == (0, "unconscious")
    assert driver.apply_healing(1).state == (1, "able")
    assert driver.apply_healing(99).hp == 23


@pytest.mark.parametrize(
    ("amount", "state"), [(6, (-24, "dead")), (7, (-23, "unconscious")), (30, (0, "unconscious")), (31, (1, "able"))]
)
def test_magic_revives_when_hp_reaches_threshold(amount, state):
    assert create_fortitude_character().apply_hit(53).apply_healing(amount, "potion").state == state


@pytest.mark.parametrize("source", ["mundane", "temporary"])
def test_nonmagical_healing_of_dead_character_is_rejected(source):
    with pytest.raises(UserError, match="spell or a potion"):
        create_fortitude_character().apply_hit(53).apply_healing(50, source)


@pytest.mark.parametrize(
    "cause_death",
    [
        lambda driver: driver.add_injury("lethal_injury").confirm_fatal_roll(),
        lambda driver: driver.apply_hit(50).add_injury("lethal_injury"),
        lambda driver: driver.add_injury("lethal_injury").apply_hit(50).confirm_fatal_roll(),
        lambda driver: driver.kill_character(),
    ],
)
def test_death_by_lethal_injury_or_kill_requires_revive(cause_death):
    driver = cause_death(create_fortitude_character().add_injury("lost_eye"))
    with pytest.raises(UserError, match="/revive"):
        driver.apply_healing(99, "spell")
    assert (driver.revive_character().state, driver.injury_keys) == ((1, "able"), ["lost_eye"])
    assert driver.apply_hit(25).apply_healing(1, "spell").status == "unconscious"


def test_death_effect_reduces_constitution():
    driver = create_fortitude_character()
    assert driver.run_action(lambda update: driver.rules.health.apply_death_effect(update, saved=True)).con == 12
    assert (
        driver.run_action(
            lambda update: driver.rules.health.apply_death_effect(update, saved=False), rolls=[1, 2, 3, 1]
        ).con
        == 5
    )
    assert (driver.dice.sides, driver.hp, driver.max_hp, driver.fort, driver.injuries) == ([6] * 4, 23, 23, -1, ())


def test_zero_constitution_kills_without_hp_loss():
    driver = create_fortitude_character().change_con(-13)
    assert driver.status == "able"
    assert (driver.change_con(-20).con, driver.state) == (0, (23, "dead"))
    assert driver.advance_round().advance_round().apply_healing(1, "spell").state == (22, "dead")
    assert (driver.change_con(1).con, driver.state) == (1, (22, "able"))
    assert driver.change_con(99).con == 14


def test_revival_requires_both_constitution_and_hp():
    driver = create_fortitude_character().change_con(-14).advance_time(6 * 47)
    assert driver.change_con(1).state == (-24, "dead")
    assert driver.apply_healing(1, "spell").state == (-23, "unconscious")


def test_restored_constitution_lowers_death_threshold():
    driver = CharacterDriver("fortitude", 6, con=14).change_con(-4).apply_hit(18)
    assert driver.change_con(1).status == "dead"
    assert driver.change_con(1).state == (-12, "unconscious")


def test_restored_constitution_does_not_undo_lethal_injury():
    assert (
        create_fortitude_character()
        .change_con(-1)
        .add_injury("lethal_injury")
        .confirm_fatal_roll()
        .change_con(1)
        .status
        == "dead"
    )


def test_constitution_restore_excludes_niggling_injury_loss():
    with pytest.raises(UserError, match="no Constitution damage"):
        create_fortitude_character().add_injury("niggling_injury", rolls=[3]).change_con(2)


def test_zero_constitution_change_does_nothing():
    driver = create_fortitude_character()
    before = driver.character
    assert driver.change_con(0).character == before
    assert "unchanged" in driver.public_text


def test_injury_constitution_loss_is_clamped_at_zero():
    driver = create_fortitude_character().change_con(-13).add_injury("niggling_injury", rolls=[3]).confirm_fatal_roll()
    assert (driver.change_con(1).con, driver.status) == (1, "able")


def test_revive_sets_constitution_to_one_and_keeps_damage():
    driver = (
        create_fortitude_character(con=2)
        .add_injury("niggling_injury", rolls=[3])
        .confirm_fatal_roll()
        .revive_character()
    )
    assert (driver.con, driver.state) == (1, (1, "able"))
    assert driver.remove_last_injury().con == 2
    assert driver.change_con(-1).con == 1


def test_constitution_restore_is_capped_at_undamaged_score():
    assert create_fortitude_character().add_injury("niggling_injury", rolls=[3]).change_con(-3).change_con(9).con == 12
    with pytest.raises(UserError, match="no Constitution damage"):
        create_fortitude_character().change_con(1)


def test_constitution_damage_is_clamped_at_zero():
    assert create_fortitude_character().change_con(-20).edit_fields(con=15).con == 1


def test_revive_clears_beyond_healing():
    assert not create_fortitude_character().kill_character().revive_character().beyond_healing


def test_decay_applies_at_round_end():
    assert (
        create_fortitude_character().kill_character().advance_time(5).hp,
        create_fortitude_character().kill_character().advance_time(6).hp,
    ) == (23, 22)


def test_healing_dead_character_to_one_hp_emits_single_event():
    assert [
        event.text for event in create_fortitude_character().apply_hit(53).apply_healing(31, "spell").update.events
    ] == ["Returns to life"]
