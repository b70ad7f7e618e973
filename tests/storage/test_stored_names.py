"""Names and layouts that are stored in databases and exports, or posted in buttons, must not change.

`stored_names.json` records them. A release may append fields and add values, routes and keys. After adding any, run
`python -m tests.storage.test_stored_names` to record them too.
"""

import dataclasses
import json
from enum import Enum
from pathlib import Path
from typing import get_args, get_type_hints

import msgspec
import pytest

from bot.campaign.history.patches import diff_games
from bot.campaign.import_export.export_schema import CampaignExport
from bot.campaign.import_export.pending_operations import PendingOperation
from bot.campaign.model.game import COMMON_SETTINGS, Game
from bot.campaign.model.operations import ActionRecord
from bot.campaign.reporting.outbox_messages import DiscordState, OutboxMessage
from bot.rules import RULESETS
from bot.rules.dice.recording import DieResult
from bot.storage.abbreviated_json import _FRAGMENTS_BY_CODE
from bot.storage.schema import metadata
from bot.views.routes import ROUTES_BY_PREFIX

SNAPSHOT_PATH = Path(__file__).with_name("stored_names.json")
ROOT_TYPES = {
    "export": CampaignExport,
    "outbox": OutboxMessage,
    "discord_state": DiscordState,
    "draft": PendingOperation,
    "record": ActionRecord,
    "recorded die": DieResult,
}


def describe_default(field):
    if field.default_factory is not msgspec.NODEFAULT:
        return msgspec.json.encode(field.default_factory()).decode()
    if field.default is msgspec.NODEFAULT:
        return "required"
    return msgspec.json.encode(field.default).decode()


def collect_layouts(path, annotation, ancestors, layouts):
    """Add the layout of each struct and enum in `annotation` to `layouts`, under its path of JSON keys."""
    for argument in get_args(annotation):
        collect_layouts(path, argument, ancestors, layouts)
    if not isinstance(annotation, type) or annotation in ancestors:
        return
    ancestors.add(annotation)
    if issubclass(annotation, Enum):
        layouts[f"enum {path}"] = [member.value for member in annotation]
    elif issubclass(annotation, msgspec.Struct):
        if tag := annotation.__struct_config__.tag:  # the members of a tagged union share a path
            path = f"{path}[{tag}]"
        fields = msgspec.structs.fields(annotation)
        layouts[f"struct {path}"] = [f"{field.encode_name}={describe_default(field)}" for field in fields]
        for field in fields:
            collect_layouts(f"{path}.{field.encode_name}", field.type, ancestors, layouts)
    elif issubclass(annotation, tuple):
        layouts[f"tuple {path}"] = [hint.__name__ for hint in get_type_hints(annotation).values()]
    ancestors.remove(annotation)


def build_snapshot():
    layouts = {}
    for name, root_type in ROOT_TYPES.items():
        collect_layouts(name, root_type, set(), layouts)
    config_type = msgspec.structs.fields(Game)[0].type
    collect_layouts("setup", config_type, set(), layouts)
    for prefix, route in ROUTES_BY_PREFIX.items():
        field_types = [field.type.__name__ for field in dataclasses.fields(route)]
        layouts[f"route {prefix}"] = [route.role.name, *field_types]
    for key, ruleset in RULESETS.items():
        layouts[f"keys {key} settings"] = [setting.key for setting in (*COMMON_SETTINGS, *ruleset.settings)]
        layouts[f"keys {key} values"] = [value.key for value in (*ruleset.stats, *ruleset.variables)]
    for table in metadata.sorted_tables:
        layouts[f"keys table {table.name}"] = [column.name for column in table.columns]
    layouts["keys abbreviations"] = [code + fragment for code, fragment in _FRAGMENTS_BY_CODE.items()]
    game = Game(config_type("Name", "5e", (), ()))
    layouts["keys entities"] = [key for key, _, _ in diff_games(None, game)]
    return layouts


def remove_duplicate_layouts(layouts):
    """Keep each struct's and enum's layout under only the first path that reaches it, and every tagged struct."""
    unique_layouts = {}
    for name, layout in layouts.items():
        if name.startswith(("route", "keys")) or name.endswith("]") or layout not in unique_layouts.values():
            unique_layouts[name] = layout
    return unique_layouts


CURRENT_LAYOUTS = build_snapshot()
RECORDED_LAYOUTS = json.loads(SNAPSHOT_PATH.read_text()) if SNAPSHOT_PATH.exists() else {}


@pytest.mark.parametrize("name", RECORDED_LAYOUTS)
def test_recorded_layout_is_unchanged(name):
    expected = RECORDED_LAYOUTS[name]
    if name.startswith(("enum", "keys")):
        assert set(expected) <= set(CURRENT_LAYOUTS[name])
    elif name.startswith("struct"):
        assert CURRENT_LAYOUTS[name][: len(expected)] == expected
    else:
        assert CURRENT_LAYOUTS[name] == expected


def test_every_layout_is_recorded():
    assert remove_duplicate_layouts(CURRENT_LAYOUTS).keys() <= RECORDED_LAYOUTS.keys()


if __name__ == "__main__":
    layouts = RECORDED_LAYOUTS | remove_duplicate_layouts(CURRENT_LAYOUTS)
    lines = [f"{json.dumps(name)}: {json.dumps(layout, ensure_ascii=False)}" for name, layout in layouts.items()]
    SNAPSHOT_PATH.write_text("{\n" + ",\n".join(lines) + "\n}\n")
