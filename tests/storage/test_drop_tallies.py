"""The drops that revision 0003 derives from the reports of format 2."""

import json

from bot.format_upgrades.drop_tallies import DropCounter


def test_drops_follow_status_changes_and_undo():
    steps = [
        ({"status": "dying"}, "", None),  # imported while down
        ({"status": "able"}, "", None),
        ({"status": "dying"}, "", '{"7":[0,1,0,1]}'),
        ({"status": "able"}, "Undone", '{"7":[0,-1,0,-1]}'),
        ({"status": "dying"}, "Redone", '{"7":[0,1,0,1]}'),
        ({"status": "stable"}, "", None),
        ({"status": "able"}, "", None),
        ({"status": "stable"}, "Undone", None),
        ({"status": "able"}, "Redone", None),
        ({"status": "dead", "hidden": True}, "", '{"7":[0,1,0,0]}'),
    ]
    counter = DropCounter()
    for summary, verb, expected_json in steps:
        report = {"verb": verb, "sections": [{"summary": {"id": 7, **summary}}]}
        assert counter.build_tally_json(json.dumps(report)) == expected_json


def test_corrupt_report_has_no_tally():
    assert DropCounter().build_tally_json("{") is None
