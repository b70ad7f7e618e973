"""Seeded random sequences of commands and button clicks by each member, with undo, hidden NPCs and restarts."""

import re
from collections import Counter
from random import Random

import pytest
import simcord

from bot.rules import RULESETS
from bot.views.party import build_party_document
from fake_discord import iterate_objects
from tests.support.scenario_runner import get_message_text

SETUP_SCRIPT = """
gm /campaign start rules:{rules}
gm /character add name:Brann hp:14 con:14 fort:0 player:@sam
gm /character add name:Ilse hp:10 con:14 player:@ada
gm /character add name:Ogre hp:20 mook:false
gm /character add name:Lurker hp:20 hidden:true mook:false
gm /board
"""
COMMANDS = """
gm /hit target:{who} damage:{n}
gm /hit target:{who} damage:{n}
gm /hit target:{player} damage:14
gm /heal target:{who} amount:{n} source:spell
gm /turn add target:{who} initiative:{n}
gm /turn add target:Brann,Ilse,Ogre,Lurker initiative:1d20
gm /turn remove target:{who}
gm /turn next
gm /turn next
gm /round
gm /fight start
gm /fight end
gm /time span:{n}s
gm /undo
gm /undo
gm /redo
gm /character edit target:{npc} hidden:true
gm /character edit target:{npc} hidden:false
gm /character edit target:{who} retired:{flag}
gm /injury roll target:{who}
gm /injury roll target:{who} lethal:true
gm /revive target:{who}
gm /campaign set setting:secret_saves value:{flag}
gm /pending
{seat} /deathsave
{seat} /deathsave
{seat} /stabilize target:{who}
{seat} /turn next
{seat} /turn next
{seat} /status target:{player}
restart
""".strip().splitlines()
OWNERS = {"Brann": "sam", "Ilse": "ada"}
# Errors that a new button may return, because their cause is not visible on its card.
ALLOWED_ERRORS = (
    "is hidden. Reveal them first",
    "needs confirming first",
    "The GM must end this round",
    "Nobody is in the turn",
    "You have no living character",
)


def find_buttons(messages):
    nodes = ((message, node) for message in messages for node in iterate_objects(message.components))
    return [(message, node) for message, node in nodes if node.get("label") and node.get("type") == 2]


class RandomSession:
    def __init__(self, table, rng):
        self.table = table
        self.rng = rng
        self.latest_messages = []  # messages posted by the last state change
        self.save_counts = Counter()
        self.undo_stack = []
        self.redo_stack = []

    @property
    def campaign(self):
        return self.table.campaign

    async def run_step(self):
        rng = self.rng
        table = self.table
        before = self.campaign.game
        version = self.campaign.version
        known_message_ids = {message.id for message in table.get_visible_messages("gm")}
        kind = rng.choice(["command", "command", "old button", "new button", "new button"])
        if kind == "new button" and (
            latest_buttons := [pair for pair in find_buttons(self.latest_messages) if not pair[1].get("disabled")]
        ):
            member_name, label = await self.click_as_intended_member(*rng.choice(latest_buttons))
        elif kind == "old button":
            member_name = rng.choice(["gm", "sam", "ada"])
            enabled_buttons = [
                pair for pair in find_buttons(table.get_visible_messages(member_name)) if not pair[1].get("disabled")
            ]
            label = await self.click_button(member_name, *rng.choice(enabled_buttons))
        else:
            member_name, label = await self.run_random_command()
        assert "Something went wrong" not in table.response_text
        if label != "restart" and self.campaign.version != version:
            self.latest_messages = [
                message for message in table.get_visible_messages("gm") if message.id not in known_message_ids
            ]
            self.check_save_counts(member_name, label, before)

    async def run_random_command(self):
        choose = self.rng.choice
        line = choose(COMMANDS).format(
            who=choose([*OWNERS, "Ogre", "Lurker"]),
            player=choose(list(OWNERS)),
            npc=choose(["Ogre", "Lurker"]),
            seat=choose(["sam", "ada"]),
            flag=choose(["true", "false", "false"]),
            n=self.rng.randint(1, 20),
        )
        # /status reloads the campaign
        await self.table.run_script("restart\ngm /status" if line == "restart" else line)
        return line.split()[0], line.partition(" /")[2] or line

    async def click_button(self, member_name, message, node):
        await self.table.click_button(
            member_name, (simcord.ResponseMessage(self.table.env, message), node["custom_id"])
        )
        return node["label"]

    async def click_as_intended_member(self, message, node):
        member_name = "gm"
        characters = self.campaign.game.characters
        if node["label"] == self.campaign.game.rules.dying.save_name:
            member_name = OWNERS[characters[int(node["custom_id"].split(":")[1])].name]
        elif node["label"] == "Next turn" and not message.is_ephemeral and self.rng.random() < 0.5:
            member_name = OWNERS.get(self.get_visible_turn("sam"), "gm")
        if not message.visible_to(self.table.members[member_name].id):
            member_name = "gm"
        await self.click_button(member_name, message, node)
        if self.table.last_result.modal:  # the response has no message
            return member_name, node["label"]
        response_text = self.table.response_text
        assert not self.table.was_refused or any(map(response_text.__contains__, ALLOWED_ERRORS)), (
            member_name,
            node,
            get_message_text(message),
            response_text,
        )
        return member_name, node["label"]

    def check_save_counts(self, member_name, label, before):
        """Assert at most one death save per character per round, except those that the GM rolls explicitly."""
        game = self.campaign.game
        if label.lower() in ("undo", "redo"):
            source, destination = (
                (self.undo_stack, self.redo_stack) if label.lower() == "undo" else (self.redo_stack, self.undo_stack)
            )
            destination.append(self.save_counts)
            self.save_counts = source.pop() if source else Counter()
            return
        self.undo_stack.append(self.save_counts)
        self.redo_stack, self.save_counts = [], self.save_counts.copy()
        for character in game.characters.values():
            new_save_count = game.get_attempt_count("save", character.id) - before.get_attempt_count(
                "save", character.id
            )
            self.save_counts[character.name] += new_save_count
            if new_save_count and (member_name, label) != ("gm", game.rules.dying.save_name):
                assert self.save_counts[character.name] == 1, f"{character.name} saved twice"
        if game.clock.now != before.clock.now or label == "fight end":
            self.save_counts = Counter()

    def get_visible_turn(self, member_name):
        """Return the name of the active character as /status shows it to the member."""
        return parse_turn_name(
            build_party_document(self.campaign.get_viewer(self.table.members[member_name].id)).build_page().text
        )

    def assert_turns_match(self):
        gm, sam, ada = [self.get_visible_turn(member_name) for member_name in ("gm", "sam", "ada")]
        board = next(
            get_message_text(post)
            for post in self.table.get_posts()
            if post.id == self.campaign.discord_state.main_board[1]
        )
        assert sam == ada == parse_turn_name(board)
        game = self.campaign.game
        turn = game.fight.turn if game.fight else None
        if not turn or not game.characters[turn.character_id].hidden:
            assert gm == sam


def parse_turn_name(text):
    return next(iter(re.findall(r"Turn: \*\*(\w+)", text)), None)


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("rules", RULESETS)
async def test_random_sequence_preserves_turn_and_save_invariants(empty_table, rules, seed):
    await empty_table.run_script(SETUP_SCRIPT.format(rules=rules))
    empty_table.server.rng.seed(seed)
    session = RandomSession(empty_table, Random(f"{rules}{seed}"))
    for _ in range(60):
        await session.run_step()
        session.assert_turns_match()
