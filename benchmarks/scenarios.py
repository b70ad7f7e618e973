"""Benchmark scripts, one for each ruleset that has its own commands.

A line is a member name followed by a command, a [button or menu] with an optional value, `?` and a command to
autocomplete its last option, `>` and a user or message context menu with its modal fields, or `=` and the fields of the
last opened modal. Text after `#` labels the measurement; `# -` omits it, and `# refused` permits an error.
"""

MIXED_SCRIPT = """
gm /character add name:Subject hp:200 con:14 fort:4 player:@sam
gm ? /hit target:re
gm ? /injury add target:Subject injury:lo
gm /fight start
sam [Join]
gm /undo # -
gm /turn add target:Subject initiative:1d20
gm /effect add target:Subject name:Burning "damage:1d6 fire" save:15
gm ? /effect add target:Subject name:bu
gm ? /effect remove target:Subject name:bu # an active effect
gm /effect remove target:Subject name:Burning
gm /turn next
gm [Hit]
gm = target:Subject amount:2d # refused
gm [Try again]
gm = target:Subject amount:2 # Hit
gm [Heal]
gm = target:Subject amount:2 source:spell # Heal
gm [Next turn]
gm /undo # of a round
gm /turn remove target:Subject
gm /hit target:Subject damage:2d6
gm [Undo]
gm [Redo]
gm /undo
gm /redo
gm [Adjust]
gm = amount:-1 # Adjust
gm ? /adjust target:Subject change:h
gm /adjust target:Subject change:half
sam /heal target:Subject amount:99 source:potion
sam /heal target:me amount:1 # asking
sam [Potion]
gm /down target:Subject
gm /undo # -
gm > Hit sam amount:3
gm > Heal sam amount:3 source:spell
gm > Status sam
gm > "Apply roll" sam "2d6 (1, 2) = 3" amount:3 effect:hit target:Subject
gm /undo # -
gm /hit target:Subject damage:206 dice:5,2,5 # with an injury
gm [View]
gm [Reroll]
gm [Choose]
gm [Pick the result] cool_scar
gm [Reveal]
sam [Death save]
gm /character edit target:Subject hp:200 # -
gm /hit target:Subject damage:206 dice:5,20 # -
gm /deathsave target:Subject dice:12
gm /stabilize target:Subject dice:1
gm /injury add target:Subject injury:cool_scar
gm /injury add target:Subject injury:ragged_scar # -
gm /injury add target:Subject injury:shaken # -
gm /injury add target:Subject injury:ragged_scar # -
gm /injury add target:Subject injury:lost_limb # -
gm /odds target:Subject # 200 HP, six wounds
gm /status target:Subject # sheet and chart
gm ? /injury edit target:Subject injury:lo # of a character
gm /injury edit target:Subject injury:lost_limb note:Axe
gm /injury reveal target:Subject
gm [Stabilize]
gm /injury remove target:Subject injury:lost_limb
gm /injury roll target:Subject dice:20
gm /character edit target:Subject hp:0
gm /treat target:Subject
gm /care target:Subject tended:true
gm /con damage target:Subject amount:2
gm /con restore target:Subject amount:2
gm /con deatheffect target:Subject saved:true
gm /kill target:Subject
gm /revive target:Subject
sam /strain target:Subject
gm /injury add target:Subject injury:lethal_injury # -
gm /pending
gm [Confirm] # a death
gm /round
gm /undo # -
gm [End round]
gm /undo # -
gm /hit "target:{many}" damage:1d4 # up to 100 targets
gm /undo # -
gm /hit "target:{many}" damage:1d4 "save:ref 15" # saves for up to 100 targets
gm /undo # -
gm /rest short target:Subject
gm /undo # -
gm /rest long target:Subject
gm /undo # -
gm /time span:8h
gm /undo # of a skip
gm /time span:101y # 101 years
gm /undo # -
gm /fight end
gm /status
sam /status # as a player
gm /history
gm [Read one in full]
gm [Older]
gm [Download]
sam /history # as a player
gm /history target:Subject # one character
gm [Download] # one character
gm /board
gm /roll dice:4d6kh3
gm /help
gm [More help]
gm ? /rules topic:d
gm ? /campaign set setting:b
gm ? /campaign set setting:bleeding value:s
gm ? /campaign link name:b
gm /rules
gm [Topics] injuries
gm /campaign set setting:bleeding value:stack
gm /campaign rename name:Renamed
gm /campaign gm member:@sam
gm /campaign gm member:@sam remove:true # -
gm@elsewhere /campaign link
gm@elsewhere /scene start name:Crypt
gm@elsewhere /scene add target:Subject
sam /scene list
gm@elsewhere /scene remove target:Subject
gm@elsewhere /scene end
gm@elsewhere /campaign link remove:true # -
gm /table import file:table.csv name:Own
gm ? /table roll name:o
gm /table roll name:Own
gm /table roll name:Own bonus:10 # with a bonus
gm /table import file:tables.md # a note with several tables
gm [Import all] # every table in a note
gm /table list name:Own
gm [More]
gm /campaign set setting:injury_table value:Own # injury_table
gm /table remove name:Own
gm [Confirm] # removing a table
gm /character export
gm /character import file:actor.json # 1 MB actor
sam /character import file:own.csv # their own
sam [Confirm] # their own character
gm /undo # of their own character
gm /character import file:beyond.json # 1 MB D&D Beyond sheet
gm /character import file:roster.csv # 500 rows
gm [Confirm] # 500 rows
gm /undo # of 500 rows
gm /character import file:party.csv # -
gm [Confirm] # -
gm [Give to players]
gm [Who plays] sam
gm /undo # -
gm /undo # -
gm /campaign export
gm /campaign import file:campaign.json
gm [Confirm] # a campaign
gm /campaign delete
sam /forgetme
sam [Confirm] # forgetting
gm /character remove target:Subject
"""

ARCHIVE_SCRIPT = """
gm /character add name:Subject hp:3 player:@sam # -
gm /hit target:Subject damage:4 # downing
gm [Not lethal]
gm /undo # -
gm /injury roll target:Subject lethal:true dice:12 # -
gm /medical target:Subject dice:12
gm /session end
gm /character remove target:Subject # -
"""

DND5E_SCRIPT = """
gm ? /monster add monsters:gob
gm /monster show name:Troll
gm /encounter save name:Crypt "monsters:4 zombies, wight"
gm /encounter list
gm ? /encounter remove name:cr # an encounter
gm ? /monster show name:tr # a monster
gm /monster add monsters:Crypt
gm ? /hit target:Wight damage:sl
gm /monster save target:Wight name:Warden
gm /monster remove name:Warden
gm /character remove "target:zombies, Wight" # -
gm /encounter remove name:Crypt
gm /monster import file:roster.csv # 500 monsters
gm [Confirm] # 500 monsters
gm /undo # of 500 monsters
gm /character add name:Subject hp:90 level:5 player:@sam # -
gm /character edit target:Subject "traits:relentless endurance" # -
gm /hit target:Subject damage:90 # -
sam [Stay at 1 HP]
gm /character edit target:Subject hp:90 # -
sam /effect add target:Subject name:Bless concentration:true # -
gm /hit target:Subject damage:60 # -
sam [Concentration]
gm /rest short # -
sam [Spend a hit die]
sam /rest spend
gm /effect add target:Subject name:Plague damage:1d4 every:1d save:12 successes:3 secret:true # an affliction
gm /time span:30d # with an affliction
gm /undo # -
gm /undo # -
gm /fight start monsters:ogre # with monsters
gm /fight end # -
gm /character remove target:Ogre # -
gm /table import file:table.csv name:Own # -
gm /campaign set setting:injury_table "value:Own; fire: Own" # tables by type
gm /campaign set setting:injury_on value:drop,critical # injury_on
gm /campaign set setting:secret_saves value:owner # secret_saves
gm /campaign set setting:clear_failures value:rest # clear_failures
gm /campaign set setting:drop_exhaustion value:true # drop_exhaustion
gm /hit target:Subject "damage:1 fire" critical:true # on a table of your own
gm /down target:Subject # -
sam /deathsave bonus:2 advantage:true dice:3,12 # for its owner
gm /table remove name:Own # -
gm [Confirm] # -
gm@elsewhere /scene start name:Cave
gm@elsewhere /scene add target:Subject
sam /scene list
gm@elsewhere /scene remove target:Subject
gm@elsewhere /scene end
gm@elsewhere /campaign link remove:true # -
gm /character remove target:Subject # -
"""

PATHFINDER_SCRIPT = """
gm /character add name:Subject hp:90 level:5 player:@sam # -
gm /character edit target:Subject "traits:shield 5/20" "saves:ref +7" # saves and traits
gm /hit target:Subject "damage:9 slashing" # -
sam [Shield Block]
gm /hit target:Subject "damage:90 slashing + 1d6 persistent fire" # with persistent damage
sam [Recovery check]
gm /undo # -
sam [Heroic recovery]
gm /treat target:Subject dc:20 bonus:10 # Treat Wounds
gm /character remove target:Subject # -
"""

LINGERING_SCRIPT = """
gm /character add name:Subject hp:30 player:@sam # -
gm /injury add target:Subject injury:festering_wound # -
gm /status target:Subject # -
gm [Tend]
gm /character remove target:Subject # -
"""

OSR_SCRIPT = """
gm /character add name:Subject hp:4 player:@sam # -
gm /hit target:Subject damage:4 dice:12,1 # in osr
gm /odds target:Subject # in osr
gm /round # in osr
gm /character remove target:Subject # -
"""

# Runs once, after a campaign's last measurement.
TEARDOWN_SCRIPT = """
gm /campaign delete # -
gm [Confirm] # deleting
gm /campaign start
"""

SCRIPTS = {
    "mixed": MIXED_SCRIPT,
    "archive": ARCHIVE_SCRIPT,
    "5e": DND5E_SCRIPT,
    "pf2e": PATHFINDER_SCRIPT,
    "lingering": LINGERING_SCRIPT,
    "osr": OSR_SCRIPT,
}
