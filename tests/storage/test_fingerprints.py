"""Stored undo patches stay valid when a stored struct gains a field."""

from zlib import crc32

import msgspec
import pytest
from msgspec.structs import asdict, replace

from bot.campaign.history import patches
from bot.campaign.runtime.service import CampaignService
from bot.format_upgrades.fingerprints import compute_fingerprint
from bot.rules.core.character import Character
from bot.storage.backup import restore_database
from bot.storage.database import Database
from tests.support.format_samples import FORMATS_DIRECTORY


class ExtendedCharacter(Character, frozen=True):
    """`Character` as a later release might define it."""

    luck: int = 0
    titles: dict[str, int] = {}


def test_fingerprint_of_format_2_entity_is_checksum_of_its_fields_by_position():
    clock = patches.decode_entity("clock", '{"now":6}')
    assert compute_fingerprint("clock", clock) == crc32(b"[6,0,1]")


@pytest.mark.parametrize("changes", [{"luck": 1}, {"titles": {"duke": 1}}])
def test_added_field_changes_fingerprint_only_when_not_at_default(changes):
    character = Character(1, "Wren", 5, 9)
    extended = ExtendedCharacter(**asdict(character))
    expected = compute_fingerprint("characters:1", character)
    assert compute_fingerprint("characters:1", extended) == expected
    assert compute_fingerprint("characters:1", replace(extended, **changes)) != expected


@pytest.mark.parametrize("sample", ["1/mid-fight", "2/two-places"])
async def test_stored_undo_history_applies_after_character_gains_field(sample, sqlite, monkeypatch):
    await restore_database(FORMATS_DIRECTORY / sample / "database.db", sqlite, None)
    extended_decoders = patches._DECODERS | {"characters": msgspec.json.Decoder(ExtendedCharacter)}
    monkeypatch.setattr(patches, "_DECODERS", extended_decoders)
    database = Database(sqlite)
    undone_character_count = 0
    for row in await database.fetch_campaign_guilds():
        campaign = await CampaignService(database).cache.fetch_campaign(row.id)
        game = campaign.game
        assert {type(character) for character in game.characters.values()} == {ExtendedCharacter}
        for scene_id in (*game.scenes, 0):
            version = campaign.undo_stacks[scene_id].undo_version
            while version:
                entry = await database.fetch_journal_entry(row.id, version)
                patch = patches.decode_patch(entry.patch)
                character_keys = {key for key in patch if key.startswith("characters:")}
                assert character_keys.isdisjoint(patches.find_modified_keys(game, patch))
                game = patches.apply_patch(game, patch)
                version = entry.next_stack_version
                undone_character_count += len(character_keys)
    await database.close()
    assert undone_character_count > 0
