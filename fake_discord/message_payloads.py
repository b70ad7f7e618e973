"""Extracts the text of a request body, and measures it against Discord's limits."""

from collections.abc import Iterator
from typing import Any

Json = dict[str, Any]

COMPONENTS_V2_FLAG = 32768
_ACTION_ROW, _BUTTON, _TEXT_INPUT, _LABEL, _RADIO_GROUP, _CHECKBOX_GROUP = 1, 2, 4, 18, 21, 22


def iterate_objects(value: Any) -> Iterator[Json]:
    """Yield every object nested in the JSON `value`."""
    if isinstance(value, dict):
        yield value
        value = list(value.values())
    if isinstance(value, list):
        for item in value:
            yield from iterate_objects(item)


def extract_text(body: Json) -> str:
    """Return all user-visible text and styling values in `body`, one per line."""
    text_keys = ("content", "title", "description", "name", "value", "text", "label", "placeholder")
    style_keys = ("color", "accent_color", "style", "disabled", "url")
    return "\n".join(
        str(node[key]) for node in iterate_objects(body) for key in text_keys + style_keys if node.get(key)
    )


def iterate_size_limits(body: Json) -> Iterator[tuple[str, int, int]]:
    """Yield `(name, size, limit)` for each element of `body` that Discord limits."""
    embeds, components = body.get("embeds") or [], body.get("components") or []
    yield "content", len(body.get("content") or ""), 2000
    yield "nonce", len(str(body.get("nonce") or "")), 25
    yield "modal title", len(body.get("title") or ""), 45
    yield "thread name", len(body.get("name") or ""), 100
    yield "autocomplete choices", len(body.get("choices") or []), 25
    for choice in body.get("choices") or []:
        yield "choice name", len(choice["name"]), 100
        yield "choice value", len(str(choice["value"])), 100
        yield "empty choice names", int(not choice["name"]), 0
    yield "embeds", len(embeds), 10
    total_embed_length = 0
    for node in iterate_objects(embeds):
        yield "embed fields", len(node.get("fields") or []), 25
        for key, limit in {"title": 256, "description": 4096, "name": 256, "value": 1024, "text": 2048}.items():
            total_embed_length += (size := len(node.get(key) or ""))
            yield f"embed {key}", size, limit
    yield "text of all embeds", total_embed_length, 6000
    nodes = list(iterate_objects(components))
    if (body.get("flags") or 0) & COMPONENTS_V2_FLAG:
        yield "components", sum("type" in node for node in nodes), 40
        yield "content and embeds beside Components V2", len(body.get("content") or "") + len(embeds), 0
        yield "text of all components", sum(len(node.get("content") or "") for node in nodes), 4000
    else:
        yield "rows", len(components), 5
    custom_ids = [node["custom_id"] for node in nodes if node.get("custom_id")]
    yield "repeated custom_ids", len(custom_ids) - len(set(custom_ids)), 0
    for node in nodes:
        yield from _iterate_component_limits(node)
    yield "modal custom_id", len(body.get("custom_id") or ""), 100


def _iterate_component_limits(node: Json) -> Iterator[tuple[str, int, int]]:
    """Yield `(name, size, limit)` for `node`, which is a component or, if it has no type, a select option."""
    component_type = node.get("type", 0)
    is_text_input = component_type == _TEXT_INPUT
    yield "custom_id", len(node.get("custom_id") or ""), 100
    yield "label", len(node.get("label") or ""), {_BUTTON: 80, _TEXT_INPUT: 45, _LABEL: 45}.get(component_type, 100)
    yield "description", len(node.get("description") or ""), 100
    yield "placeholder", len(node.get("placeholder") or ""), 100 if is_text_input else 150
    yield "value", len(node.get("value") or ""), (node.get("max_length") or 4000) if is_text_input else 100
    if component_type == _ACTION_ROW:
        children = node["components"]
        yield "row width", sum(1 if child["type"] == _BUTTON else 5 for child in children), 5
    if "options" in node:
        options = node["options"]
        yield "select options", len(options), 10 if component_type in (_RADIO_GROUP, _CHECKBOX_GROUP) else 25
        yield "repeated option values", len(options) - len({option["value"] for option in options}), 0
        yield "max_values", node.get("max_values") or 1, len(options)
        yield "default options", sum(bool(option.get("default")) for option in options), node.get("max_values") or 1
