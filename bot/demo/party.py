"""The demo's guild: a GM, two players and the first round of a fight."""

import discord
from simcord import ChannelHandle, Env, MemberActor

from bot.bestiary import DATA_FILE_NAMES
from bot.rules import RULESETS

# With this seed, the opening hit leaves Wren alive, and bleeding if the ruleset has bleeding.
OPENING_SEED = 4
_OPENING_MONSTERS = "2 zombies, wight"
_OPENING_DAMAGE_BY_RULESET = frozendict({"osr": "16 slashing"})  # enough overkill to start a countdown


def _has_bestiary(ruleset_key: str) -> bool:
    return ruleset_key in DATA_FILE_NAMES


async def create_demo_campaign(env: Env, ruleset_key: str) -> tuple[ChannelHandle, ChannelHandle, list[MemberActor]]:
    """Create the guild and campaign. Return the campaign's channel, an empty channel, and the members, GM first."""
    env.backend.bot_user.name = "Bleedout"
    guild = env.create_guild("Bleedout demo")
    host_role = guild.create_role("Hosts", permissions=discord.Permissions(create_public_threads=True))
    channel, scene_channel = guild.create_text_channel("table"), guild.create_text_channel("crypt")
    gm = guild.add_member(env.create_user("gm"), roles=[host_role])
    player, friend = (guild.add_member(env.create_user(name)) for name in ("player", "friend"))
    await env.settle()
    wren_hp, torvald_hp, goblin_hp = (8, 24, 7) if RULESETS[ruleset_key].health.unit == "HP" else (3, 5, 1)
    await gm.slash(channel, "campaign start", rules=ruleset_key, name="The Sunken Road")
    if not _has_bestiary(ruleset_key):
        await gm.slash(channel, "character add", name="Goblin", hp=str(goblin_hp), count=3)
    await gm.slash(channel, "character add", name="Wren", hp=str(wren_hp), con=14, fort=0, level=2, player=player)
    await gm.slash(channel, "character add", name="Torvald", hp=str(torvald_hp), con=16, fort=5, level=2, player=friend)
    return channel, scene_channel, [gm, player, friend]


async def run_opening_commands(channel: ChannelHandle, gm: MemberActor, ruleset_key: str) -> None:
    """Run commands that post a tick in the fight's thread, and end with a hit during the monsters' turn."""
    burn_damage, hit_damage = ("1d4 fire", "12 slashing") if RULESETS[ruleset_key].health.unit == "HP" else ("1", "4")
    hit_damage = _OPENING_DAMAGE_BY_RULESET.get(ruleset_key, hit_damage)
    if _has_bestiary(ruleset_key):
        await gm.slash(channel, "fight start", name="Ambush", monsters=_OPENING_MONSTERS)
    else:
        await gm.slash(channel, "fight start", name="Ambush")
        await gm.slash(channel, "turn add", target="goblins", initiative="18")
    await gm.slash(channel, "turn add", target="Torvald", initiative="6")
    await gm.slash(channel, "turn add", target="Wren", initiative="4")
    await gm.slash(channel, "turn next")
    await gm.slash(channel, "effect add", target="Torvald", name="Burning", damage=burn_damage, duration="2 rounds")
    await gm.slash(channel, "round")
    await gm.slash(channel, "hit", target="Wren", damage=hit_damage)
