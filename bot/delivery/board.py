"""Keeps each scene's board up to date. A board is edited only when its public content changes."""

import asyncio
import time
from collections import Counter
from contextlib import suppress
from functools import partial
from weakref import WeakKeyDictionary

import discord

from bot.campaign.history.patches import diff_games
from bot.campaign.model.game import MAIN_TABLE, Game
from bot.campaign.runtime import outbox
from bot.campaign.runtime.campaign import Campaign
from bot.delivery import discord_errors, threads
from bot.rules.core.character import Character
from bot.storage.database import Database
from bot.views.messages import build_edit_kwargs
from bot.views.pagination import Page
from bot.views.party import build_party_document

EDIT_INTERVAL_SECONDS = 2.0
_MAX_EDIT_ATTEMPTS = 3


class _BoardState:
    def __init__(self) -> None:
        self.pages: dict[int, Page] = {}  # by scene ID
        self.game: Game | None = None  # the game from which `pages` were last rendered
        self.dirty_scene_ids: set[int] = set()  # to be rendered again even if the game is unchanged
        self.edited_at = 0.0


class BoardUpdater:
    def __init__(self, client: discord.Client, database: Database) -> None:
        self._client = client
        self._database = database
        self._states: WeakKeyDictionary[Campaign, _BoardState] = WeakKeyDictionary()

    async def register_board(self, campaign: Campaign, scene_id: int, board: tuple[int, int], page: Page) -> None:
        """Track the newly posted `board` of `scene_id`, and delete the previous one, which would become stale."""
        previous_board, state = (
            campaign.discord_state.boards.get(scene_id),
            self._states.setdefault(campaign, _BoardState()),
        )
        campaign.discord_state.set_board(scene_id, board)
        state.pages[scene_id] = page
        state.dirty_scene_ids.add(scene_id)
        await outbox.save_discord_state(self._database, campaign)
        if previous_board != board:
            await self.delete_board(previous_board)

    async def delete_board(self, board: tuple[int, int] | None) -> None:
        if board:
            with suppress(*discord_errors.REQUEST_ERRORS):
                await self._get_message(board).delete()

    async def refresh_boards(self, campaign: Campaign) -> None:
        state, failure_counts = self._states.setdefault(campaign, _BoardState()), Counter[int]()
        while (state.dirty_scene_ids or state.game is not campaign.game) and not campaign.is_deleted:
            await asyncio.sleep(state.edited_at + EDIT_INTERVAL_SECONDS - time.monotonic())
            board_scene_ids = campaign.discord_state.boards.keys()
            scene_ids = board_scene_ids & (
                state.dirty_scene_ids | _find_changed_scene_ids(state.game, campaign.game, set(board_scene_ids))
            )
            state.game, state.dirty_scene_ids = campaign.game, set()
            for scene_id in scene_ids:
                if not await self._refresh_board(campaign, state, scene_id):
                    failure_counts[scene_id] += 1
                    if failure_counts[scene_id] < _MAX_EDIT_ATTEMPTS:
                        state.dirty_scene_ids.add(scene_id)
        state.dirty_scene_ids |= failure_counts.keys()  # retried on the next call

    async def _refresh_board(self, campaign: Campaign, state: _BoardState, scene_id: int) -> bool:
        """Edit the board of `scene_id` if its page changed. Return False if the request failed."""
        if (board := campaign.discord_state.boards.get(scene_id)) is None:
            return True
        if scene_id != MAIN_TABLE and scene_id not in campaign.game.scenes:
            campaign.discord_state.set_board(scene_id, None)
            state.pages.pop(scene_id, None)
            await self.delete_board(board)
            await outbox.save_discord_state(self._database, campaign)
            return True
        if (page := build_party_document(campaign.get_viewer(None, scene_id)).build_page()) == state.pages.get(
            scene_id
        ):
            return True
        try:
            await threads.request_with_unarchive(self._client, board[0], partial(self._edit_board, board, page))
        except discord_errors.REQUEST_ERRORS as error:
            if not discord_errors.is_transient(error) and campaign.discord_state.boards.get(scene_id) == board:
                await self._abandon_board(campaign, scene_id, error)
            return False
        finally:
            state.edited_at = time.monotonic()
        if campaign.discord_state.boards.get(scene_id) == board:
            state.pages[scene_id] = page
        return True

    async def _edit_board(self, board: tuple[int, int], page: Page) -> None:
        await self._get_message(board).edit(**build_edit_kwargs(page))

    async def _abandon_board(self, campaign: Campaign, scene_id: int, error: BaseException) -> None:
        campaign.discord_state.set_board(scene_id, None)
        if scene_id != MAIN_TABLE and discord_errors.get_error_code(error) == discord_errors.UNKNOWN_CHANNEL:
            self._client.dispatch("scene_unreachable", campaign.guild_id, scene_id)
            return
        cause = (
            "It was deleted."
            if isinstance(error, discord.NotFound)
            else discord_errors.format_advice(error, "Send Messages")
        )
        scene_suffix = f" of {scene.name}" if (scene := campaign.game.scenes.get(scene_id)) else ""
        warning = f"The board{scene_suffix} is no longer kept current. {cause} /board makes a new one."
        await outbox.add_gm_warning(self._database, campaign, warning)

    def _get_message(self, board: tuple[int, int]) -> discord.PartialMessage:
        return self._client.get_partial_messageable(board[0]).get_partial_message(board[1])


def _find_changed_scene_ids(old_game: Game | None, new_game: Game, all_scene_ids: set[int]) -> set[int]:
    """Return the scenes that differ between the two games, so that one hit does not render every board."""
    if old_game is None:
        return all_scene_ids
    scene_ids: set[int] = set()
    for key, before, after in diff_games(old_game, new_game):
        prefix, _, item_key = key.partition(":")
        if prefix == "characters":
            scene_ids |= {entity.scene_id for entity in (before, after) if isinstance(entity, Character)}
        elif prefix == "scenes":
            scene_ids.add(int(item_key))
        elif prefix in ("clock", "fight"):
            scene_ids.add(MAIN_TABLE)
        else:
            return all_scene_ids
    return scene_ids
