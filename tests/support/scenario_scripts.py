"""Script fragments that set up common game states."""

PARTY_SCRIPT = """
gm /campaign start rules:{rules}
gm /character add name:Brann hp:23 con:14 fort:4 player:@sam
gm /character add name:Ilse hp:10 player:@ada
"""

# Brann falls to -6 and is dying, with a broken right leg that bleeds 1 a round.
KNOCKOUT_COMMAND = "gm /hit target:Brann damage:29 dice:5,2,5"

# Brann's death save is due when the fight is announced, which creates its thread with one post.
FIGHT_WITH_THREAD_SCRIPT = f"{KNOCKOUT_COMMAND}\ngm /fight start"
