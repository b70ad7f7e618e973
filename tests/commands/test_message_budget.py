"""The number of public messages and rate-limited requests in a round that is played with buttons."""

# Member, target, modal field and whether the hit ends the turn: eight hits in six turns.
ROUND_HITS = (
    ("sam", "Ogre", "Damage=8", True),
    ("ada", "Goblin 1", "Damage=4", True),
    ("gm", "Ode", "Damage=5", False),
    ("gm", "Pim", "Damage=5", False),
    ("gm", "Val", "Damage=5", True),
    ("kim", "Goblin 2", "Damage=20", True),
    ("gm", "Wren", "Attack=Greatclub", True),
    ("lee", "Ogre", "Damage=30", True),
)


def list_rate_limited_requests(table):
    """Return every HTTP request so far, except interaction callbacks, which Discord exempts from its rate limits."""
    lines = table.env.transcript().splitlines()
    return [line for line in lines if line.startswith("HTTP") and not line.split()[2].endswith("/callback")]


async def test_round_by_buttons_stays_within_the_budget(empty_table):
    table = empty_table
    table.add_member("kim")
    table.add_member("lee")
    await table.run_script("""
        gm /campaign start rules:5e
        gm /character add name:Ode hp:40 player:@sam
        gm /character add name:Pim hp:40 player:@ada
        gm /character add name:Val hp:40 player:@kim
        gm /character add name:Wren hp:40 player:@lee
        gm /board
    """)
    post_count = len(table.get_posts())
    await table.run_script('gm /fight start "monsters:3 goblin warriors as Goblin, ogre"')
    await table.run_script("sam [Join]\nada [Join]\nkim [Join]\nlee [Join]")
    assert len(table.get_posts()) == post_count + 1
    # Replace the rolled initiatives, so that the order matches `ROUND_HITS`.
    for index, target in enumerate(("Ode", "Pim", "goblins", "Val", "Ogre", "Wren")):
        await table.run_script(f"gm /turn add target:{target} initiative:{20 - index}")
    await table.run_script("gm [Next turn]")

    post_count, request_count = len(table.get_posts()), len(list_rate_limited_requests(table))
    for member_name, target, field, ends_turn in ROUND_HITS:
        await table.run_script(f"""
            {member_name} [Hit]
            {member_name} submit "Targets={target}" {field} "End turn={str(ends_turn).lower()}"
        """)
        assert not table.was_refused

    assert "Round 1 ends" in table.response_text
    assert len(table.get_posts()) - post_count == 8
    assert not table.get_threads()
    assert 0 < len(list_rate_limited_requests(table)) - request_count <= 9
    await table.run_script("? Ogre hp=30\n? Ode hp=35\n? Pim hp=35\n? Val hp=35")
