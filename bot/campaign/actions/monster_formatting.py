"""Formats a monster's statistics, which only GMs may see."""

from msgspec.structs import replace

from bot.campaign.actions.character_input import format_regeneration, format_traits
from bot.rules.core.character import Character
from bot.rules.core.monster import Monster
from bot.rules.core.ruleset import Ruleset
from bot.rules.core.variables import INITIATIVE
from bot.text_formatting import capitalize_first


def format_monster(rules: Ruleset, monster: Monster) -> list[str]:
    """Return the lines of the stat block of `monster`: its numbers, defences, regeneration and attacks."""
    character = Character(
        0,
        monster.name,
        monster.hp,
        monster.hp,
        mook=True,  # omits facts about recovery, such as remaining hit dice
        resist=monster.resist,
        immune=monster.immune,
        vulnerable=monster.vulnerable,
        ruleset_values=monster.stats,
        saves=monster.saves,
        traits=monster.traits,
    )
    facts = [f"{monster.hp} {rules.health.unit}" + (f" ({monster.hp_dice})" if monster.hp_dice else "")]
    facts += rules.list_facts(character)
    if INITIATIVE.key in monster.stats and not any(fact.startswith(INITIATIVE.label) for fact in facts):
        facts.append(f"{INITIATIVE.label} {INITIATIVE.get_value(character):+}")
    lines = [", ".join(facts), *format_traits(replace(character, mook=False))]
    if monster.regeneration:
        lines.append(format_regeneration(monster.regeneration))
    lines += [f"{attack.name}: {attack.damage}" for attack in monster.attacks]
    return [f"{capitalize_first(line)}." for line in lines]
