"""The fake gateway and REST server, with methods that simulate members' interactions."""

import asyncio
import itertools
import json
import os
import re
import sys
import time
from base64 import urlsafe_b64decode, urlsafe_b64encode
from collections import Counter
from pathlib import Path
from typing import Any

from aiohttp import web

from fake_discord.launcher import LAUNCHER_SOURCE
from fake_discord.message_payloads import Json, iterate_objects, iterate_size_limits
from fake_discord.model import BotFailureError, FakeGuild, FakeInteraction, FakeMessage, generate_snowflakes

BOT_ID = 900_000_000_000_000_001
TOKEN = "loopback-token"
_TOKEN_SECRET_LENGTH = 128
FIXED_TIMESTAMP = "2027-01-01T00:00:00+00:00"
EPHEMERAL_FLAG = 64
PUBLIC_THREAD, PRIVATE_THREAD = 11, 12
# View, send, embed, attach, history, use commands, create and post in threads.
MEMBER_PERMISSIONS = str(sum(1 << bit for bit in (10, 11, 14, 15, 16, 31, 35, 36, 38)))
ACK_TIMEOUT_SECONDS = 3.0
RENAME_LIMIT, RENAME_WINDOW_SECONDS = 2, 600
MEMBERS_INTENT_FLAG = 1 << 15  # GATEWAY_GUILD_MEMBERS_LIMITED


def build_json_response(data: Any, status: int = 200) -> web.Response:
    # discord.py accepts this content type only without a charset.
    return web.Response(body=json.dumps(data).encode(), status=status, content_type="application/json")


def build_error_response(status: int, code: int, message: str) -> web.Response:
    return build_json_response({"code": code, "message": message}, status)


def build_rate_limit_response(retry_after: float) -> web.Response:
    response = build_json_response(
        {"message": "You are being rate limited.", "retry_after": retry_after, "global": False}, 429
    )
    response.headers["Via"] = "1.1 loopback"  # without it, discord.py raises instead of sleeping
    return response


def _build_interaction_token(interaction_id: int) -> str:
    """Return a token with the layout and length of Discord's, which determine the size of a journal entry."""
    return urlsafe_b64encode(f"interaction:{interaction_id}:{'x' * _TOKEN_SECRET_LENGTH}".encode()).decode().rstrip("=")


def _parse_interaction_id(token: str) -> int:
    return int(urlsafe_b64decode(token + "==").split(b":")[1])


class FakeDiscord:
    def __init__(self) -> None:
        self.id_generator = generate_snowflakes()
        self.sequence = itertools.count(1)
        self.guilds: list[FakeGuild] = []
        self.usernames: dict[int, str] = {BOT_ID: "bot"}
        self.channels: dict[int, Json] = {}
        self.thread_members: dict[int, set[int]] = {}
        self.messages: dict[int, FakeMessage] = {}
        self.nonces: dict[str, FakeMessage] = {}
        self.interactions: dict[int, FakeInteraction] = {}
        self.uploads: dict[str, bytes] = {}
        self.commands: list[Json] = []
        self.unknown_routes: list[str] = []
        self.rejection_reasons: list[str] = []
        self.log_offset = 0
        self.request_count = 0
        self.sockets: dict[tuple[int, int], web.WebSocketResponse] = {}  # by shard and shard count
        self.connection_count = 0
        self.unavailable_pattern = ""  # requests whose method and path match this get a 503
        self.forbidden_pattern = ""  # requests whose method, path and body match this get a 403
        self.creator_may_invite = True  # to a thread with invitable=false; Discord does not document this
        self.application_flags = 0
        self.rename_counts = Counter[int]()  # by thread
        self.identify_times: list[float] = []  # when each shard identified
        self.processes: list[asyncio.subprocess.Process] = []

    # Setup

    async def __aenter__(self) -> FakeDiscord:
        app = web.Application(client_max_size=25 << 20)
        app.router.add_get("/gateway{slash:/?}", self._handle_gateway)
        app.router.add_get("/uploads/{name:.*}", self._handle_download)
        app.router.add_route("*", "/api/v10/{path:.*}", self._handle_rest)
        self.runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.1)
        await self.runner.setup()
        await web.TCPSite(self.runner, "127.0.0.1", 0).start()
        self.port = self.runner.addresses[0][1]
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.kill_processes()
        await self.runner.cleanup()

    def add_guild(self, shard: int = 0) -> FakeGuild:
        """Create a guild on `shard`, which is 0 or 1 of two shards. Call this before `launch_bot`."""
        guild = FakeGuild(
            next(self.id_generator) & ~(1 << 22) | shard << 22,
            next(self.id_generator),
            {username: next(self.id_generator) for username in ("gm", "sam", "ada")},
        )
        self.usernames.update({user_id: name for name, user_id in guild.member_ids.items()})
        self.channels[guild.channel_id] = {
            "id": str(guild.channel_id), "guild_id": str(guild.guild_id), "type": 0,
            "name": "table", "position": 0, "permission_overwrites": [],
        }  # fmt: skip
        self.guilds.append(guild)
        return guild

    async def spawn_process(
        self, directory: Path, *arguments: str, module: str = "bot", **settings: str
    ) -> asyncio.subprocess.Process:
        """Start `python -m MODULE ARGUMENTS`, with its database and log in `directory`."""
        self.log_path = directory / "bot.log"
        database = os.environ.get("LOOPBACK_DATABASE_URL", f"sqlite+aiosqlite:///{directory}/bot.db")
        root = str(Path(__file__).parent.parent)
        env = os.environ | {"DISCORD_TOKEN": TOKEN, "DATABASE_URL": database, "PYTHONPATH": root} | settings
        with self.log_path.open("ab") as log:
            command = (sys.executable, "-c", LAUNCHER_SOURCE, str(self.port), module, *arguments)
            self.processes.append(
                await asyncio.create_subprocess_exec(*command, env=env, cwd=directory, stdout=log, stderr=log)
            )
        return self.processes[-1]

    async def launch_bot(self, directory: Path, module: str = "bot", **settings: str) -> asyncio.subprocess.Process:
        """Run the bot, and wait until it has connected."""
        initial_connection_count = self.connection_count
        process = await self.spawn_process(directory, "run", module=module, **settings)
        await self.wait_for_connections(initial_connection_count + 1)
        return process

    async def wait_for_connections(self, expected_count: int) -> None:
        deadline = time.monotonic() + 60
        while self.connection_count < expected_count or not self.commands:
            if self.processes[-1].returncode is not None or time.monotonic() > deadline:
                raise BotFailureError(
                    f"the bot did not connect and sync its commands: {self.log_path.read_text()[-600:]}"
                )
            await asyncio.sleep(0.02)

    async def kill_processes(self) -> None:
        for process in self.processes:
            if process.returncode is None:
                process.kill()
                await process.wait()

    def get_memory_megabytes(self, status_field: str = "VmHWM") -> float:
        """Return the newest process's peak memory, or its current memory if `status_field` is VmRSS. Linux only."""
        status = Path(f"/proc/{self.processes[-1].pid}/status").read_text()
        return int(status.split(f"{status_field}:")[1].split()[0]) / 1024

    def collect_errors(self) -> list[str]:
        """Return the messages rejected and the exceptions logged since the last call."""
        problems, self.rejection_reasons = (
            [f"Discord would reject a message: {reason}" for reason in self.rejection_reasons],
            [],
        )
        log = self.log_path.read_bytes()[self.log_offset :]
        self.log_offset += len(log)
        if b"Traceback" in log:
            problems.append(f"the bot logged an exception: {log.decode(errors='replace')[-300:]}")
        return problems

    # Member interactions

    async def send_command(
        self, guild: FakeGuild, username: str, command: str, options: dict[str, str], channel_id: int | None = None
    ) -> FakeInteraction:
        return await self.send_interaction(self.build_command(guild, username, command, options, channel_id))

    def build_command(
        self,
        guild: FakeGuild,
        username: str,
        command: str,
        options: dict[str, str],
        channel_id: int | None = None,
        focused_option: str = "",
    ) -> FakeInteraction:
        """Build a slash command interaction without sending it, or an autocomplete one if `focused_option` is set."""
        root, *path = command.split()
        schema = root_schema = self._find_by_name(self.commands, root, "command")
        data: Json = {"id": root_schema["id"], "name": root, "type": 1, "resolved": {}}
        node = data
        for name in path:
            schema = self._find_by_name(schema.get("options", []), name, f"subcommand of /{root}")
            node["options"] = [{"name": name, "type": schema["type"]}]
            node = node["options"][0]
        option_schemas = schema.get("options", [])
        if missing_names := [
            option_schema["name"]
            for option_schema in option_schemas
            if option_schema.get("required") and option_schema["name"] not in options and not focused_option
        ]:
            raise BotFailureError(f"/{command} requires {missing_names}")
        node["options"] = [
            self._build_option(
                guild, self._find_by_name(option_schemas, name, f"option of /{command}"), raw_value, data["resolved"]
            )
            for name, raw_value in options.items()
        ]
        for option in node["options"]:
            option["focused"] = option["name"] == focused_option
        interaction = self._build_interaction(
            guild, username, channel_id or guild.channel_id, {"type": 4 if focused_option else 2, "data": data}
        )
        interaction.options_text = " ".join(f"{name}:{raw_value}" for name, raw_value in options.items())
        return interaction

    def build_component_interaction(
        self, guild: FakeGuild, username: str, label: str, value: str = ""
    ) -> FakeInteraction:
        """Build an interaction for the newest button with `label`, or select menu whose placeholder starts with it."""
        for message in reversed(self.get_visible_messages(guild, username)):
            for node in iterate_objects(message.body.get("components")):
                if "custom_id" in node and (
                    node.get("label") == label or node.get("placeholder", "").startswith(label)
                ):
                    data: Json = {"custom_id": node["custom_id"], "component_type": node["type"]}
                    if node["type"] == 5:
                        data["resolved"] = {}
                        data["values"] = [
                            self._build_option(guild, {"name": "", "type": 6}, value, data["resolved"])["value"]
                        ]
                    elif node["type"] == 3:
                        data["values"] = [value or node["options"][0]["value"]]
                    payload = {"type": 3, "data": data, "message": self._serialize_message(message)}
                    return self._build_interaction(guild, username, message.channel_id, payload)
        raise BotFailureError(f"{username} sees no {label}")

    def build_context_menu_interaction(
        self, guild: FakeGuild, username: str, name: str, member: str
    ) -> FakeInteraction:
        data: Json = {
            "id": self._find_by_name(self.commands, name, "menu")["id"],
            "name": name,
            "type": 2,
            "resolved": {},
        }
        data["target_id"] = self._build_option(guild, {"name": "", "type": 6}, member, data["resolved"])["value"]
        return self._build_interaction(guild, username, guild.channel_id, {"type": 2, "data": data})

    def build_modal_submission(
        self, guild: FakeGuild, username: str, modal_interaction: FakeInteraction, fields: dict[str, str]
    ) -> FakeInteraction:
        inputs = [
            {"type": 18, "component": {"type": 4, "custom_id": key, "value": value}} for key, value in fields.items()
        ]
        data = {"custom_id": modal_interaction.response_data["custom_id"], "components": inputs}
        return self._build_interaction(guild, username, guild.channel_id, {"type": 5, "data": data})

    async def send_interaction(self, interaction: FakeInteraction) -> FakeInteraction:
        """Send `interaction`, even if it was sent before, and wait for its response."""
        try:
            await self.dispatch_event("INTERACTION_CREATE", interaction.payload)
        except ConnectionError:
            raise BotFailureError("the bot is no longer connected") from None
        for seconds in (ACK_TIMEOUT_SECONDS, 20):
            try:
                async with asyncio.timeout(seconds):
                    await interaction.response_event.wait()
                return interaction
            except TimeoutError:
                if not interaction.is_acknowledged:
                    raise BotFailureError("no acknowledgement within 3 s") from None
        raise BotFailureError("deferred, then never answered")

    async def wait_until_idle(self, seconds: float) -> None:
        """Wait until the bot has made no request for `seconds`."""
        last_request_count = -1
        while last_request_count != self.request_count:
            last_request_count = self.request_count
            await asyncio.sleep(seconds)

    def get_visible_messages(self, guild: FakeGuild, username: str) -> list[FakeMessage]:
        user_id = guild.member_ids[username]
        return [
            message
            for message in self.messages.values()
            if (channel := self.channels[message.channel_id])["guild_id"] == str(guild.guild_id)
            and message.ephemeral_user_id in (None, user_id)
            and (channel["type"] != PRIVATE_THREAD or user_id in self.thread_members[message.channel_id])
        ]

    @staticmethod
    def _find_by_name(items: list[Json], name: str, kind: str) -> Json:
        for item in items:
            if item["name"] == name:
                return item
        raise BotFailureError(f"no {kind} named {name!r}")

    def _build_option(self, guild: FakeGuild, schema: Json, raw_value: str, resolved: Json) -> Json:
        kind = schema["type"]
        for choice in schema.get("choices") or []:  # a member picks by name and never sees the value
            if raw_value.casefold() in (str(choice["value"]).casefold(), choice["name"].casefold()):
                return {"name": schema["name"], "type": kind, "value": choice["value"]}
        value: Any = raw_value
        if kind == 4:
            if not re.fullmatch(r"[+-]?\d+", raw_value):
                raise BotFailureError(f"option {schema['name']} takes only whole numbers, not {raw_value!r}")
            value = int(raw_value)
        elif kind == 5:
            value = raw_value == "true"
        elif kind in (6, 9):
            user_id = guild.member_ids[raw_value.lstrip("@")]
            value = str(user_id)
            resolved.setdefault("users", {})[value] = self._serialize_user(user_id)
            resolved.setdefault("members", {})[value] = self._serialize_member(user_id)
        elif kind == 11:
            value, path = str(next(self.id_generator)), Path(raw_value)
            content = self.uploads[f"{value}/{path.name}"] = path.read_bytes()
            url = f"http://127.0.0.1:{self.port}/uploads/{value}/{path.name}"
            resolved.setdefault("attachments", {})[value] = {
                "id": value, "filename": path.name, "size": len(content), "url": url, "proxy_url": url,
            }  # fmt: skip
        else:
            value = re.sub(
                r"<(@!?)([a-z]+)>", lambda mention: f"<{mention[1]}{guild.member_ids[mention[2]]}>", raw_value
            )
        if schema.get("choices") and value not in [choice["value"] for choice in schema["choices"]]:
            raise BotFailureError(f"option {schema['name']} has no choice with the value {value!r}")
        return {"name": schema["name"], "type": kind, "value": value}

    def _build_interaction(
        self, guild: FakeGuild, username: str, channel_id: int, extra_fields: Json
    ) -> FakeInteraction:
        interaction_id, user_id = next(self.id_generator), guild.member_ids[username]
        payload = {
            "id": str(interaction_id), "application_id": str(BOT_ID), "version": 1,
            "token": _build_interaction_token(interaction_id),
            "guild_id": str(guild.guild_id), "channel_id": str(channel_id), "channel": self.channels[channel_id],
            "member": self._serialize_member(user_id), "app_permissions": MEMBER_PERMISSIONS, "context": 0,
            "locale": "en-US", "attachment_size_limit": 10 << 20, "entitlements": [],
            "authorizing_integration_owners": {"0": str(guild.guild_id)},
        } | extra_fields  # fmt: skip
        interaction = self.interactions[interaction_id] = FakeInteraction(interaction_id, user_id, channel_id, payload)
        return interaction

    # Payloads

    def _serialize_user(self, user_id: int) -> Json:
        name = self.usernames[user_id]
        return {"id": str(user_id), "username": name, "discriminator": "0", "avatar": None, "bot": user_id == BOT_ID}

    def _serialize_member(self, user_id: int) -> Json:
        return {
            "user": self._serialize_user(user_id), "roles": [], "flags": 0, "joined_at": FIXED_TIMESTAMP,
            "permissions": MEMBER_PERMISSIONS,
        }  # fmt: skip

    def _serialize_message(self, message: FakeMessage) -> Json:
        body = message.body
        return {
            "id": str(message.id), "channel_id": str(message.channel_id), "author": self._serialize_user(BOT_ID),
            "content": body.get("content") or "", "embeds": body.get("embeds") or [],
            "components": body.get("components") or [], "flags": body.get("flags") or 0,
            "timestamp": FIXED_TIMESTAMP, "edited_timestamp": None, "tts": False, "pinned": False, "type": 0,
            "mention_everyone": False, "mentions": [], "mention_roles": [], "attachments": [],
        }  # fmt: skip

    def _serialize_guild(self, guild: FakeGuild) -> Json:
        guild_id = str(guild.guild_id)
        everyone = {
            "id": guild_id, "name": "@everyone", "permissions": MEMBER_PERMISSIONS, "position": 0,
            "color": 0, "colors": {"primary_color": 0}, "hoist": False, "managed": False, "mentionable": False,
        }  # fmt: skip
        threads = [
            self.channels[thread_id]
            for thread_id in self.thread_members
            if self.channels[thread_id]["guild_id"] == guild_id
        ]
        return {
            "id": guild_id, "name": "server", "unavailable": False, "owner_id": "1", "member_count": 4,
            "roles": [everyone], "channels": [self.channels[guild.channel_id]], "threads": threads,
            "members": [self._serialize_member(BOT_ID)],
        }  # fmt: skip

    # Gateway

    async def dispatch_event(self, event: str, data: Json) -> None:
        guild_id = int(data.get("guild_id") or data["id"])
        for (shard, count), socket in self.sockets.items():
            if (guild_id >> 22) % count == shard:
                await self._send_event(socket, event, data)
                return

    async def _send_event(self, socket: web.WebSocketResponse, event: str, data: Json) -> None:
        await socket.send_json({"op": 0, "t": event, "s": next(self.sequence), "d": data})

    async def _handle_gateway(self, request: web.Request) -> web.WebSocketResponse:
        socket = web.WebSocketResponse()
        await socket.prepare(request)
        await socket.send_json({"op": 10, "d": {"heartbeat_interval": 41250}})
        async for frame in socket:
            if frame.type != web.WSMsgType.TEXT:
                break
            message = json.loads(frame.data)
            if message["op"] == 1:
                await socket.send_json({"op": 11})
            elif message["op"] == 6:
                shard, count = map(int, message["d"]["session_id"].split("/"))
                self.sockets[shard, count] = socket
                await self._send_event(socket, "RESUMED", {})
                self.connection_count += 1
            elif message["op"] == 2:
                self.identify_times.append(time.monotonic())
                shard, count = message["d"].get("shard") or (0, 1)
                self.sockets[shard, count] = socket
                shard_guilds = [guild for guild in self.guilds if (guild.guild_id >> 22) % count == shard]
                await self._send_event(socket, "READY", {
                    "user": self._serialize_user(BOT_ID), "session_id": f"{shard}/{count}", "shard": [shard, count],
                    "guilds": [{"id": str(guild.guild_id), "unavailable": True} for guild in shard_guilds],
                    "resume_gateway_url": f"ws://127.0.0.1:{self.port}/gateway",
                    "application": {"id": str(BOT_ID), "flags": self.application_flags},
                })  # fmt: skip
                for guild in shard_guilds:
                    await self._send_event(socket, "GUILD_CREATE", self._serialize_guild(guild))
                self.connection_count += 1
        return socket

    # REST

    async def _handle_download(self, request: web.Request) -> web.Response:
        return web.Response(body=self.uploads[request.match_info["name"]])

    async def _handle_rest(self, request: web.Request) -> web.Response:
        self.request_count += 1
        if request.headers.get("Authorization", f"Bot {TOKEN}") != f"Bot {TOKEN}":
            return build_error_response(401, 0, "401: Unauthorized")
        if self.unavailable_pattern and re.search(self.unavailable_pattern, f"{request.method} {request.path}"):
            return build_error_response(503, 0, "Service Unavailable")
        body: Any = {}
        files: dict[str, bytes] = {}
        if request.content_type == "multipart/form-data":
            for name, part in (await request.post()).items():
                if name == "payload_json":
                    body = json.loads(part.file.read() if isinstance(part, web.FileField) else part)
                elif isinstance(part, web.FileField):
                    files[part.filename] = part.file.read()
        elif request.can_read_body:
            body = await request.json()
        if self.forbidden_pattern and re.search(
            self.forbidden_pattern, f"{request.method} {request.path} {json.dumps(body)}"
        ):
            return build_error_response(403, 50013, "Missing Permissions")
        if isinstance(body, dict):
            for name, size, limit in iterate_size_limits(body.get("data") or body):
                if size > limit:
                    self.rejection_reasons.append(f"{name}: {size}, over the limit of {limit}")
                    return build_error_response(400, 50035, "Invalid Form Body")

        match request.method, request.match_info["path"].split("/"):
            case "POST", ["interactions", resource_id, _, "callback"]:
                return self._handle_callback(self.interactions[int(resource_id)], body, files)
            case method, ["webhooks", _, token, *path_segments]:
                return self._handle_webhook(
                    method, self.interactions[_parse_interaction_id(token)], path_segments, body, files
                )
            case method, ["channels", resource_id, *path_segments]:
                if int(resource_id) not in self.channels:
                    return build_error_response(404, 10003, "Unknown Channel")
                if response := await self._handle_channel(method, int(resource_id), path_segments, body, files):
                    return response
            case "GET", ["users", resource_id]:
                return build_json_response(self._serialize_user(BOT_ID if resource_id == "@me" else int(resource_id)))
            case "GET", ["guilds", _, "members", resource_id]:
                return build_json_response(self._serialize_member(int(resource_id)))
            case "GET", ["oauth2", "applications", "@me"]:
                return build_json_response({
                    "id": str(BOT_ID), "name": "bot", "description": "", "icon": None, "bot_public": False,
                    "bot_require_code_grant": False, "owner": self._serialize_user(BOT_ID), "verify_key": "",
                    "flags": self.application_flags,
                })  # fmt: skip
            case "GET", ["gateway", *_]:
                session_start_limit = {"total": 1000, "remaining": 1000, "reset_after": 0, "max_concurrency": 1}
                return build_json_response(
                    {
                        "url": f"ws://127.0.0.1:{self.port}/gateway",
                        "shards": 1,
                        "session_start_limit": session_start_limit,
                    }
                )
            case method, ["applications", _, "commands"]:
                if method == "PUT":
                    application_fields = {"application_id": str(BOT_ID), "version": "1"}
                    self.commands = [
                        {"description": "", **command, "id": str(next(self.id_generator)), **application_fields}
                        for command in body
                    ]
                return build_json_response(self.commands)
        self.unknown_routes.append(f"{request.method} {request.path}")
        return build_error_response(404, 0, "the fake server does not implement this route")

    def _create_message(
        self, channel_id: int, body: Json, files: dict[str, bytes], user_id: int | None = None
    ) -> FakeMessage:
        is_ephemeral = (body.get("flags") or 0) & EPHEMERAL_FLAG
        message = FakeMessage(next(self.id_generator), channel_id, body, user_id if is_ephemeral else None, files)
        self.messages[message.id] = message
        self._add_mentioned_members(message)
        return message

    def _edit_message(self, message: FakeMessage, body: Json, files: dict[str, bytes]) -> None:
        message.previous_bodies.append(message.body)
        message.body = message.body | body  # `ephemeral_user_id` is fixed at creation
        message.files |= files
        self._add_mentioned_members(message)

    def _add_mentioned_members(self, message: FakeMessage) -> None:
        """Add the users that `message` mentions to its thread. This assumes Discord's least private behaviour."""
        if message.channel_id in self.thread_members and message.ephemeral_user_id is None:
            content = " ".join(node.get("content") or "" for node in iterate_objects(message.body))  # text displays too
            mentioned_ids = re.findall(r"<@!?(\d+)>", content)
            self.thread_members[message.channel_id].update(map(int, mentioned_ids))

    def _handle_callback(self, interaction: FakeInteraction, body: Json, files: dict[str, bytes]) -> web.Response:
        if interaction.is_acknowledged:
            return build_error_response(400, 40060, "Interaction has already been acknowledged.")
        interaction.is_acknowledged = True
        kind, data = body["type"], body.get("data") or {}
        interaction.response_data = data
        result: Json = {"interaction": {"id": str(interaction.id), "type": interaction.payload["type"]}}
        if kind in (4, 5):
            interaction.original_message = self._create_message(
                interaction.channel_id, data, files, interaction.user_id
            )
            interaction.original_message.options_text = interaction.options_text
            interaction.messages.append(interaction.original_message)
        elif kind in (6, 7):
            interaction.original_message = self.messages[int(interaction.payload["message"]["id"])]
            self._edit_message(interaction.original_message, data, files)
        if interaction.original_message:
            result["interaction"]["response_message_id"] = str(interaction.original_message.id)
            result["resource"] = {"type": kind, "message": self._serialize_message(interaction.original_message)}
        if kind != 5:
            interaction.response_event.set()
        return build_json_response(result)

    def _handle_webhook(
        self, method: str, interaction: FakeInteraction, path_segments: list[str], body: Json, files: dict[str, bytes]
    ) -> web.Response:
        if not interaction.is_acknowledged:
            return build_error_response(404, 10015, "Unknown Webhook")
        # The first follow-up after a deferral replaces the placeholder, regardless of its own flags.
        if method == "POST" and interaction.response_event.is_set():
            message = self._create_message(interaction.channel_id, body, files, interaction.user_id)
            interaction.messages.append(message)
            return build_json_response(self._serialize_message(message))
        target = (
            interaction.original_message
            if not path_segments or path_segments[1] == "@original"
            else self.messages.get(int(path_segments[1]))
        )
        response = self._handle_message(method, target, body, files)
        if method != "GET":
            interaction.response_event.set()
        return response

    def _handle_message(
        self, method: str, message: FakeMessage | None, body: Json, files: dict[str, bytes]
    ) -> web.Response:
        if message is None:
            return build_error_response(404, 10008, "Unknown Message")
        if method == "DELETE":
            self._edit_message(message, {"content": None, "embeds": [], "components": []}, {})
            return web.Response(status=204)
        if method != "GET":
            self._edit_message(message, body, files)
        return build_json_response(self._serialize_message(message))

    async def _handle_channel(
        self, method: str, channel_id: int, path_segments: list[str], body: Json, files: dict[str, bytes]
    ) -> web.Response | None:
        channel = self.channels[channel_id]
        match method, path_segments:
            case "POST", ["messages"]:
                nonce = str(body.get("nonce")) if body.get("enforce_nonce") else None
                message = self.nonces.get(nonce or "") or self._create_message(channel_id, body, files)
                if nonce:
                    self.nonces[nonce] = message
                return build_json_response(self._serialize_message(message))
            case "GET", ["messages"]:
                public_messages = [
                    message
                    for message in self.messages.values()
                    if message.channel_id == channel_id and message.ephemeral_user_id is None
                ]
                return build_json_response(
                    [self._serialize_message(message) for message in reversed(public_messages[-50:])]
                )
            case _, ["messages", "pins", _] | ["pins", _] | ["typing"]:
                return web.Response(status=204)
            case _, ["messages", message_id]:
                return self._handle_message(method, self.messages.get(int(message_id)), body, files)
            case "POST", ["threads"] | ["messages", _, "threads"]:
                if channel_id in self.thread_members:
                    return build_error_response(400, 50024, "Cannot execute action on this channel type")
                thread_id = int(path_segments[1]) if path_segments[0] == "messages" else next(self.id_generator)
                self.thread_members[thread_id] = set()
                self.channels[thread_id] = {
                    "id": str(thread_id), "guild_id": channel["guild_id"], "parent_id": str(channel_id),
                    "type": PUBLIC_THREAD if path_segments[0] == "messages" else body.get("type", PRIVATE_THREAD),
                    "name": body["name"], "owner_id": str(BOT_ID), "message_count": 0, "member_count": 1,
                    "thread_metadata": {
                        "archived": False, "auto_archive_duration": 1440, "archive_timestamp": FIXED_TIMESTAMP,
                    },
                }  # fmt: skip
                self.channels[thread_id]["thread_metadata"]["invitable"] = body.get("invitable", True)
                await self.dispatch_event("THREAD_CREATE", self.channels[thread_id] | {"newly_created": True})
                return build_json_response(self.channels[thread_id])
            case "PUT", ["thread-members", _] if not self._can_invite(channel):
                return build_error_response(403, 50001, "Missing Access")
            case "PUT" | "DELETE", ["thread-members", user_id]:
                members = self.thread_members[channel_id]
                (members.add if method == "PUT" else members.discard)(BOT_ID if user_id == "@me" else int(user_id))
                return web.Response(status=204)
            case "GET", ["thread-members"] if not self.application_flags & MEMBERS_INTENT_FLAG:
                return build_error_response(403, 50001, "Missing Access")
            case "GET", ["thread-members"]:
                return build_json_response(
                    [
                        self._serialize_thread_member(channel_id, user_id)
                        for user_id in self.thread_members[channel_id] | {BOT_ID}
                    ]
                )
            case "GET", ["thread-members", user_id] if int(user_id) in self.thread_members[channel_id]:
                return build_json_response(self._serialize_thread_member(channel_id, int(user_id)))
            case "GET", ["thread-members", _]:
                return build_error_response(404, 10007, "Unknown Member")
            case "PATCH", [] if "invitable" in body:  # requires Manage Threads
                return build_error_response(403, 50013, "Missing Permissions")
            case "PATCH", [] if channel_id in self.thread_members:
                return self._edit_thread(channel_id, body)
            case "DELETE", []:
                self.thread_members.pop(channel_id, None)
                self.messages = {
                    key: message for key, message in self.messages.items() if message.channel_id != channel_id
                }
                return build_json_response(self.channels.pop(channel_id))
            case "GET" | "PATCH", []:
                return build_json_response(channel)
        return None

    @staticmethod
    def _serialize_thread_member(thread_id: int, user_id: int) -> Json:
        return {"id": str(thread_id), "user_id": str(user_id), "join_timestamp": FIXED_TIMESTAMP, "flags": 0}

    def _edit_thread(self, thread_id: int, body: Json) -> web.Response:
        thread = self.channels[thread_id]
        if "name" in body:
            if self.rename_counts[thread_id] == RENAME_LIMIT:
                return build_rate_limit_response(RENAME_WINDOW_SECONDS)
            self.rename_counts[thread_id] += 1
            thread["name"] = body["name"]
        if "archived" in body:
            thread["thread_metadata"]["archived"] = body["archived"]
        return build_json_response(thread)

    def _can_invite(self, thread: Json) -> bool:
        return self.creator_may_invite or thread["type"] != PRIVATE_THREAD or thread["thread_metadata"]["invitable"]
