"""Zip archives of monsters: their limits, and the files that are skipped."""

import pytest

from bot.errors import UserError
from bot.parsers.limits import MEGABYTE
from bot.parsers.monster_files import parse_monster_file
from tests.support.file_builders import build_dnd5e_actor, build_workbook, build_zip_archive, encode_json

IMP_CSV = "name,hp\nImp,6"


def parse_entries(entries):
    return parse_monster_file("monsters.zip", build_zip_archive(entries))


def test_zip_reads_every_format_and_ignores_metadata():
    roster = parse_entries(
        {
            "pack/": "",
            "pack/imp.csv": IMP_CSV,
            "pack/copy of imp.csv": IMP_CSV,
            "pack/ogre.xlsx": build_workbook(Sheet=[["name", "hp"], ["Ogre", 59]]),
            "pack/wolf.json": encode_json(build_dnd5e_actor(kind="npc", max=11) | {"name": "Wolf"}),
            "pack/_folders.json": "[]",
            "pack/.DS_Store": b"\0\1",
            "__MACOSX/pack/._imp.csv": b"\0\5",
        }
    )
    assert [(row.name, row.max_hp) for row in roster.rows] == [("Imp", 6), ("Ogre", 59), ("Wolf", 11)]
    assert roster.notes == ()


def test_workbook_is_not_parsed_as_a_zip_of_files():
    roster = parse_monster_file("ogre.xlsx", build_workbook(Sheet=[["name", "hp"], ["Ogre", 59]]))
    assert [row.name for row in roster.rows] == ["Ogre"]


@pytest.mark.parametrize(
    ("content", "expected_note"),
    [
        (b"\x89PNG", "a picture"),
        ('{"name": ', "damaged"),
        ("name,hp\nIMP,7", "another monster of that name"),
        (build_zip_archive({"imp.csv": IMP_CSV}), "zip archive"),
        (" " * (10 * MEGABYTE + 1), "larger than 10 MB"),
    ],
    ids=["image", "truncated", "duplicate", "nested", "oversized"],
)
def test_skipped_file_is_named(content, expected_note):
    roster = parse_entries({"imp.csv": IMP_CSV, "other": content})
    assert [(row.name, row.max_hp) for row in roster.rows] == [("Imp", 6)]
    (note,) = roster.notes
    assert "“other”" in note
    assert expected_note in note


def build_roster_csv(prefix, row_count):
    return "name,hp\n" + "".join(f"{prefix} {index},5\n" for index in range(row_count))


@pytest.mark.parametrize(
    ("build_entries", "expected_error"),
    [
        (dict, "holds no files"),
        (lambda: {"a.png": b"\x89PNG"}, "no file in that zip"),
        (lambda: {f"{index}.csv": IMP_CSV for index in range(2_001)}, "2,001 files"),
        (lambda: {f"{index}.csv": b" " * (5 * MEGABYTE) for index in range(13)}, "more than 64 MB"),
        (lambda: {f"{prefix}.csv": build_roster_csv(prefix, 667) for prefix in "abc"}, "more than 2,000 monsters"),
    ],
)
def test_invalid_zip_is_rejected(build_entries, expected_error):
    with pytest.raises(UserError, match=expected_error):
        parse_entries(build_entries())


def test_truncated_zip_is_rejected():
    with pytest.raises(UserError, match="damaged or cut short"):
        parse_monster_file("monsters.zip", build_zip_archive({"imp.csv": IMP_CSV})[:-30])
