import json
import sqlite3
from contextlib import closing

import msgspec
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.format_upgrades import deltas
from tests.support.scenario_runner import ScenarioRunner, run_bot
from tests.support.scenario_scripts import PARTY_SCRIPT


class Leaf(msgspec.Struct, frozen=True, omit_defaults=True, tag=True):
    size: int = 1
    note: str | None = None


class Branch(msgspec.Struct, frozen=True, omit_defaults=True, tag=True):
    size: int = 2
    leaf: Leaf = Leaf(size=0)
    children: tuple[Leaf | Branch, ...] = ()
    by_number: dict[int, tuple[int, Leaf | None]] = {}


SMALL_INTEGERS = st.integers(0, 2)
LEAVES = st.builds(Leaf, SMALL_INTEGERS, st.sampled_from([None, "", "é"]))


def build_branch_strategy(children):
    numbered = st.dictionaries(SMALL_INTEGERS, st.tuples(SMALL_INTEGERS, st.none() | LEAVES))
    return st.builds(
        Branch, SMALL_INTEGERS, st.just(Branch().leaf) | LEAVES, st.lists(children, max_size=3).map(tuple), numbered
    )


TREES = build_branch_strategy(LEAVES | build_branch_strategy(LEAVES))


@settings(derandomize=True, database=None, deadline=None, max_examples=150)
@given(TREES, TREES)
def test_serialized_delta_transforms_source_into_target(source, target):
    delta = json.loads(msgspec.json.encode(deltas.compute_delta(source, target)))
    result = msgspec.json.decode(msgspec.json.encode(deltas.apply_delta(source, delta)), type=Branch)
    assert result == target


def test_delta_restores_key_order():
    assert list(deltas.apply_delta({"b": 2}, deltas.compute_delta({"b": 2}, {"a": 1, "b": 2}))) == ["a", "b"]


def test_delta_contains_only_differences():
    leaves = tuple(Leaf(size) for size in range(5))
    assert deltas.compute_delta(leaves, (*leaves[:2], *leaves[3:])) == [2, 3, ()]
    assert deltas.compute_delta(leaves, (*leaves[:4], Leaf(9))) == {"4": {"size": [9]}}


async def test_hit_patch_stores_only_previous_hp(sqlite):
    async with run_bot(sqlite) as server:
        await ScenarioRunner(server).run_script(
            PARTY_SCRIPT.format(rules="mixed") + "gm /hit target:Brann damage:1\n" * 2
        )
    with closing(sqlite3.connect(sqlite.database)) as database:
        (patch,) = database.execute("SELECT patch FROM journal ORDER BY version DESC").fetchone()
    assert [delta for key, delta in json.loads(patch).items() if key != "left as"] == [{"hp": [22]}]
