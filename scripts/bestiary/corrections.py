"""The values in which the Foundry actors differ from the stat blocks of SRD 5.2.1. Every table is keyed by name."""

from msgspec.structs import replace

from bot.rules.core.monster import Attack, Monster, Regeneration

_STATS = frozendict(
    {
        "Ancient Gold Dragon": {"initiative": 16},
        "Archmage": {"ac": 17},
        "Elk": {"ac": 10},
        "Flying Snake": {"ac": 14},
        "Giant Ape": {"initiative": 5},
        "Giant Elk": {"initiative": 6},
        "Giant Shark": {"initiative": 3},
        "Mage": {"ac": 15},
        "Mammoth": {"initiative": 2},
        "Tyrannosaurus Rex": {"initiative": 3},
    }
)
_SAVES = frozendict({"Ancient Gold Dragon": {"dex": 9, "wis": 10}, "Ogre Zombie": {"int": -4}})
_RESISTANCES = frozendict(
    {
        "Badger": ("poison",),
        "Giant Badger": ("poison",),
        "Giant Eagle": ("necrotic", "radiant"),
        "Giant Elk": ("necrotic", "radiant"),
        "Giant Fire Beetle": ("fire",),
        "Giant Owl": ("necrotic", "radiant"),
        "Giant Vulture": ("necrotic",),
        "Polar Bear": ("cold",),
        "Swarm of Venomous Snakes": ("bludgeoning", "piercing", "slashing"),
    }
)
_REGENERATION = frozendict(
    {"Troll": Regeneration(15, ("acid", "fire")), "Troll Limb": Regeneration(5, ("acid", "fire"))}
)
_HALF_DRAGON_TYPES = ("acid", "cold", "fire", "lightning", "poison")  # the GM chooses one
# A value replaces the damage of the attack with that name, or adds the attack. None removes it.
_ATTACKS: frozendict[str, dict[str, str | None]] = frozendict(
    {
        "Adult Brass Dragon": {"Scorching Sands": "6d8 fire save dex 16 negates"},
        "Adult Copper Dragon": {"Giggling Magic": "7d6 psychic save cha 17 negates"},
        "Ancient Brass Dragon": {"Scorching Sands": "8d8 fire save dex 20 negates"},
        "Ancient Copper Dragon": {"Giggling Magic": "9d6 psychic save cha 21 negates"},
        "Ancient White Dragon": {"Freezing Burst": "4d6 cold save con 20 negates"},
        "Animated Rug of Smothering": {"Smother (Grappled)": "2d6+3 bludgeoning"},
        "Ankheg": {"Bite": "2d6+3 slashing + 1d6 acid"},
        "Axe Beak": {"Beak": "1d8+2 slashing"},
        "Baboon": {"Bite": "1d4-1 piercing"},
        "Balor": {"Death Throes": "9d6 fire + 9d6 force save dex 20"},
        "Barbed Devil": {"Claws": "2d6+3 piercing", "Tail": "2d10+3 slashing"},
        "Behir": {"Lightning Breath": "12d10 lightning save dex 16"},
        "Cultist": {"Ritual Sickle": "1d4+1 slashing + 1 necrotic"},
        "Flying Snake": {"Bite": "1 piercing + 2d4 poison"},
        "Frog": {"Bite": "1 piercing"},
        "Frost Giant": {"Frost Axe": "2d12+6 slashing + 2d8 cold"},
        "Gelatinous Cube": {"Engulf": "3d6 acid save dex 12", "Engulf (Engulfed)": "3d6 acid"},
        "Giant Crab": {"Claw": "1d6+1 bludgeoning"},
        "Giant Fire Beetle": {"Bite": "1 fire"},
        "Giant Frog": {"Bite": "1d6+2 piercing"},
        "Giant Octopus": {"Tentacles": "2d6+3 bludgeoning"},
        "Giant Seahorse": {"Ram (Moving Attack)": "2d8+2 bludgeoning"},
        "Half-Dragon": {
            "Claw": None,
            "Dragon's Breath": None,
            **{f"Claw ({name.title()})": f"1d4+4 slashing + 2d6 {name}" for name in _HALF_DRAGON_TYPES},
            **{f"Dragon's Breath ({name.title()})": f"8d6 {name} save dex 14" for name in _HALF_DRAGON_TYPES},
        },
        "Horned Devil": {"Infernal Tail": "1d8+6 necrotic save dex 17 negates"},
        "Hyena": {"Bite": "1d6 piercing"},
        "Jackal": {"Bite": "1d4-1 piercing"},
        "Lizard": {"Bite": "1 piercing"},
        "Mastiff": {"Bite": "1d6+1 piercing"},
        "Mimic": {
            "Bite": "1d8+3 piercing + 1d8 acid",
            "Bite (Attacked if Grappling)": None,
            "Bite (Grappled)": "2d8+3 piercing + 1d8 acid",
            "Pseudopod": "1d8+3 bludgeoning + 1d8 acid",
        },
        "Mummy Lord": {"Dreadful Glare": "6d6+4 psychic save wis 17 negates"},
        # The bite's save is against a reduction of maximum HP, which is not damage.
        "Otyugh": {"Bite (save)": None, "Tentacle Slam": "3d8+3 bludgeoning save con 14"},
        "Pseudodragon": {"Sting": "2d4 poison save con 12 negates"},
        "Purple Worm": {"Tail Stinger": "2d6+9 piercing + 10d6 poison"},
        "Solar": {"Slaying Bow": "4d8+6 piercing + 8d8 radiant save dex 21 negates"},
        "Spider": {"Bite": "1 piercing + 1d4 poison"},
        "Swarm of Insects": {"Bites": "2d4+1 poison", "Bites (Bloodied Attack)": "1d4+1 poison"},
        "Swarm of Venomous Snakes": {
            "Bites": "1d8+4 piercing + 3d6 poison",
            "Bites (Bloodied Attack)": "1d4+4 piercing + 3d6 poison",
        },
        # A vampire takes this damage and does not deal it.
        "Vampire": {"Vampire Weakness": None, "Vampire Weakness (Sunlight)": None},
        "Vampire Familiar": {"Umbral Dagger": "1d4+3 piercing + 3d4 necrotic"},
        "Vampire Spawn": {"Vampire Weakness": None, "Vampire Weakness (Sunlight)": None},
        "Wight": {"Life Drain": "1d8+2 necrotic save con 13 negates"},
        "Young Silver Dragon": {"Rend": "2d8+6 slashing"},
    }
)
CORRECTED_NAMES = frozenset({*_STATS, *_SAVES, *_RESISTANCES, *_REGENERATION, *_ATTACKS})


def apply_corrections(monster: Monster) -> Monster:
    name = monster.name
    damages_by_name = {attack.name: attack.damage for attack in monster.attacks} | _ATTACKS.get(name, {})
    return replace(
        monster,
        stats={**monster.stats, **_STATS.get(name, {})},
        saves={**monster.saves, **_SAVES.get(name, {})},
        resist=_RESISTANCES.get(name, monster.resist),
        regeneration=_REGENERATION.get(name, monster.regeneration),
        attacks=tuple(Attack(attack_name, damage) for attack_name, damage in damages_by_name.items() if damage),
    )
