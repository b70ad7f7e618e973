"""A ruleset, composed of rule components."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from bot.errors import UserError
from bot.rules.core.character import Character, PrivateRoll
from bot.rules.core.character_update import CharacterUpdate
from bot.rules.core.component import RuleComponent
from bot.rules.core.effect import Effect
from bot.rules.core.interfaces import (
    DyingComponent,
    HealthComponent,
    InjuryComponent,
    PrivateRollComponent,
    RecoveryComponent,
)
from bot.rules.core.save_rules import SaveRules
from bot.rules.core.settings import Setting
from bot.rules.core.traits import COMMON_TRAITS, Trait, build_traits_topic
from bot.rules.core.value_types import DAMAGE_TYPES, FEATURE_NAMES, Feature, HelpTopic, Penalty
from bot.rules.core.variables import AC, COMMON_STATS, INITIATIVE, Audience, Stat, Variable


@dataclass(frozen=True, slots=True)
class ComponentsByHook:
    """The components that override each frequently called hook. Avoids no-op calls in the clock's hot loop."""

    on_drop: tuple[RuleComponent, ...]
    needs_rounds: tuple[RuleComponent, ...]
    end_round: tuple[RuleComponent, ...]
    get_scheduled_events: tuple[RuleComponent, ...]
    run_due_events: tuple[RuleComponent, ...]
    apply_elapsed_time: tuple[RuleComponent, ...]
    extend_public_view: tuple[RuleComponent, ...]
    list_tracks: tuple[RuleComponent, ...]
    list_risks: tuple[RuleComponent, ...]
    before_healing: tuple[RuleComponent, ...]
    after_healing: tuple[RuleComponent, ...]
    get_save_bonus: tuple[RuleComponent, ...]


@dataclass(frozen=True, eq=False)
class Ruleset:
    key: str
    summary: str
    help_topics: frozendict[str, HelpTopic]
    health: HealthComponent
    dying: DyingComponent
    injuries: InjuryComponent
    recovery: RecoveryComponent
    extra_components: tuple[RuleComponent, ...] = ()
    npcs_are_mooks: bool = False  # default for a new NPC
    damage_types: tuple[str, ...] = DAMAGE_TYPES
    conditions: frozendict[str, str] = frozendict()  # reminder text by condition name
    # Functions that format the reminder from `Effect.value`. They replace `conditions` if the value is not 0.
    condition_formatters: frozendict[str, Callable[[int], str]] = frozendict()
    saves: SaveRules = field(default_factory=SaveRules)

    @cached_property
    def components(self) -> tuple[RuleComponent, ...]:
        """All components, in hook call order."""
        return self.health, self.dying, self.injuries, self.recovery, self.saves, *self.extra_components

    @property
    def save_names(self) -> frozendict[str, str]:
        """The full names of the ruleset's saves, by short name."""
        return self.saves.names

    @cached_property
    def components_by_hook(self) -> ComponentsByHook:
        return ComponentsByHook(
            on_drop=self._select_overriding_components(RuleComponent.on_drop),
            needs_rounds=self._select_overriding_components(RuleComponent.needs_rounds),
            end_round=self._select_overriding_components(RuleComponent.end_round),
            get_scheduled_events=self._select_overriding_components(RuleComponent.get_scheduled_events),
            run_due_events=self._select_overriding_components(RuleComponent.run_due_events),
            apply_elapsed_time=self._select_overriding_components(RuleComponent.apply_elapsed_time),
            extend_public_view=self._select_overriding_components(RuleComponent.extend_public_view),
            list_tracks=self._select_overriding_components(RuleComponent.list_tracks),
            list_risks=self._select_overriding_components(RuleComponent.list_risks),
            before_healing=self._select_overriding_components(RuleComponent.before_healing),
            after_healing=self._select_overriding_components(RuleComponent.after_healing),
            get_save_bonus=self._select_overriding_components(RuleComponent.get_save_bonus),
        )

    def _select_overriding_components(self, hook: Callable[..., object]) -> tuple[RuleComponent, ...]:
        return tuple(component for component in self.components if getattr(type(component), hook.__name__) is not hook)

    @cached_property
    def features(self) -> frozenset[Feature]:
        return frozenset(feature for component in self.components for feature in component.features)

    @cached_property
    def settings(self) -> tuple[Setting, ...]:
        return tuple(setting for component in self.components for setting in component.settings)

    @property
    def initial_settings(self) -> dict[str, str]:
        """The values that a new campaign stores, by setting key."""
        return {setting.key: setting.initial for setting in self.settings if setting.initial}

    @cached_property
    def stats(self) -> tuple[Stat, ...]:
        return tuple(
            dict.fromkeys([*COMMON_STATS, *(stat for component in self.components for stat in component.stats)])
        )

    @cached_property
    def traits(self) -> frozendict[str, Trait]:
        """The declared traits, by name."""
        traits = [*COMMON_TRAITS, *(trait for component in self.components for trait in component.traits)]
        return frozendict({trait.name: trait for trait in traits})

    @cached_property
    def all_help_topics(self) -> frozendict[str, HelpTopic]:
        """`help_topics`, and a topic generated from `traits`."""
        return self.help_topics | {"traits": build_traits_topic(self.traits.values())}

    @cached_property
    def variables(self) -> tuple[Variable[Any], ...]:
        return tuple(variable for component in self.components for variable in component.variables)

    @cached_property
    def options(self) -> frozenset[str]:
        """The ruleset-specific command options that this ruleset accepts."""
        stats = (stat.key for stat in (*self.stats, *self.injuries.injury_stats))
        return frozenset([*stats, *(option for component in self.components for option in component.options)])

    @cached_property
    def public_keys(self) -> frozenset[str]:
        """The keys of `Character.ruleset_values` that players may see."""
        return _select_public_keys((*self.stats, *self.variables))

    @cached_property
    def public_injury_keys(self) -> frozenset[str]:
        return _select_public_keys((*self.injuries.injury_stats, *self.injuries.injury_variables))

    @cached_property
    def immediate_damage_types(self) -> tuple[str, ...]:
        """The damage types that a hit deals immediately. Each other type adds an effect that deals one of these."""
        return tuple(
            damage_type
            for damage_type in self.damage_types
            if not any(component.build_hit_effect(damage_type, "") for component in self.components)
        )

    @cached_property
    def leveled_effects(self) -> frozenset[str]:
        return frozenset(key for component in self.components for key in component.leveled_effects)

    def get_save_bonus(self, character: Character) -> int:
        return sum(component.get_save_bonus(character) for component in self.components_by_hook.get_save_bonus)

    def has_trait(self, character: Character, trait: Trait) -> bool:
        return trait.name in self.traits and trait.find_entry(character) is not None

    def list_traits(self, character: Character) -> tuple[str, ...]:
        """Return the entries of the declared traits that `character` has, in declaration order."""
        return tuple(entry for trait in self.traits.values() if (entry := trait.find_entry(character)))

    def has_feature(self, feature: Feature) -> bool:
        return feature in self.features

    def build_unsupported_error(self, feature: Feature | str) -> UserError:
        """Return the error for a missing `feature`. A string is the name of a rule that has no `Feature` member."""
        feature_name = FEATURE_NAMES[feature] if isinstance(feature, Feature) else feature
        return UserError(f"The {self.key} rules have no {feature_name}. /help lists the commands of this campaign.")

    def get_roll_component(self, roll: PrivateRoll) -> PrivateRollComponent:
        return next(
            component
            for component in self.components
            if isinstance(component, PrivateRollComponent) and roll.kind in component.roll_kinds
        )

    @cached_property
    def _unlisted_stats(self) -> tuple[Stat, ...]:
        """The stats that a rule reads, but that no component's `list_facts` includes."""
        listed_stats = {stat for component in self.components for stat in component.stats}
        read_stats = dict.fromkeys(stat for component in self.components for stat in component.read_stats)
        return tuple(stat for stat in read_stats if stat not in listed_stats)

    def list_facts(self, character: Character, *, is_complete: bool = False) -> list[str]:
        """Return the stats and traits of `character`. If `is_complete`, include every number that a rule reads."""
        facts = [] if AC.is_assumed(character) else [AC.format_fact(character)]
        if is_complete:
            facts.append(INITIATIVE.format_fact(character, f"{INITIATIVE.get_value(character):+}"))
            facts += [stat.format_fact(character) for stat in self._unlisted_stats]
        facts += [fact for component in self.components for fact in component.list_facts(character)]
        if is_complete:
            facts += self.saves.list_assumed_facts(character)
        facts += [trait.name for trait in COMMON_TRAITS if trait.find_entry(character)]
        for component in self.components:
            # a trait with a `flag` is already listed as a stat
            entries = [trait.find_entry(character) for trait in component.traits if not trait.flag]
            facts += [component.format_trait(character, entry) for entry in entries if entry]
        return facts

    def list_risks(self, update: CharacterUpdate) -> list[str]:
        if update.character.is_dead:
            return []
        return list(
            dict.fromkeys(
                risk for component in self.components_by_hook.list_risks for risk in component.list_risks(update)
            )
        )

    def list_penalties(self, character: Character) -> Iterator[Penalty]:
        return (penalty for component in self.components for penalty in component.list_penalties(character))

    def list_reminders(self, character: Character) -> list[str]:
        reminders = [reminder for component in self.components for reminder in component.list_reminders(character)]
        conditions = [effect for effect in character.effects if effect.name in self.conditions]
        return reminders + [
            f"{effect.title}: {self.format_condition(effect)}" for effect in conditions if not effect.levels_per_tick
        ]

    def format_condition(self, effect: Effect) -> str:
        """Return the reminder for `effect` at its current value, or "" if it is not a condition of this ruleset."""
        if effect.value and effect.name in self.condition_formatters:
            return self.condition_formatters[effect.name](effect.value)
        return self.conditions.get(effect.name, "")


def _select_public_keys(declarations: tuple[Stat | Variable[Any], ...]) -> frozenset[str]:
    return frozenset(declaration.key for declaration in declarations if declaration.audience is Audience.TABLE)
