"""A reference model of hit adjustments for the property tests.

A `RecordedGame` keeps the list of steps that it has played. An adjustment edits the hit in that list, so playing the
list in a new campaign gives the state that the adjustment must produce.
"""

import re
from collections import Counter
from dataclasses import dataclass, replace
from itertools import count, groupby
from random import Random

import simcord

from fake_discord import iterate_objects
from tests.support.scenario_runner import ScenarioRunner

RULESETS_WITH_HP = ("5e", "pf2e", "lingering", "fortitude", "mixed", "osr")
SAVE_NAMES = {"5e": "dex", "lingering": "dex", "pf2e": "ref", "fortitude": "ref", "mixed": "ref", "osr": "dex"}
OWNERS = {"Brann": "sam", "Ilse": "ada"}
CHARACTER_NAMES = ("Brann", "Ilse", "Ogre")
DAMAGE_TYPES = ("slashing", "fire", "cold")

SETUP_SCRIPT = """
gm /campaign start rules:{rules}
gm /character add name:Brann hp:40 con:18 fort:4 player:@sam resist:fire
gm /character add name:Ilse hp:30 con:16 player:@ada
gm /character add name:Ogre hp:50 con:20 vulnerable:cold
gm /fight start
"""
INJURY_TABLE_SCRIPT = "gm /table import file:mishaps.md name:M\ngm /campaign set setting:injury_table value:M\n"
RULESET_SETUP_SCRIPTS = {
    "5e": INJURY_TABLE_SCRIPT + 'gm /character edit target:Ogre "traits:undead fortitude, evasion"',
    "osr": "gm /character edit target:Ogre mook:false",
    "pf2e": INJURY_TABLE_SCRIPT + "gm /character edit target:Ilse traits:diehard,evasion",
}
TURN_ORDER_COMMANDS = [
    f"gm /turn add target:{name} initiative:{20 - index}" for index, name in enumerate(CHARACTER_NAMES)
]
INTERVENING_COMMANDS = """
gm /heal target:{name} amount:{amount} source:spell
gm /heal target:{name} amount:2d8 source:potion
gm /heal target:{name} amount:{amount} source:mundane
gm /heal target:{name} amount:{amount} source:temporary
gm /effect add target:{name} name:Burning "damage:1d4 fire" save:15
gm /effect add target:{name} name:Mending healing:1d4 "duration:2 rounds"
gm /effect add target:{name} name:Ward resist:slashing "duration:2 rounds"
gm /effect add target:{name} name:Aid max_hp:+5
gm /effect add target:{name} name:Bless source:Brann concentration:true
gm /effect add target:Brann name:Hope concentration:true
gm /effect remove target:{name} name:Burning
gm /effect add target:{name} name:Bleeding "damage:2 bleed"
{advance}
{advance}
{advance}
""".strip().splitlines()


class ScriptedRandom(Random):
    """A generator whose face depends only on `face_seed` and the die's sides. `rolled_sides` counts its dice."""

    def __init__(self):
        super().__init__()
        self.face_seed = ""
        self.rolled_sides = Counter()

    def randrange(self, sides):
        self.rolled_sides[sides] += 1
        return Random(f"{self.face_seed} d{sides}").randrange(sides)


@dataclass(frozen=True)
class Command:
    key: int
    line: str


@dataclass(frozen=True)
class HitTarget:
    name: str
    amount: int
    damage_type: str
    is_halved: bool = False
    is_missed: bool = False
    is_adjusted: bool = False


@dataclass(frozen=True)
class Hit:
    key: int
    targets: tuple[HitTarget, ...]
    options: str = ""

    def format_commands(self):
        """Return the /hit commands: one for each run of targets with the same damage."""
        commands = []
        hit_targets = [target for target in self.targets if not target.is_missed]
        for damage, group in groupby(hit_targets, lambda target: f"{target.amount} {target.damage_type}"):
            targets = list(group)
            halved_names = ",".join(target.name for target in targets if target.is_halved)
            commands.append(
                f'gm /hit target:{",".join(target.name for target in targets)} "damage:{damage}" {self.options}'
                + (f" half:{halved_names}" if halved_names else "")
            )
        return commands


@dataclass(frozen=True)
class ConcentrationSave:
    """A click of the Concentration button on the card of the hit `hit_key`."""

    key: int
    hit_key: int


@dataclass(frozen=True)
class Adjustment:
    """The values of the Adjust modal by label, and the hit target that they produce."""

    hit: Hit
    target: HitTarget
    fields: dict[str, str]
    corrected_target: HitTarget


def mask_ids(value):
    """Return the JSON `value` with each Discord ID replaced by 0."""
    match value:
        case dict():
            return {key: mask_ids(item) for key, item in value.items()}
        case list():
            return [mask_ids(item) for item in value]
        case int() if value > 10**12:
            return 0
        case str():
            return re.sub(r"\d{13,}", "0", value)
    return value


class RecordedGame:
    """A campaign that is played through commands. If `has_constant_faces`, every step rolls the same faces."""

    def __init__(self, server, rules, seed, *, has_constant_faces=False):
        self.server = server
        self.rules = rules
        self.seed = seed
        self.has_constant_faces = has_constant_faces
        self.table = ScenarioRunner(server)
        self.dice = ScriptedRandom()
        self.steps = []
        self.step_keys = count()
        self.rolled_sides_by_step = {}
        self.acting_names_by_step = {}
        self.cards_by_hit = {}
        self.transcript = []
        self.advance_command = "gm /round"

    async def start(self):
        await self.run_line(SETUP_SCRIPT.format(rules=self.rules) + RULESET_SETUP_SCRIPTS.get(self.rules, ""))
        return self

    async def replay_in_new_campaign(self):
        fresh_game = RecordedGame(self.server, self.rules, self.seed, has_constant_faces=self.has_constant_faces)
        await fresh_game.start()
        for step in self.steps:
            await fresh_game.play_step(step)
        return fresh_game

    def has_same_turns(self, other_game):
        """Return whether it was the same character's turn after each step that both games played."""
        step_keys = self.acting_names_by_step.keys() & other_game.acting_names_by_step.keys()
        return all(self.acting_names_by_step[key] == other_game.acting_names_by_step[key] for key in step_keys)

    def select_faces(self, step_key):
        self.server.client.dispatcher.campaign_service.rng = self.dice
        self.dice.face_seed = self.seed if self.has_constant_faces else f"{self.seed} {step_key}"
        self.dice.rolled_sides = Counter()

    async def run_line(self, line):
        """Run `line`, and return whether it was accepted."""
        await self.table.run_script(line)
        self.transcript.append(line.strip() + ("  # refused" if self.table.was_refused else ""))
        return not self.table.was_refused

    async def play_step(self, step):
        """Play `step`, record it if it changed the campaign, and return whether it did."""
        self.select_faces(step.key)
        version = self.table.campaign.version
        match step:
            case Command():
                await self.run_line(step.line)
            case Hit():
                for line in step.format_commands():
                    if await self.run_line(line):
                        self.cards_by_hit.setdefault(step.key, self.table.get_responses()[0])
            case ConcentrationSave():
                if button := self.find_card_button(step.hit_key, "Concentration"):
                    await self.table.click_button("gm", button)
                    self.transcript.append(f"gm [Concentration]  # of hit {step.hit_key}")
        if self.table.campaign.version == version:
            return False
        self.transcript[-1] += f"  # step {step.key}, dice {dict(self.dice.rolled_sides)}"
        self.steps = [*self.steps, step]
        self.rolled_sides_by_step[step.key] = self.dice.rolled_sides
        game = self.table.campaign.game
        self.acting_names_by_step[step.key] = [game.characters[key].name for key in game.fight.acting_character_ids]
        return True

    def find_card_button(self, hit_key, label):
        if card := self.cards_by_hit.get(hit_key):
            message = self.table.env.backend.get_message(card.channel_id, card.id)
            for node in iterate_objects(message.components):
                if node.get("label") == label and not node.get("disabled"):
                    return simcord.ResponseMessage(self.table.env, message), node["custom_id"]
        return None

    @property
    def hits(self):
        return [step for step in self.steps if isinstance(step, Hit)]

    async def add_turn_order(self):
        self.advance_command = "gm /turn next"
        for line in TURN_ORDER_COMMANDS:
            await self.play_step(Command(next(self.step_keys), line))

    def generate_hit(self, rng, names=None):
        names = names or rng.choice([["Brann"], ["Brann"], ["Brann"], ["Ilse"], ["Ogre"], CHARACTER_NAMES])
        amount = rng.randint(4, 26)
        damage_type = rng.choice(DAMAGE_TYPES)
        options = rng.choice(["", "", "", "critical:true", f'"save:{SAVE_NAMES[self.rules]} 12"'])
        return Hit(next(self.step_keys), tuple(HitTarget(name, amount, damage_type) for name in names), options)

    def generate_step(self, rng):
        follows_hit = self.steps and isinstance(self.steps[-1], Hit)
        if follows_hit and rng.random() < 0.5 and self.find_card_button(self.steps[-1].key, "Concentration"):
            return ConcentrationSave(next(self.step_keys), self.steps[-1].key)
        if rng.random() < 0.4:
            return self.generate_hit(rng)
        line = rng.choice(INTERVENING_COMMANDS).format(
            name=rng.choice(["Brann", *CHARACTER_NAMES]), amount=rng.randint(3, 20), advance=self.advance_command
        )
        return Command(next(self.step_keys), line)

    async def play_random_steps(self, rng, step_count):
        """Play `step_count` random steps, and undo about a tenth of them."""
        for _ in range(step_count):
            previous_steps = self.steps
            step = self.generate_step(rng)
            should_undo = rng.random() < 0.1
            if await self.play_step(step) and should_undo:
                await self.undo_to(previous_steps)

    async def undo_to(self, previous_steps):
        assert await self.run_line("gm /undo"), self.format_transcript()
        self.steps = previous_steps

    def generate_adjustment(self, rng, *, member_name="gm"):
        """Return an adjustment of a recent hit that `member_name` may make, or None if there is no such hit."""
        candidates = [
            (hit, target)
            for hit in self.hits[-4:]
            for target in hit.targets
            if member_name in ("gm", OWNERS.get(target.name))
        ]
        if not candidates:
            return None
        hit, target = rng.choice(candidates)
        adjusted = replace(target, is_adjusted=True, is_halved=False, is_missed=False)
        changes = [] if target.is_missed else [({"Change": "Miss"}, replace(adjusted, is_missed=True))]
        if member_name == "gm":
            amount = rng.randint(1, 35)
            damage_type = rng.choice(DAMAGE_TYPES)
            changes += [
                ({"Amount": f"{amount} {damage_type}"}, replace(adjusted, amount=amount, damage_type=damage_type))
            ]
        # A relative change has an equivalent /hit only if no save or earlier change has scaled the amount.
        if not target.is_adjusted and not hit.options:
            reduction = rng.randint(1, target.amount - 1)
            changes += [
                ({"Change": "Half"}, replace(adjusted, is_halved=True)),
                ({"Amount": f"-{reduction}"}, replace(adjusted, amount=target.amount - reduction)),
            ]
            if member_name == "gm":
                other_name = rng.choice([name for name in CHARACTER_NAMES if name != target.name])
                changes += [
                    ({"Change": "Double"}, replace(adjusted, amount=2 * target.amount)),
                    ({"Move to": other_name}, replace(adjusted, is_missed=True)),
                ]
        if not changes:
            return None
        fields, corrected_target = rng.choice(changes)
        return Adjustment(
            hit, target, fields | ({"Target": target.name} if len(hit.targets) > 1 else {}), corrected_target
        )

    async def submit_adjustment(self, member_name, hit, fields):
        """Submit `fields` in the Adjust modal of `hit`, and return whether the campaign changed."""
        self.select_faces(next(self.step_keys))
        version = self.table.campaign.version
        self.transcript.append(f"{member_name} [Adjust] {fields}  # of hit {hit.key}")
        button = self.find_card_button(hit.key, "Adjust")
        assert button, self.format_transcript()
        await self.table.click_button(member_name, button)
        if self.table.last_result.modal:
            await self.table.submit_modal(member_name, fields)
        is_accepted = self.table.campaign.version != version
        self.transcript[-1] += (
            f", dice {dict(self.dice.rolled_sides)}" if is_accepted else f", refused: {self.table.response_text!r}"
        )
        return is_accepted

    async def apply_adjustment(self, adjustment, member_name="gm"):
        """Submit `adjustment`, apply it to `steps` if it is accepted, and return whether it was."""
        hit = adjustment.hit
        if not await self.submit_adjustment(member_name, hit, adjustment.fields):
            return False
        targets = tuple(
            adjustment.corrected_target if target == adjustment.target else target for target in hit.targets
        )
        self.steps = [replace(hit, targets=targets) if step == hit else step for step in self.steps]
        if new_name := adjustment.fields.get("Move to"):
            moved_hit = Hit(next(self.step_keys), (replace(adjustment.target, name=new_name),))
            self.steps.extend(Command(moved_hit.key, line) for line in moved_hit.format_commands())
        return True

    async def export_character_fields(self):
        """Return each exported value by character name and field name."""
        return {
            (character["name"], field_name): mask_ids(value)
            for character in await self.table.export_characters()
            for field_name, value in character.items()
        }

    def format_transcript(self):
        return "\n".join(self.transcript)
