"""The Reveal, Reroll, Choose and Confirm operations on private rolls."""

import pytest

from bot.errors import UserError
from tests.support.character_driver import CharacterDriver


def create_fortitude_character(**fields):
    return CharacterDriver("fortitude", 23, **{"con": 14, "fort": 4} | fields)


def create_character_with_broken_leg():
    return create_fortitude_character().apply_hit(29, rolls=[13, 2, 5], type="slashing")


def create_lethally_injured_character(**fields):
    return CharacterDriver("fortitude", 100, **fields).apply_hit(122, rolls=[1, 1])


def create_character_with_fatal_max_hp_loss():
    return create_fortitude_character().apply_hit(46, rolls=[1, 17, 1])


def test_roll_records_outcome_and_breakdown():
    roll = create_character_with_broken_leg().last_roll
    assert roll.outcome.startswith("Broken Limb (right leg)")
    assert "minor scar" in roll.outcome
    assert roll.breakdown == "d20 (2, typed) + 4 = 6 vs DC 16, failed by 10; d8 (5, typed)"


def test_reroll_reverts_injury_but_not_damage():
    driver = create_character_with_broken_leg().reroll_result(rolls=[20])
    assert (driver.state, driver.injuries, driver.wounds, driver.scars, len(driver.rolls)) == (
        (-6, "disabled"),
        (),
        (),
        (),
        1,
    )


def test_reroll_keeps_dc_and_damage_type():
    driver = create_character_with_broken_leg().reroll_result(rolls=[20]).reroll_result(rolls=[5])
    assert (driver.injury_keys, [scar.kind for scar in driver.scars]) == (["seriously_concussed"], ["minor"])


def test_reroll_assigns_new_id_to_invalidate_old_buttons():
    driver = create_character_with_broken_leg()
    old_id = driver.last_roll.id
    driver.action_id = 0
    assert driver.reroll_result(rolls=[20]).last_roll.id != old_id


def test_reroll_restores_hp_lost_to_max_hp_reduction():
    assert create_fortitude_character().add_injury("niggling_wound", rolls=[1]).reroll_result(rolls=[3]).hp == 23


def test_choose_rolls_only_row_dice():
    driver = create_character_with_broken_leg().reroll_result(rolls=[3], chosen="lost_limb")
    assert (driver.injury_keys, driver.last_injury.body_part, driver.bleed_rates) == (["lost_limb"], "left arm", [3])
    assert driver.last_roll.breakdown == "chosen by the GM; d8 (3, typed)"
    assert driver.reroll_result(chosen="none").injury_keys == []


def test_choose_rejects_unlisted_result():
    with pytest.raises(UserError, match="Choose again"):
        create_character_with_broken_leg().reroll_result(chosen="limp")
    assert "none" not in create_fortitude_character().add_injury("shaken").roll_choices
    assert "nothing" not in CharacterDriver("lingering", 9).add_injury("limp").roll_choices


def test_reroll_is_rejected_after_character_changes():
    assert create_fortitude_character().add_injury("lost_eye").advance_round().apply_hit(0).reroll_result(
        chosen="shaken"
    ).injury_keys == ["shaken"]
    with pytest.raises(UserError, match="has changed"):
        create_character_with_broken_leg().apply_healing(1).reroll_result()
    driver = create_fortitude_character().add_injury("lost_eye").add_injury("shaken")
    with pytest.raises(UserError, match="has changed"):
        driver.reroll_result(private_roll=driver.rolls[0])


def test_roll_is_retained_only_while_secret():
    assert len(create_character_with_broken_leg().apply_healing(1).rolls) == 1
    assert create_fortitude_character().apply_hit(23, rolls=[20, 20]).apply_healing(1).rolls == ()
    assert create_character_with_broken_leg().reveal_results().apply_healing(1).rolls == ()


def test_removing_injury_restores_original_character():
    assert (
        create_fortitude_character().add_injury("lost_limb", rolls=[1]).remove_last_injury().character
        == create_fortitude_character().character
    )


def test_revealed_scar_remains_after_injury_removal():
    assert len(create_character_with_broken_leg().reveal_results().remove_last_injury().scars) == 1


def test_reveal_applies_to_one_roll_or_all():
    driver = create_character_with_broken_leg().add_injury("lost_eye")
    driver.reveal_results(driver.rolls[0])
    assert [record.revealed for record in (*driver.injuries, *driver.scars)] == [True, False, True, False]
    assert "Broken Limb (right leg)" in driver.public_text
    assert "Leaves a minor scar" in driver.public_text
    assert "Lost Eye" in driver.reveal_results().public_text
    assert "Broken Limb" not in driver.public_text
    with pytest.raises(UserError, match="nothing left"):
        driver.reveal_results()


def test_scar_can_be_revealed_after_injury_ends():
    assert (
        "minor scar"
        in create_fortitude_character()
        .apply_hit(29, rolls=[20, 5], type="piercing")
        .apply_healing(99)
        .reveal_results()
        .public_text
    )


def test_no_injury_roll_can_be_revealed_once():
    driver = create_fortitude_character().apply_hit(23, rolls=[20, 20])
    assert "No injury" in driver.reveal_results(driver.last_roll).public_text
    with pytest.raises(UserError, match="nothing left"):
        driver.reveal_results(driver.last_roll)


def test_pending_roll_cannot_be_revealed():
    driver = CharacterDriver("archive", 3).apply_hit(4)
    with pytest.raises(UserError, match="not been made"):
        driver.reveal_results(driver.last_roll)
    driver.roll_injury(rolls=[1], lethal=True).run_action(driver.rules.recovery.apply_formal_aid, rolls=[1])
    with pytest.raises(UserError, match="Confirm"):
        driver.reveal_results(driver.last_roll)


@pytest.mark.parametrize(
    "create_character",
    [
        create_lethally_injured_character,
        create_character_with_fatal_max_hp_loss,
        lambda: create_fortitude_character(con=2).apply_hit(23, rolls=[1, 20]).add_injury("niggling_injury", rolls=[3]),
    ],
)
def test_private_roll_kills_only_after_confirmation(create_character):
    driver = create_character()
    assert (driver.status, driver.last_roll.state) == ("unconscious", "fatal")
    assert "Fatal result" in driver.private_text
    assert "Dies" not in driver.public_text
    assert driver.edit_fields(level=2).status == "unconscious"
    assert (driver.confirm_fatal_roll().status, driver.fatal_rolls, len(driver.injuries)) == ("dead", [], 1)
    with pytest.raises(UserError, match="no longer pending"):
        driver.confirm_fatal_roll()


def test_npc_dies_without_confirmation_and_reroll_reverts_death():
    driver = create_lethally_injured_character(owner_id=None)
    assert (driver.status, driver.fatal_rolls) == ("dead", [])
    assert driver.private_text.index("Lethal Injury") == 0
    assert (driver.reroll_result(chosen="none").status, driver.beyond_healing) == ("unconscious", False)


def test_public_damage_kills_while_roll_is_pending():
    assert create_character_with_fatal_max_hp_loss().apply_hit(1).status == "dead"
    assert create_lethally_injured_character().apply_hit(79).status == "dead"


def test_reroll_of_pending_roll_keeps_later_changes():
    driver = create_lethally_injured_character().apply_healing(5).add_injury("lost_eye").reveal_results()
    driver.reroll_result(chosen="shaken", private_roll=driver.fatal_rolls[0])
    assert (driver.hp, driver.injury_keys, len(driver.scars), driver.fatal_rolls) == (
        -17,
        ["lost_eye", "shaken"],
        1,
        [],
    )


def test_removing_injury_clears_pending_roll():
    driver = create_lethally_injured_character().remove_last_injury()
    assert (driver.status, driver.rolls) == ("unconscious", ())


def test_revive_clears_pending_roll():
    driver = create_character_with_fatal_max_hp_loss().kill_character().revive_character()
    assert (driver.rolls, driver.max_hp) == ((), 23)


def test_confirmed_stat_loss_does_not_kill_after_healing():
    driver = create_character_with_fatal_max_hp_loss().apply_healing(2).confirm_fatal_roll()
    assert (driver.state, driver.fatal_rolls, driver.public_text) == ((-21, "unconscious"), [], "")


def test_death_by_niggling_loss_can_be_healed():
    assert (
        create_character_with_fatal_max_hp_loss().confirm_fatal_roll().apply_healing(2, "spell").status == "unconscious"
    )


def test_confirming_roll_keeps_other_rolls():
    driver = CharacterDriver("fortitude", 9).add_injury("lost_eye").add_injury("lethal_injury").confirm_fatal_roll()
    assert [roll.outcome.split()[0] for roll in driver.rolls] == ["Lost", "Lethal"]


def test_reverting_pending_roll_keeps_other_scars_revealed():
    driver = (
        CharacterDriver("fortitude", 9)
        .add_injury("lost_eye")
        .add_injury("lethal_injury")
        .reveal_results()
        .reroll_result(chosen="shaken")
    )
    assert [scar.revealed for scar in driver.scars] == [True]


def test_revealed_injury_cannot_be_revealed_again():
    driver = CharacterDriver("fortitude", 9).add_injury("lost_eye").reveal_results()
    with pytest.raises(UserError, match="nothing left"):
        driver.reveal_results(driver.last_roll)


def test_pending_lethal_injury_blocks_only_secret_saves():
    def create_pending_death(secret):
        return (
            CharacterDriver("mixed", 9, settings={"secret_saves": secret})
            .apply_hit(9, rolls=[1, 20])
            .add_injury("lethal_injury")
        )

    assert create_pending_death("true").roll_death_save().failures == 0
    assert create_pending_death("false").roll_death_save(rolls=[1]).failures == 1


def test_ineffective_healing_keeps_reroll_available():
    assert create_fortitude_character().add_injury("lost_eye").apply_healing(5).reroll_result(
        chosen="shaken"
    ).injury_keys == ["shaken"]
