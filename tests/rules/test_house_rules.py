"""Mechanical columns of custom injury tables, and house-rule settings, in each ruleset that supports them."""

import pytest
from msgspec.structs import replace

from bot.errors import UserError
from bot.rules import RULESETS
from bot.rules.core.roll_tables import RollTable, RollTableRow
from bot.rules.core.value_types import Damage, DamagePortion, SaveModifiers
from bot.rules.mechanics import damage
from bot.rules.mechanics.injury_table_settings import normalize_table_setting
from tests.support.character_driver import CharacterDriver

WOUNDS = RollTable(
    "Wounds",
    "1d4",
    (
        RollTableRow(1, 1, "Crushed", fatal=True),
        RollTableRow(2, 2, "Ribs", max_hp="4", cure_spell=20),
        RollTableRow(3, 3, "Elbow", body_parts=("arm",), penalties=(("attacks", -2), ("speed", -10)), cure_spell=1),
        RollTableRow(4, 4, "Fever", max_hp="1d6", penalties=(("Attacks", -1),)),
    ),
)
BURNS = RollTable("Burns", "1d2", (RollTableRow(1, 1, "Blister"), RollTableRow(2, 2, "Fever")))
RULESET_KEYS = ["5e", "lingering", "pf2e", "fortitude", "mixed"]
RULESETS_WITH_TRIGGERS = RULESET_KEYS[:3]


class HouseRulesDriver(CharacterDriver):
    def __init__(self, rules, tables=None, **settings):
        super().__init__(rules, 20, settings=settings)
        self.tables = tables or {"": WOUNDS, "fire": BURNS}

    @property
    def context(self):
        return replace(super().context, injury_tables=self.tables)

    def apply_dropping_hit(self, *, rolls=(), **portions):
        """Deal `portions` (default: 23 untyped).

        With Fortitude saves, pass the consciousness save and fail the injury save.
        """
        save = () if self.rules.key in RULESETS_WITH_TRIGGERS else (20, 1)
        hit = Damage(
            tuple(DamagePortion(amount, damage_type) for damage_type, amount in (portions or {"": 23}).items()),
            frozenset(),
        )
        return self.run_action(lambda update: damage.apply_hit(update, hit), rolls=[*save, *rolls])

    def roll_modified_death_save(self, *, rolls=(), bonus=0, advantage=False):
        return self.run_action(
            lambda update: self.rules.dying.make_death_save(update, SaveModifiers(bonus, advantage)), rolls=rolls
        )


@pytest.fixture(params=RULESET_KEYS)
def driver(request):
    return HouseRulesDriver(request.param)


def test_max_hp_is_reduced_until_injury_ends(driver):
    assert (driver.add_injury("ribs").hp, driver.max_hp) == (16, 16)
    assert driver.add_injury("fever", rolls=[5]).max_hp == 11
    assert (driver.remove_last_injury().max_hp, driver.remove_last_injury().max_hp, driver.hp) == (16, 20, 11)


def test_row_leaves_at_least_one_max_hp(driver):
    for _ in range(6):
        driver.add_injury("ribs")
    assert (driver.hp, driver.max_hp, driver.status) == (1, 1, "able")


def test_penalties_sum_without_duplicate_injuries(driver):
    totals = " ".join(
        driver.add_injury("elbow").add_injury("elbow").add_injury("fever", rolls=[1]).penalties
    ).casefold()
    assert "−3 attacks" in totals
    assert "−10 speed" in totals


def test_custom_penalties_sum_with_builtin_penalties():
    driver = HouseRulesDriver("lingering").add_injury("lost_eye")
    builtin_penalty = next(line for line in driver.penalties if "attack" in line)
    assert builtin_penalty.startswith("−2 attack rolls")
    assert [line[:2] for line in driver.add_injury("elbow").penalties if "attack" in line] == ["−4"]


def test_secret_save_rerolled_to_five_causes_injury():
    driver = (
        HouseRulesDriver("5e", injury_on="failed_save", secret_saves="true").apply_hit(20).roll_death_save(rolls=[15])
    )
    assert (driver.reroll_result(rolls=[5, 3]).injury_keys, driver.failures, driver.successes) == (["elbow"], 1, 0)


def test_body_side_is_rolled_randomly(driver):
    assert {driver.add_injury("elbow", random_rolls=[side]).last_injury.body_part for side in (1, 2)} == {
        "left arm",
        "right arm",
    }


def test_lost_limb_is_not_selected():
    driver = HouseRulesDriver("lingering").add_injury("lost_arm", random_rolls=[1])
    assert (driver.last_injury.body_part, driver.add_injury("elbow", random_rolls=[1]).last_injury.body_part) == (
        "right arm",
        "left arm",
    )


def test_cure_requires_minimum_spell_amount(driver):
    assert driver.add_injury("ribs").add_injury("elbow").apply_healing(30, "potion").injury_keys == ["ribs", "elbow"]
    assert driver.apply_healing(19, "spell").injury_keys == ["ribs"]
    assert (driver.apply_healing(20, "spell").injury_keys, driver.hp) == ([], 20)


def test_largest_damage_portion_selects_table(driver):
    assert driver.apply_dropping_hit(rolls=[1], fire=12, slashing=11).injury_keys == ["blister"]
    assert HouseRulesDriver(driver.rules.key).apply_dropping_hit(rolls=[3], fire=11, slashing=12).injury_keys == [
        "elbow"
    ]


def test_reroll_and_choose_use_original_table(driver):
    assert (
        driver.apply_dropping_hit(rolls=[1], fire=23)
        .reroll_result(rolls=[*([] if driver.rules.key in RULESETS_WITH_TRIGGERS else [1]), 2])
        .last_injury.name
        == "Fever"
    )
    assert (driver.max_hp, set(driver.roll_choices.values()) - {"No injury"}) == (20, {"Blister", "Fever"})
    assert driver.reroll_result(chosen="blister").injury_keys == ["blister"]


def test_reroll_restores_max_hp(driver):
    assert (driver.apply_dropping_hit(rolls=[2]).max_hp, driver.reroll_result(chosen="elbow").max_hp) == (16, 20)


@pytest.mark.parametrize("rules", ["fortitude", "mixed"])
def test_successful_injury_save_skips_table_roll(rules):
    assert HouseRulesDriver(rules).apply_hit(23, rolls=[20, 20]).injury_keys == []


def test_ruleset_default_applies_without_fallback_table():
    assert HouseRulesDriver("5e", {"fire": BURNS}).apply_hit(20).rolls == ()
    assert HouseRulesDriver("lingering", {"fire": BURNS}).apply_hit(20, rolls=[100]).dice.sides == [100]


def test_fatal_row_requires_confirmation(driver):
    assert not driver.apply_dropping_hit(rolls=[1]).is_dead
    assert "Crushed" not in driver.public_text
    assert driver.public_character == HouseRulesDriver(driver.rules.key).apply_dropping_hit(rolls=[3]).public_character
    assert driver.confirm_fatal_roll().is_dead


def test_no_effect_row_applies_mechanical_columns():
    table = RollTable("T", "1d1", (RollTableRow(1, 1, "No effect", max_hp="2"),))
    assert HouseRulesDriver("5e", {"": table}).apply_dropping_hit(rolls=[1]).max_hp == 18


@pytest.mark.parametrize("rules", RULESETS_WITH_TRIGGERS)
@pytest.mark.parametrize(
    ("triggers", "amount", "critical", "roll_count"),
    [
        ("drop", 19, True, 0),
        ("drop", 20, False, 1),
        ("critical", 1, True, 1),
        ("critical", 20, False, 0),
        ("critical", 20, True, 1),
        ("massive", 9, True, 0),
        ("massive", 10, False, 1),
        ("critical, massive", 10, True, 1),
        ("drop, critical, massive, failed_save", 20, True, 1),
    ],
)
def test_hit_rolls_injury_at_most_once(rules, triggers, amount, critical, roll_count):
    driver = HouseRulesDriver(rules, injury_on=triggers).apply_hit(amount, rolls=[3] * roll_count, critical=critical)
    assert driver.injury_keys == ["elbow"] * roll_count


@pytest.mark.parametrize("rules", RULESETS_WITH_TRIGGERS)
@pytest.mark.parametrize("secret", ["false", "true", "owner"])
def test_death_save_of_five_or_less_causes_injury(rules, secret):
    def create_dying_character():
        return HouseRulesDriver(rules, injury_on="failed_save", secret_saves=secret).apply_hit(20)

    rolled_five = create_dying_character().roll_death_save(rolls=[5, 3])
    rolled_six = create_dying_character().roll_death_save(rolls=[6])
    assert (rolled_five.injury_keys, rolled_six.injury_keys) == (["elbow"], [])
    assert (
        (rolled_five.public_text, rolled_five.public_character) == (rolled_six.public_text, rolled_six.public_character)
    ) == (secret != "false")


@pytest.mark.parametrize(("setting", "expected_failures"), [("true", 0), ("false", 1), ("rest", 1)])
def test_healing_always_clears_successes_and_optionally_failures(setting, expected_failures):
    driver = (
        HouseRulesDriver("5e", injury_on="critical", clear_failures=setting)
        .apply_hit(20)
        .roll_death_save(rolls=[9])
        .roll_death_save(rolls=[10])
        .apply_healing(1)
    )
    assert (driver.failures, driver.successes) == (expected_failures, 0)


@pytest.mark.parametrize("secret", ["false", "owner"])
@pytest.mark.parametrize(
    ("faces", "bonus", "expected"),
    [
        ([7], 3, (0, 0, 1)),
        ([6], 3, (0, 1, 0)),
        ([1], 15, (0, 2, 0)),
        ([19], 5, (0, 0, 1)),
        ([20], -15, (1, 0, 0)),
        ([2], -5, (0, 1, 0)),
        ([1, 10], 0, (0, 0, 1)),
        ([20, 1], 0, (1, 0, 0)),
        ([1, 1], 9, (0, 2, 0)),
    ],
)
def test_death_save_applies_bonus_and_advantage(secret, faces, bonus, expected):
    driver = HouseRulesDriver("5e", injury_on="critical", secret_saves=secret).apply_hit(20)
    driver.roll_modified_death_save(rolls=faces, bonus=bonus, advantage=len(faces) == 2)
    assert (driver.hp, driver.failures, driver.successes) == expected


def test_secret_save_reroll_keeps_bonus_and_advantage():
    driver = (
        HouseRulesDriver("5e", injury_on="critical", secret_saves="true")
        .apply_hit(20)
        .roll_modified_death_save(rolls=[2, 3], bonus=3, advantage=True)
    )
    assert (driver.reroll_result(rolls=[2, 7]).failures, driver.successes) == (0, 1)


@pytest.mark.parametrize(("rules", "key", "faces"), [("lingering", "limp", [31]), ("fortitude", "shaken", [20, 9])])
def test_row_of_other_damage_type_does_not_override_builtin_injury(rules, key, faces):
    burns = RollTable("Burns", "1d1", (RollTableRow(1, 1, key.capitalize(), max_hp="4"),))
    driver = HouseRulesDriver(rules, {"fire": burns}).apply_hit(23, rolls=faces)
    assert (driver.injury_keys, driver.max_hp) == ([key], 20)


def test_no_injury_row_applies_bleed_column():
    assert HouseRulesDriver(
        "5e", {"": RollTable("T", "1d1", (RollTableRow(1, 1, "No injury", bleed="3"),))}
    ).apply_dropping_hit(rolls=[1]).bleed_rates == [3]


@pytest.mark.parametrize("rules", RULESETS_WITH_TRIGGERS)
def test_revive_works_after_injuries_reduce_max_hp_to_zero(rules):
    driver = HouseRulesDriver(rules).add_injury("ribs").edit_fields(base_max_hp=4)
    assert driver.is_dead
    assert (driver.revive_character().state, driver.max_hp) == ((1, "able"), 1)


def test_table_for_persistent_damage_type_is_rejected():
    types = RULESETS["pf2e"].immediate_damage_types
    assert normalize_table_setting("fire: burns", {"burns": BURNS}, types) == "fire: Burns"
    with pytest.raises(UserError, match="persistent fire"):
        normalize_table_setting("persistent fire: burns", {"burns": BURNS}, types)


@pytest.mark.parametrize("rules", RULESETS_WITH_TRIGGERS)
@pytest.mark.parametrize("row", [1, 2, 3])
def test_secret_save_reroll_removes_its_injury(rules, row):
    def create_dying_character():
        return HouseRulesDriver(rules, injury_on="failed_save", secret_saves="true").apply_hit(20)

    driver = create_dying_character().roll_death_save(rolls=[5, row])
    uninjured = create_dying_character().roll_death_save(rolls=[9])
    driver.reroll_result(rolls=[9], private_roll=driver.rolls[0])
    assert replace(driver.character, rolls=()) == replace(uninjured.character, rolls=())
    assert [roll.kind for roll in driver.rolls] == ["death save"]
