"""A reverse proxy that adds a channel selector to SimCord's preview, which shows one channel and forbids framing."""

import asyncio
from contextlib import AsyncExitStack
from importlib.resources import files
from urllib.parse import urlsplit

import aiohttp
from aiohttp import web
from aiohttp.typedefs import Handler
from simcord import BackendError, ChannelHandle, Env, MemberActor, SetupError
from simcord.preview import Preview

from bot.campaign.model.game import Channel
from bot.campaign.model.viewer import Caller, Member, build_viewer
from bot.campaign.runtime.service import CampaignService
from bot.demo.advice import NO_CAMPAIGN_ADVICE, UNLINKED_CHANNEL_ADVICE, build_advice
from bot.demo.dice_bot import DiceBot

_HEAD_TEMPLATE = """<meta id="view" data-channel="{channel}" data-seat="{seat}" data-key="{key}">
<link rel="stylesheet" href="/switcher.css">
<script type="module" src="/switcher.js"></script><script type="module" src="/chat.js"></script></head>"""
_STATIC_CONTENT_TYPES = frozendict(
    {"switcher.css": "text/css", "switcher.js": "text/javascript", "chat.js": "text/javascript"}
)
_EXCLUDED_HEADERS = {"host", "origin", "connection", "content-length", "transfer-encoding", "content-encoding"}
_MAX_UPLOAD_BYTES = 30 * 1024 * 1024


class PreviewProxy:
    def __init__(
        self,
        env: Env,
        campaign_service: CampaignService,
        table_channel: ChannelHandle,
        scene_channel: ChannelHandle,
        members: list[MemberActor],
    ) -> None:
        """`scene_channel` is an empty channel for trying a scene."""
        self._campaign_service = campaign_service
        self._dice_bot = DiceBot(members[0].guild, env.create_user("Dice", bot=True))
        self._env, self._table_channel, self._scene_channel, self._members = env, table_channel, scene_channel, members
        self._current_channel = table_channel
        self._viewers: list[MemberActor] = []  # the members who can open the current channel
        self._preview: Preview  # SimCord's page for the current channel, set by `start_server`
        self._preview_stack, self._server_stack = AsyncExitStack(), AsyncExitStack()
        self._switch_lock = asyncio.Lock()

    async def start_server(self, port: int) -> str:
        self._session = await self._server_stack.enter_async_context(aiohttp.ClientSession())
        app = web.Application(middlewares=[_require_loopback_host], client_max_size=_MAX_UPLOAD_BYTES)
        app.router.add_get("/", self._handle_open)
        app.router.add_get("/open", self._handle_open)
        app.router.add_get("/state", self._handle_state)
        app.router.add_post("/roll", self._handle_roll)
        app.router.add_route("*", "/{path:.*}", self._handle_other_path)
        runner = web.AppRunner(app, access_log=None, shutdown_timeout=1)
        await runner.setup()
        self._server_stack.push_async_callback(runner.cleanup)
        await web.TCPSite(runner, "127.0.0.1", port).start()
        await self._show_channel(self._table_channel, self._members[0])
        return f"http://127.0.0.1:{runner.addresses[0][1]}/open"

    async def close_server(self) -> None:
        await self._server_stack.aclose()
        await self._preview_stack.aclose()

    def _get_channels(self) -> list[ChannelHandle]:
        return [self._table_channel, *self._table_channel.threads, self._scene_channel, *self._scene_channel.threads]

    async def _show_channel(self, channel: ChannelHandle, member: MemberActor) -> None:
        """Switch the preview to `channel`. SimCord allows one preview at a time, so tabs on one channel share it."""
        if channel.id == self._current_channel.id and member in self._viewers:
            return
        await self._replace_preview(channel, member, self._members)

    async def _replace_preview(self, channel: ChannelHandle, member: MemberActor, members: list[MemberActor]) -> None:
        """Open a new preview for `members`, of `channel` if `member` can open it and of the table otherwise."""
        await self._preview_stack.aclose()
        if not self._can_open(channel, member):
            channel = self._table_channel
        viewers = [candidate for candidate in members if self._can_open(channel, candidate)]
        self._preview = await self._preview_stack.enter_async_context(
            self._env.preview(channel, viewers=viewers, layout="channel")
        )
        self._current_channel, self._viewers = channel, viewers

    async def _show_apply_roll(self, channel: ChannelHandle, member: MemberActor, message_id: str) -> None:
        """Run the Apply roll context menu, which SimCord's page lacks, and show its response to `member`."""
        # SimCord shows a modal only to the first viewer.
        await self._replace_preview(channel, member, sorted(self._members, key=lambda other: other != member))
        self._viewers = []  # forces a new preview on the next page load, which would otherwise reopen the modal
        for message in self._current_channel.history(viewer=member):
            if str(message.id) == message_id:
                await self._preview.show(await member.context_menu(self._current_channel, "Apply roll", message))

    def _can_open(self, channel: ChannelHandle, member: MemberActor) -> bool:
        try:
            self._env.preview(channel, viewers=[member])
        except SetupError:
            return False
        return True

    def _get_requested_channel(self, request: web.Request) -> ChannelHandle:
        channels_by_id = {str(channel.id): channel for channel in self._get_channels()}
        return channels_by_id.get(request.query.get("channel", ""), self._table_channel)

    def _get_requested_member(self, request: web.Request) -> MemberActor:
        seat = request.query.get("seat")
        return next((member for member in self._members if seat in (str(member.id), member.name)), self._members[0])

    async def _fetch_advice(self, channel: ChannelHandle, member: MemberActor) -> str:
        parent_id = self._env.backend.get_channel(channel.id).parent_id or channel.id
        caller = Caller(0, Member(member.id, member.name, ""), member.guild.id, channel.id, Channel(parent_id))
        cache = self._campaign_service.cache
        campaign = await cache.find_campaign(caller)
        if campaign is None:
            table_caller = caller._replace(parent_channel=Channel(self._table_channel.id))
            return UNLINKED_CHANNEL_ADVICE if await cache.find_campaign(table_caller) else NO_CAMPAIGN_ADVICE
        scene_id = campaign.game.resolve_scene_id(channel.id, parent_id)
        return build_advice(build_viewer(campaign.game, campaign.members, member.id, scene_id=scene_id))

    async def _handle_roll(self, request: web.Request) -> web.Response:
        async with self._switch_lock:
            try:
                await self._dice_bot.post_roll(self._current_channel)
                await self._preview.refresh()
            except SetupError, BackendError:
                raise web.HTTPConflict(text="The dice bot cannot post here now. Try again in # table.") from None
        return web.Response()

    async def _handle_state(self, request: web.Request) -> web.Response:
        channel_entries = [
            {"id": str(channel.id), "name": channel.name, "shown": channel.id == self._current_channel.id}
            for channel in self._get_channels()
        ]
        advice = await self._fetch_advice(self._get_requested_channel(request), self._get_requested_member(request))
        return web.json_response({"channels": channel_entries, "advice": advice})

    async def _handle_open(self, request: web.Request) -> web.Response:
        channel, member = self._get_requested_channel(request), self._get_requested_member(request)
        async with self._switch_lock:
            if message_id := request.query.get("roll"):
                await self._show_apply_roll(channel, member, message_id)
            else:
                await self._show_channel(channel, member)
            key = urlsplit(self._preview.url).fragment
            head_html = _HEAD_TEMPLATE.format(channel=self._current_channel.id, seat=member.id, key=key)
            return await self._proxy_request(request, "/", head_html)

    async def _handle_other_path(self, request: web.Request) -> web.Response:
        if content_type := _STATIC_CONTENT_TYPES.get(name := request.match_info["path"]):
            return web.Response(body=files(__package__).joinpath(name).read_bytes(), content_type=content_type)
        return await self._proxy_request(request, request.rel_url.raw_path_qs)

    async def _proxy_request(self, request: web.Request, path: str, head_html: str = "") -> web.Response:
        upstream_url = f"http://{urlsplit(self._preview.url).netloc}{path}"
        headers = {key: value for key, value in request.headers.items() if key.lower() not in _EXCLUDED_HEADERS}
        try:
            async with self._session.request(
                request.method, upstream_url, headers=headers, data=await request.read()
            ) as response:
                body = await response.read()
        except aiohttp.ClientError:
            raise web.HTTPGone(text="This view has been closed. Reload the page.") from None
        headers = {key: value for key, value in response.headers.items() if key.lower() not in _EXCLUDED_HEADERS}
        if head_html:
            body = body.replace(b"</head>", head_html.encode())
        return web.Response(body=body, status=response.status, headers=headers)


@web.middleware
async def _require_loopback_host(request: web.Request, handler: Handler) -> web.StreamResponse:
    """Reject requests for other host names, to prevent DNS rebinding."""
    if request.url.host not in ("127.0.0.1", "localhost"):
        raise web.HTTPForbidden
    return await handler(request)
