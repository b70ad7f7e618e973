"""The output of migration 0002 must equal its output at the release of format 2. Never update these digests."""

import hashlib
import json
import shutil
import sqlite3
from contextlib import closing

import pytest

from bot.format_upgrades import v1_to_v2
from bot.rules.core.character import Character, Injury
from bot.storage.engine import build_sqlite_url
from bot.storage.migrate import MIGRATIONS_DIRECTORY, migrate_database
from tests.support.format_samples import FORMATS_DIRECTORY

CONVERTED_DATA_QUERIES = {
    "parts": "SELECT value FROM parts ORDER BY campaign_id, key",
    "public": "SELECT public FROM journal ORDER BY campaign_id, version",
    "private": "SELECT private FROM journal ORDER BY campaign_id, version",
    # test_fingerprints.py checks the fingerprints, by undoing with them.
    "patches": """SELECT json_remove(patch, '$."left as"') FROM journal ORDER BY campaign_id, version""",
    "posts": "SELECT post FROM outbox ORDER BY campaign_id, action_id, number",
    "drafts": "SELECT payload FROM drafts ORDER BY id",
}
EXPECTED_DIGESTS = {
    "1": {
        "parts": "86b77d62ef21",
        "public": "2840106c420c",
        "private": "d9faf7616d34",
        "patches": "393174c5e041",
        "posts": None,
        "drafts": None,
    },
    "1/mid-fight": {
        "parts": "40193e7ce74e",
        "public": "0e784373df58",
        "private": "f51ef5e32f93",
        "patches": "6a1cab4f29e6",
        "posts": "f431c0a80f6c",
        "drafts": "53def2821c52",
    },
}


def compute_digest(rows):
    values = [json.loads(text) for (text,) in rows if text]
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()[:12] if values else None


@pytest.mark.parametrize("sample", EXPECTED_DIGESTS)
async def test_format_1_conversion_matches_release_digests(sample, tmp_path):
    file = shutil.copy(FORMATS_DIRECTORY / sample / "database.db", tmp_path)
    scripts = shutil.copytree(MIGRATIONS_DIRECTORY, tmp_path / "migrations")
    for later_migration in sorted(scripts.glob("versions/*.py"))[2:]:
        later_migration.unlink()
    await migrate_database(build_sqlite_url(file), None, scripts)
    with closing(sqlite3.connect(file)) as database:
        assert {
            name: compute_digest(database.execute(query)) for name, query in CONVERTED_DATA_QUERIES.items()
        } == EXPECTED_DIGESTS[sample]


@pytest.mark.parametrize(
    ("names", "type_"), [(v1_to_v2._UNCHANGED_CHARACTER_FIELDS, Character), (v1_to_v2._UNCHANGED_INJURY_FIELDS, Injury)]
)
def test_copied_fields_still_exist_in_structs(names, type_):
    assert set(names) <= set(type_.__struct_encode_fields__)
