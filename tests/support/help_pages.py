"""Reads the pages of /help."""

import re


def parse_commands(text):
    return re.findall(r"^`/(.*?)`", text, re.M)


async def fetch_topic_commands(table, member_name, topic):
    await table.run_script(f"{member_name} /help")
    await table.select_option(member_name, topic)
    return parse_commands(table.response_text)
