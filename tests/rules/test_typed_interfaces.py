"""Tests that the declarations which mirror a struct or an enum match it."""

from typing import get_type_hints

import pytest

from bot.rules import RULESETS
from bot.rules.core.character import Character, CharacterChanges, Injury, InjuryChanges
from bot.rules.core.effect import Effect, EffectChanges, ExpiryCondition
from bot.rules.core.value_types import FEATURE_NAMES, Feature
from bot.rules.mechanics.effect_durations import EXPIRY_LABELS


@pytest.mark.parametrize(
    ("changes_type", "struct_type"),
    [(CharacterChanges, Character), (InjuryChanges, Injury), (EffectChanges, Effect)],
)
def test_changes_type_matches_struct_fields(changes_type, struct_type):
    assert get_type_hints(changes_type) == get_type_hints(struct_type)
    assert not changes_type.__required_keys__


@pytest.mark.parametrize(("labels", "enum_type"), [(FEATURE_NAMES, Feature), (EXPIRY_LABELS, ExpiryCondition)])
def test_every_enum_member_has_label(labels, enum_type):
    assert set(labels) == set(enum_type)


@pytest.mark.parametrize("rules", RULESETS.values(), ids=list(RULESETS))
def test_components_by_hook_lists_only_overriding_components(rules):
    for hook_name in get_type_hints(type(rules.components_by_hook)):
        expected = tuple(
            component
            for component in rules.components
            if getattr(component, hook_name).__qualname__ != f"RuleComponent.{hook_name}"
        )
        assert getattr(rules.components_by_hook, hook_name) == expected
