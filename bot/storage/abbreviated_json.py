"""A text column type that stores each frequent fragment of a report or record as one control character.

JSON escapes control characters, so the substitution is reversible and unabbreviated JSON reads back unchanged. No
fragment contains a digit, so SQL can still search the column for an ID.
"""

from typing import override

from sqlalchemy import Dialect, Text, TypeDecorator

# This table is part of format 3: never change or reuse an entry. A fragment precedes any fragment that it contains.
_FRAGMENTS_BY_CODE = frozendict(
    {
        "\x01": '{"title":"Hit for ',
        "\x02": '{"title":"',
        "\x03": ',"sections":[{"summary":{"id":',
        "\x04": '{"summary":{"id":',
        "\x05": '","id":',
        "\x06": ',"notes":["',
        "\x07": ',"name":"',
        "\x08": '","status":"able","words":"Able"',
        "\x0b": '","status":"',
        "\x0c": '","words":"',
        "\x0e": ',"npc":true',
        "\x0f": ',"health":"hurt"',
        "\x10": ',"health":"badly hurt"',
        "\x11": ',"hp":',
        "\x12": ',"max_hp":',
        "\x13": ',"lowest":',
        "\x14": ',"events":[{"text":"',
        "\x15": ',"has_secrets":true',
        "\x16": ',"has_view_button":true',
        "\x17": ',"undoable":true',
        "\x18": ',"fight":',
        "\x19": ',"place":',
        "\x1a": ',"brief":true',
        "\x1b": ',"offer":"adjust"',
        "\x1c": '[[["hit",[',
        "\x1d": ',[],[]]],[],false,false,false,false,"full"]',
        "\x1e": ',[],[],"",null,false,{}]]],{},',
        "\x1f": ',""]',
    }
)


def abbreviate_json(text: str) -> str:
    for code, fragment in _FRAGMENTS_BY_CODE.items():
        text = text.replace(fragment, code)
    return text


def expand_json(text: str) -> str:
    for code, fragment in _FRAGMENTS_BY_CODE.items():
        text = text.replace(code, fragment)
    return text


class AbbreviatedJson(TypeDecorator[str]):
    impl = Text
    cache_ok = True

    @override
    def process_bind_param(self, value: str | None, dialect: Dialect) -> str | None:
        return value and abbreviate_json(value)

    @override
    def process_result_value(self, value: str | None, dialect: Dialect) -> str | None:
        return value and expand_json(value)
