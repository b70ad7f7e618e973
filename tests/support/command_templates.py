"""Command templates for the seeded property tests."""

GM_COMMANDS = """
/hit target:{who} damage:{n}
/hit target:{who} damage:{n} type:slashing
/hit target:Brann,Ilse,Ogre damage:2d8 half:Ilse
/heal target:{who} amount:{n} source:spell
/heal target:{who} amount:3 source:temporary
/stabilize target:{who}
/deathsave target:{who}
/round
/round
/fight start
/fight end
/turn add target:{who} initiative:1d20
/turn next
/injury roll target:{who}
/injury roll target:{who} lethal:true
/injury reveal target:{who}
/treat target:{who}
/care target:{who} tended:true
/strain target:{who}
/medical target:{who}
/con damage target:{who} amount:3
/session end
/effect add target:{who} name:Burning damage:1d4 save:15
/effect add target:{who} name:Aid max_hp:+{n} duration:{n}m
/effect remove target:{who} name:Burning
/rest long
/time span:{n}h
/kill target:{who}
/revive target:{who}
/character edit target:{who} max_hp:4{n}
/character remove target:Ogre
/campaign set setting:secret_saves value:true
""".strip().splitlines()

SECRET_COMMANDS = """
gm /character edit target:Lurker hp:{n} max_hp:40
gm /hit target:Lurker damage:{n}
gm /heal target:Lurker amount:{n} source:spell
gm /injury roll target:Lurker
gm /injury roll target:Lurker lethal:false
gm /character edit target:Ogre con:1{n} resist:radiant
gm /character edit target:Ogre immune:cold vulnerable:acid
gm /character add name:Spy{n} hp:{n} hidden:true
gm /injury add target:Brann injury:{quiet}
gm /effect add target:Brann name:Hex secret:true "duration:{n} rounds" note:Whispers
gm /effect add target:Ilse,Ogre name:Hunted secret:true save:1{n} source:Lurker
gm /effect add target:Brann name:Haunted secret:true concentration:true
gm /effect add target:Lurker name:Haste damage:1
""".strip().splitlines()

PROBES = """
sam /status
sam /status target:Brann
sam /status target:Ogre
sam /status target:Lurker
sam /history
sam /odds target:Brann
sam /hit target:Lu damage:1
sam /heal target:Spy amount:1 source:potion
sam /treat target:Brann injury:{quiet}
sam /hit target:Ogre "damage:1 fire"
sam /hit target:foes damage:1
sam /hit target:sp1 damage:1
gm /heal target:foes "amount:1 potion"
sam /stabilize
sam /turn next
sam /pending
sam /effect add target:Brann name:Hope
sam /effect remove target:Brann name:Hunted
gm /hit target:Brann damage:1
gm /rest short
gm /board
gm /hit target:Ilse damage:1
gm /hit target:Ogre damage:1
gm /turn add target:Ilse initiative:9
gm /round
gm /fight end
""".strip().splitlines()

# An injury with no publicly observable effect, by ruleset.
UNOBSERVABLE_INJURIES = {"mixed": "lost_eye", "fortitude": "lost_eye", "lingering": "limp", "archive": "minor"}
