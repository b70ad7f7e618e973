"""Helpers that create and modify campaign exports."""

import json

from bot.campaign.import_export import export_schema


async def export_campaign(table):
    await table.run_script("gm /campaign export")
    return table.get_attachment()


async def export_state(table):
    await table.run_script("gm /campaign export")
    return json.loads(table.get_attachment()) | {"checksum": ""}


def encode_with_checksum(document):
    del document["checksum"]
    return json.dumps(document | {"checksum": export_schema.compute_checksum(document)}).encode()
