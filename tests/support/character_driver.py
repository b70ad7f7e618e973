"""Test driver that applies one action at a time to a single character, with scripted dice."""

from random import Random

import msgspec
from msgspec.structs import replace

from bot.rules import RULESETS
from bot.rules.core import clock
from bot.rules.core.character import Care, Character
from bot.rules.core.character_update import CharacterUpdate, RuleContext
from bot.rules.core.events import Event
from bot.rules.core.public_view import build_public_view
from bot.rules.core.value_types import Damage, DamagePortion, HealingSource, SkillCheck, format_penalty_totals
from bot.rules.dice.roller import DiceRoller
from bot.rules.mechanics import damage, healing, private_rolls

# Defined independently of the code under test.
HOUR = 3_600
DAY = 86_400
YEAR = 365 * 86_400


DEFAULT_VALUES = {
    definition.key: definition.default for rules in RULESETS.values() for definition in (*rules.stats, *rules.variables)
}


def get_exported_values(rules, character):
    return {
        key: value for component in rules.components for key, value in component.get_export_values(character).items()
    }


def build_hook_action(*hooks):
    return lambda update: [getattr(component, hook)(update) for hook in hooks for component in update.rules.components]


class ScriptedDice(DiceRoller):
    """Dice that fail the test if a typeable die has no scripted face, so that each test also checks the dice order."""

    def __init__(self, rolls, random_rolls):
        super().__init__(Random(0), rolls)
        self.random_faces = list(random_rolls)
        self.sides = []
        self.random_sides = []

    def roll_die(self, sides, **options):
        self.sides.append(sides)
        face = super().roll_die(sides, **options)
        assert self.last_was_typed, f"an unexpected d{sides} was rolled"
        return face

    def roll_random(self, sides, thresholds=()):
        self.random_sides.append(sides)
        return self.random_faces.pop(0) if self.random_faces else 1


def assert_well_formed(update):
    """Assert that the events and character of `update` round-trip through JSON, and that each event has valid text."""
    result = update.events, update.character
    assert msgspec.json.decode(msgspec.json.encode(result), type=tuple[list[Event], Character]) == result
    assert all(
        (event.text or event.numeric_detail) and "None" not in event.text + event.numeric_detail
        for event in update.events
    )


class CharacterDriver:
    """Runs actions on one character and delegates attribute reads to it. Pass `owner_id=None` for an NPC."""

    def __init__(self, rules, max_hp, *, con=10, fort=0, settings=None, table=None, **fields):
        self.rules = RULESETS[rules]
        self.character = Character(1, "Brann", max_hp, max_hp, owner_id=7)
        self.character = replace(self.character, **self._build_field_changes({"con": con, "fort": fort} | fields))
        self.settings = settings or {}
        self.table = table
        self.now = 0
        self.fight = 0
        self.action_id = 0

    def __getattr__(self, name):
        """Return the ruleset stat or variable `name`, or else the character attribute `name`."""
        if name in DEFAULT_VALUES:
            return get_exported_values(self.rules, self.character).get(
                name, self.character.ruleset_values.get(name, DEFAULT_VALUES[name])
            )
        return getattr(self.character, name)

    def _build_field_changes(self, fields):
        values = self.character.ruleset_values | {key: value for key, value in fields.items() if key in DEFAULT_VALUES}
        return {key: value for key, value in fields.items() if key not in DEFAULT_VALUES} | {"ruleset_values": values}

    @property
    def context(self):
        return RuleContext(
            self.rules, self.settings, self.now, self.fight, self.action_id, {"": self.table} if self.table else {}
        )

    def run_action(self, action, *, rolls=(), random_rolls=(), dice=None):
        """Run `action(update)`. `rolls` scripts the typeable dice and `random_rolls` the rest; `dice` replaces both."""
        self.action_id += 1_000
        self.dice = dice or ScriptedDice(rolls, random_rolls)
        update = CharacterUpdate(self.character, self.context, self.dice)
        self.result = action(update)
        self.dice.check_all_faces_used()
        assert_well_formed(update)
        self.update = update
        self.character = update.character
        self.now = update.now
        return self

    def apply_hit(self, amount, *, rolls=(), type="", critical=False, **options):
        return self.run_action(
            lambda update: damage.apply_hit(
                update, Damage((DamagePortion(amount, type),), frozenset({"critical"} if critical else ()))
            ),
            rolls=rolls,
            **options,
        )

    def apply_healing(self, amount, source="mundane"):
        return self.run_action(lambda update: healing.apply_healing(update, amount, HealingSource(source)))

    def give_first_aid(self, *, rolls=(), random_rolls=(), **check):
        return self.run_action(
            lambda update: self.rules.health.apply_first_aid(update, SkillCheck(**check)),
            rolls=rolls,
            random_rolls=random_rolls,
        )

    def roll_death_save(self, *, rolls=(), **options):
        return self.run_action(self.rules.dying.make_death_save, rolls=rolls, **options)

    def apply_strain(self, *, rolls=(), bonus=None):
        return self.run_action(lambda update: self.rules.recovery.apply_strain(update, bonus), rolls=rolls)

    def treat_injuries(self, *, rolls=(), key=None, **check):
        injuries = [injury for injury in self.injuries if key in (None, injury.key)]
        return self.run_action(
            lambda update: self.rules.recovery.apply_treatment(update, injuries, SkillCheck(**check)), rolls=rolls
        )

    def set_care(self, **care_options):
        return self.run_action(lambda update: self.rules.recovery.set_care(update, Care(**care_options)))

    def change_con(self, points):
        return self.run_action(lambda update: self.rules.health.change_constitution(update, points))

    def kill_character(self):
        return self.run_action(self.rules.health.kill_character)

    def revive_character(self, payment=None):
        return self.run_action(lambda update: healing.revive_character(update, payment))

    def edit_fields(self, **changes):
        def apply_edit(update):
            update.update_fields(**self._build_field_changes(changes))
            healing.run_edit_hooks(update, self.character)

        return self.run_action(apply_edit)

    def roll_injury(self, *, rolls=(), lethal=None):
        return self.run_action(lambda update: self.rules.injuries.roll_injury(update, lethal=lethal), rolls=rolls)

    def add_injury(self, key, *, rolls=(), **options):
        return self.run_action(lambda update: private_rolls.add_injury(update, key), rolls=rolls, **options)

    def update_injury_values(self, **changes):
        return self.run_action(
            lambda update: update.update_injury(
                self.last_injury, ruleset_values=self.last_injury.ruleset_values | changes
            )
        )

    def remove_last_injury(self):
        return self.run_action(
            lambda update: (update.remove_roll(self.last_injury.id), self.rules.health.update_status(update))
        )

    def reveal_results(self, roll=None):
        return self.run_action(lambda update: private_rolls.reveal_rolls(update, roll))

    def reroll_result(self, *, rolls=(), chosen=None, private_roll=None):
        return self.run_action(
            lambda update: private_rolls.replace_roll(update, private_roll or self.last_roll, chosen), rolls=rolls
        )

    def confirm_fatal_roll(self):
        return self.run_action(lambda update: private_rolls.confirm_roll(update, self.last_roll))

    def advance_round(self, *, rolls=()):
        return self.run_action(
            lambda update: clock.advance_round([update], self.now, self.rules.dying.make_death_save), rolls=rolls
        )

    def advance_time(self, seconds, *, rolls=(), **options):
        return self.run_action(lambda update: clock.advance_time([update], self.now + seconds), rolls=rolls, **options)

    def end_fight(self):
        """End the current fight and start the next."""
        self.run_action(build_hook_action("end_fight", "count_encounter"))
        self.fight += 1
        return self

    def end_session(self):
        return self.run_action(build_hook_action("end_session"))

    @property
    def state(self):
        return self.hp, self.status

    @property
    def injury_keys(self):
        return [injury.key for injury in self.injuries]

    @property
    def last_injury(self):
        return self.injuries[-1]

    @property
    def last_roll(self):
        return self.rolls[-1]

    @property
    def bleed_rates(self):
        return [wound.value for wound in self.wounds]

    @property
    def penalties(self):
        return format_penalty_totals(self.rules.list_penalties(self.character))

    @property
    def injury_effect_text(self):
        return self.rules.injuries.format_effect(self.character, self.last_injury)

    @property
    def injury_ending_text(self):
        return self.rules.injuries.format_expiry(CharacterUpdate(self.character, self.context, None), self.last_injury)

    @property
    def scheduled_events(self):
        update = CharacterUpdate(self.character, self.context, None)
        return [
            scheduled_event
            for component in self.rules.components
            for scheduled_event in component.get_forecast_events(update)
        ]

    @property
    def public_driver(self):
        """A driver for the public view of the character."""
        driver = CharacterDriver(self.rules.key, 1, settings=self.settings)
        driver.character = self.public_character
        return driver

    @property
    def scheduled_delays(self):
        """Seconds until each of `scheduled_events`."""
        return [scheduled_event.timestamp - self.now for scheduled_event in self.scheduled_events]

    @property
    def roll_choices(self):
        return self.rules.get_roll_component(self.last_roll).get_result_choices(
            self.context, self.character, self.last_roll
        )

    @property
    def public_character(self):
        return build_public_view(self.context, self.character)

    @property
    def public_text(self):
        return self._join_event_texts(secret=False)

    @property
    def private_text(self):
        return self._join_event_texts(secret=True)

    def _join_event_texts(self, secret):
        return "\n".join(
            f"{event.text} {event.numeric_detail}" for event in self.update.events if event.secret == secret
        )


def expand_ranges(rows):
    """Expand each `(low, high, *columns)` in `rows` to one `(face, *columns)` for each face from `low` to `high`."""
    return [(face, *columns) for low, high, *columns in rows for face in range(low, high + 1)]
