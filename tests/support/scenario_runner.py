"""SimCord test harness, and the interpreter of scripts that the members gm, sam and ada run.

gm /hit target:Brann damage:12    run a command; `gm@thread` and `gm@screen` run it in a thread
gm [Reveal]                       click the newest visible button with that label; `[^Reveal]` clicks the oldest
gm submit Change=Half             submit the open modal; keys are field labels, and values are text or option labels
refused sam /round                assert an ephemeral error (or the pending ruling), no attachment and no state change
? Brann hp=-3 injuries=a,b        assert fields of /campaign export; `revealed` and `effect_names` are lists too
sees sam TEXT, hidden sam TEXT    assert that TEXT was, or never was, visible to the member
says TEXT, private TEXT           assert that the last response, or an ephemeral message of it, contains TEXT
posted public TEXT                assert that a public (or private) thread contains TEXT
sealed TEXT                       assert that TEXT never appeared outside ephemeral messages
unsaid TEXT                       assert that the last response does not contain TEXT
pinged sam                        assert that the member has been pinged
restart                           start a new bot on the same database
"""

import json
import re
import shlex
from contextlib import asynccontextmanager
from pathlib import Path
from random import Random

import discord
import simcord

from bot.campaign.runtime.service import CampaignService
from bot.client import Bleedout
from bot.cogs.general import iterate_slash_commands
from bot.errors import UserError
from bot.storage.database import Database
from bot.storage.engine import StorageError
from bot.views.pagination import WARNING_COLOR
from fake_discord import iterate_objects
from tests.support.request_limits import find_limit_violations

SAMPLES_DIRECTORY = Path(__file__).parents[1] / "commands" / "samples"
CHECKBOX_TYPE = 23
PUBLIC_THREAD_TYPES = (10, 11)
PRIVATE_THREAD_TYPES = (12,)
_VISIBLE_KEYS = ("content", "title", "description", "text", "label", "placeholder", "color", "style", "disabled")


def matches_option(option_label, text):
    """Return whether `text` is `option_label`, or a comma-separated list that has the name that it starts with."""
    return option_label == text or option_label.partition(" · ")[0] in text.split(",")


def get_message_text(message):
    body = [{"content": message.content}, message.embeds, message.components, message.attachments]
    return "\n".join(str(node[key]) for node in iterate_objects(body) for key in _VISIBLE_KEYS if node.get(key))


def remove_undo_button(message_text):
    """Return the result of `get_message_text` without Undo, which a card loses when a later action edits it."""
    return message_text.replace("\nUndo\n2", "")


class BotHarness:
    """A bot client with its SimCord environment and databases."""

    def __init__(self, url, seed):
        self.url = url
        self.rng = Random(seed)
        self.databases = []
        self.client = self.create_client()
        self.env = None

    def create_client(self):
        self.databases.append(Database(self.url))
        return Bleedout(CampaignService(self.databases[-1], self.rng), shard_count=1)

    async def restart_bot(self):
        self.client = self.create_client()
        await self.env.restart_bot(self.client)


@asynccontextmanager
async def run_bot(url, seed=1, *, clock_offset_seconds=0):
    server = BotHarness(url, seed)
    server.env = simcord.Env(server.client, settle_timeout=20)
    if clock_offset_seconds:
        server.env.backend.advance_clock(clock_offset_seconds)
    await server.env.start()
    try:
        yield server
        assert find_limit_violations(server.env.http_requests) == []
        assert not [error for error in server.env.errors if not isinstance(error.__cause__, UserError | StorageError)]
    finally:
        await server.env.shutdown()
        for database in server.databases:
            await database.close()


class ScenarioRunner:
    """Runs commands and scripts in one channel, and inspects the messages there."""

    def __init__(self, server, *, guild=None, members=None, channel=None):
        self.server = server
        self.env = server.env
        self.guild = guild or self.env.create_guild()
        self.channel = channel or self.guild.create_text_channel("table")
        self.host_role = self.guild.create_role("hosts", permissions=discord.Permissions(create_public_threads=True))
        self.members = members or {}
        self.files = {}
        self.last_result = None
        self.message_versions = {}  # message ID -> the text of each of its versions
        if not members:
            for name in ("gm", "sam", "ada"):
                self.add_member(name)

    def add_member(self, name, *roles, user=None):
        self.members[name] = self.guild.add_member(user or self.env.create_user(name), roles=[self.host_role, *roles])
        return self.members[name]

    def create_channel_runner(self, channel=None):
        """Return a runner with the same members in `channel`, or in a new text channel."""
        channel = channel or self.guild.create_text_channel("elsewhere")
        return ScenarioRunner(self.server, guild=self.guild, members=self.members, channel=channel)

    # Queries

    def get_threads(self, thread_types=PUBLIC_THREAD_TYPES):
        return [
            thread for thread in self.channel.threads if self.env.backend.get_channel(thread.id).type in thread_types
        ]

    def get_thread_member_names(self, thread):
        member_ids = self.env.backend.get_channel(thread.id).thread_members
        return {name for name, member in self.members.items() if member.id in member_ids}

    def get_all_messages(self, channel):
        return list(self.env.backend.messages.get(channel.id, {}).values())

    def get_posts(self, channel=None):
        return [message for message in self.get_all_messages(channel or self.channel) if not message.is_ephemeral]

    def get_visible_messages(self, member_name):
        channels = [
            self.channel,
            *self.get_threads(),
            *(
                thread
                for thread in self.get_threads(PRIVATE_THREAD_TYPES)
                if member_name in self.get_thread_member_names(thread)
            ),
        ]
        messages = [
            message
            for channel in channels
            for message in self.get_all_messages(channel)
            if message.visible_to(self.members[member_name].id)
        ]
        return sorted(messages, key=lambda message: message.id)

    def _record_message_versions(self):
        for channel in (self.channel, *self.channel.threads):
            for message in self.get_all_messages(channel):
                self.message_versions.setdefault(message.id, set()).add(get_message_text(message))

    def get_visible_text(self, member_name):
        self._record_message_versions()
        return "\n".join(
            text
            for message in self.get_visible_messages(member_name)
            for text in sorted(self.message_versions[message.id])
        )

    def get_normalized_view(self, member_name):
        """Return the sorted final texts and thread names that the member can see, with IDs and timestamps masked."""
        texts = [get_message_text(message) for message in self.get_visible_messages(member_name)] + [
            thread.name for thread in self.get_threads()
        ]
        return sorted(re.sub(r"\d{10,}", "#", text) for text in texts)

    def get_responses(self):
        responses = [self.last_result.response, *self.last_result.followups]
        return [self.env.backend.get_message(message.channel_id, message.id) for message in responses if message]

    @property
    def response_text(self):
        """The text of the last responses, and of any public card that was posted after a private response."""
        messages = self.get_responses()
        if messages and messages[0].is_ephemeral:
            response = messages[0]
            messages += [
                message
                for message in self.env.backend.messages[response.channel_id].values()
                if message.id > response.id and not message.is_ephemeral and not message.interaction_metadata
            ]
        return "\n".join(map(get_message_text, messages))

    @property
    def was_refused(self):
        embed = self.get_responses()[0].embeds[0]
        return (
            embed["color"] == WARNING_COLOR
            and not embed.get("title")
            and "footer" not in embed
            and not self.get_responses()[0].attachments
        )

    @property
    def campaign(self):
        cached = self.server.client.dispatcher.campaign_service.cache.get_loaded_campaigns()
        return next(campaign for campaign in cached if campaign.game.config.channels[0].id == self.channel.id)

    def is_archived(self, thread):
        return self.env.backend.get_channel(thread.id).thread_metadata.archived

    @staticmethod
    def find_bleeding_labels(text):
        return re.findall(r"bleeding \d+/round", text)

    def get_attachment(self):
        return self.env.backend.cdn.get(self.get_responses()[0].attachments[0]["url"])

    def get_pings(self, member_name):
        return [
            message
            for message in self.get_visible_messages(member_name)
            if self.members[member_name].id in message.ping_user_ids
        ]

    async def export_characters(self, member_name="gm"):
        previous_result = self.last_result
        await self.run_command(member_name, "campaign export")
        characters = json.loads(self.get_attachment())["characters"]
        self.last_result = previous_result
        return characters

    # Interactions

    async def run_command(self, member_name, command, channel=None, /, **options):
        self.last_result = await self.members[member_name].slash(channel or self.channel, command, **options)
        self._record_message_versions()
        return self.response_text

    def find_button(self, member_name, label):
        for message in (
            self.get_visible_messages(member_name)
            if label.startswith("^")
            else reversed(self.get_visible_messages(member_name))
        ):
            for node in iterate_objects(message.components):
                if node.get("label") == label.lstrip("^") and "custom_id" in node and not node.get("disabled"):
                    return simcord.ResponseMessage(self.env, message), node["custom_id"]
        raise AssertionError(f"{member_name} sees no {label} button")

    async def click_button(self, member_name, button):
        message, custom_id = self.find_button(member_name, button) if isinstance(button, str) else button
        self.last_result = await self.members[member_name].click(message, custom_id=custom_id)
        self._record_message_versions()
        return self.response_text

    async def select_option(self, member_name, value, menu_index=0):
        message = self.get_responses()[0]
        custom_id = [node["custom_id"] for node in iterate_objects(message.components) if node.get("type") in (3, 5)][
            menu_index
        ]
        self.last_result = await self.members[member_name].select(
            self.last_result.response, [value], custom_id=custom_id
        )
        return self.response_text

    def get_modal_fields(self):
        """Return the components of the modal that the last interaction opened, by label."""
        return {node["label"]: node["component"] for node in self.last_result.modal["components"]}

    async def submit_modal(self, member_name, texts_by_label):
        """Submit the open modal. A field that is not in `texts_by_label` keeps its default."""
        fields = self.get_modal_fields()
        assert texts_by_label.keys() <= fields.keys(), f"the modal's fields are {list(fields)}"
        values = {}
        for label, field in fields.items():
            text = texts_by_label.get(label)
            if "options" in field:
                values[field["custom_id"]] = [
                    option["value"]
                    for option in field["options"]
                    if (option.get("default") if text is None else matches_option(option["label"], text))
                ]
                assert values[field["custom_id"]] or not text, f"{label} has no option {text}"
            elif field["type"] == CHECKBOX_TYPE:
                values[field["custom_id"]] = bool(field.get("default")) if text is None else text in (True, "true")
            else:
                values[field["custom_id"]] = field.get("value") or "" if text is None else text
        self.last_result = await self.members[member_name].submit_modal(self.last_result, values)
        self._record_message_versions()

    async def fetch_suggestions(self, member_name, command, option, prefix="", **options):
        choices = await self.members[member_name].autocomplete(self.channel, command, option, prefix, **options)
        return [choice["value"] for choice in choices]

    async def read_all_pages(self, member_name):
        texts = [self.response_text]
        while any(node.get("label") == "More" for node in iterate_objects(self.get_responses()[0].components)):
            more_button = next(
                node for node in iterate_objects(self.get_responses()[0].components) if node.get("label") == "More"
            )
            texts.append(await self.click_button(member_name, (self.last_result.response, more_button["custom_id"])))
        return "\n".join(texts)

    async def run_script(self, script):
        """Run each line of `script` and return the text of the last response."""
        await self.env.settle()
        for line in script.splitlines():
            if line.strip():
                try:
                    await self._run_step(shlex.split(line))
                except AssertionError as error:
                    raise AssertionError(
                        f"at `{line.strip()}`: {error}\nlast response:\n{self.response_text}"
                    ) from None
        return self.response_text

    async def _run_step(self, tokens):
        def contains_text(text, expected_tokens):
            return " ".join(expected_tokens).casefold() in text.casefold()

        match tokens:
            case ["restart"]:
                await self.server.restart_bot()
            case ["?", name, *fields]:
                await self._assert_character_fields(name, dict(field.split("=", 1) for field in fields))
            case ["refused", *action]:
                await self._assert_refused(action)
            case ["sees" | "hidden" as kind, member_name, *expected_tokens]:
                assert contains_text(self.get_visible_text(member_name), expected_tokens) == (kind == "sees")
            case ["says" | "unsaid" as kind, *expected_tokens]:
                assert contains_text(self.response_text, expected_tokens) == (kind == "says")
            case ["pinged", member_name]:
                assert self.get_pings(member_name)
            case ["private", *expected_tokens]:
                assert contains_text(
                    "\n".join(get_message_text(message) for message in self.get_responses() if message.is_ephemeral),
                    expected_tokens,
                )
            case ["posted", kind, *expected_tokens]:
                threads = self.get_threads(PUBLIC_THREAD_TYPES if kind == "public" else PRIVATE_THREAD_TYPES)
                assert contains_text(
                    "\n".join(get_message_text(post) for thread in threads for post in self.get_posts(thread)),
                    expected_tokens,
                )
            case ["sealed", *expected_tokens]:
                posts = [post for channel in (self.channel, *self.channel.threads) for post in self.get_posts(channel)]
                assert not contains_text(
                    "\n".join(text for post in posts for text in self.message_versions[post.id]), expected_tokens
                )
            case _:
                await self._run_interaction(tokens)

    async def _run_interaction(self, tokens):
        member_name, _, thread_kind = tokens[0].partition("@")
        if tokens[1].startswith("["):
            await self.click_button(member_name, " ".join(tokens[1:]).strip("[]"))
            return
        if tokens[1] == "submit":
            await self.submit_modal(member_name, dict(field.split("=", 1) for field in tokens[2:]))
            return
        command = " ".join(word for word in tokens[1:] if ":" not in word).lstrip("/")
        app_command = next(
            candidate
            for _, candidate in iterate_slash_commands(self.server.client)
            if candidate.qualified_name == command
        )
        raw_options = dict(word.split(":", 1) for word in tokens[1:] if ":" in word)
        options = {
            name: self._parse_option_value(app_command.get_parameter(name).type.name, raw_value)
            for name, raw_value in raw_options.items()
        }
        channel = None
        if thread_kind:
            channel = self.get_threads(PUBLIC_THREAD_TYPES if thread_kind == "thread" else PRIVATE_THREAD_TYPES)[-1]
        await self.run_command(member_name, command, channel, **options)

    def _parse_option_value(self, option_type, raw_value):
        match option_type:
            case "integer":
                return int(raw_value)
            case "boolean":
                return raw_value == "true"
            case "user":
                return self.members[raw_value.lstrip("@")]
            case "attachment":
                return raw_value, self.files[raw_value] if raw_value in self.files else (
                    SAMPLES_DIRECTORY / raw_value
                ).read_bytes()
        return re.sub(r"<(@!?)([a-z]+)>", lambda match: f"<{match[1]}{self.members[match[2]].id}>", raw_value)

    async def _assert_refused(self, action):
        async def take_snapshot():
            cache = self.server.client.dispatcher.campaign_service.cache
            for campaign_id in (await cache._database.fetch_campaign_ids_by_channel([self.channel.id])).values():
                await cache.fetch_campaign(campaign_id)
            post_counts = [len(self.get_posts(channel)) for channel in (self.channel, *self.get_threads())]
            return post_counts, {
                campaign.id: (campaign.version, campaign.game) for campaign in cache.get_loaded_campaigns()
            }

        before = await take_snapshot()
        await self._run_interaction(action)
        assert self.get_responses(), "no response"
        assert all(response.is_ephemeral for response in self.get_responses()), "the response is not ephemeral"
        assert self.was_refused or self.get_responses()[0].embeds[0].get("title") == "Confirm a roll first", (
            "not a refusal"
        )
        assert not any(response.attachments for response in self.get_responses()), "the response has an attachment"
        assert await take_snapshot() == before, "the campaign state or the post count changed"

    async def _assert_character_fields(self, name, expected):
        (character,) = [candidate for candidate in await self.export_characters() if candidate["name"] == name]
        injuries = character["injuries"]
        actual = character | {
            "injuries": ",".join(injury["key"] for injury in injuries),
            "effect_names": ",".join(effect["name"].casefold() for effect in character["effects"]),
            "revealed": ",".join(injury["key"] for injury in injuries if injury["revealed"]),
        }
        assert {key: str(actual.get(key)) for key in expected} == expected
