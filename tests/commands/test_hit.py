"""HTTP requests and target resolution of /hit."""


async def test_hit_makes_one_http_request(table):
    request_count = len(table.env.http_requests)
    await table.run_script("gm /hit target:Brann damage:3")
    assert [request.path.rpartition("/")[2] for request in table.env.http_requests[request_count:]] == ["callback"]


async def test_nickname_is_updated_on_interaction(table):
    table.env.backend.get_member(table.guild.id, table.members["sam"].id).nick = "Sámwise"
    await table.run_script("sam /status\nrestart\ngm /hit target:@samwise damage:1\n? Brann hp=22")
