"""Escaping in `render_markdown` and `join_markdown`."""

import pytest

from bot.views.markdown import Markdown, join_markdown, render_markdown


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("Mira", "Mira"),
        ("*Mira*", r"\*Mira\*"),
        ("broken_limb", "broken_limb"),
        ("@everyone", "@\u200beveryone"),
        ("https://example.com", "https:\u200b//example.com"),
        ("# Mira", r"\# Mira"),
        ("1. Mira", r"1\. Mira"),
        ("Mira\nVale", "Mira Vale"),
    ],
)
def test_render_escapes_interpolated_text_but_not_literals(name, expected):
    assert render_markdown(t"**{name}**") == f"**{expected}**"


def test_rendered_markdown_is_not_escaped_twice():
    name = "a*b"
    bold_name = render_markdown(t"**{name}**")
    assert render_markdown(t"Turn: {bold_name}") == r"Turn: **a\*b**"


def test_concatenation_removes_the_markdown_marker():
    text = Markdown("**") + "<#1>"
    assert render_markdown(t"{text}") == r"\*\*\<#1>"


def test_integers_are_formatted_and_not_escaped():
    assert render_markdown(t"{-5} {3:+} {1200:,}") == "-5 +3 1,200"


def test_other_objects_are_escaped_after_conversion():
    names = ["*"]
    assert render_markdown(t"{names} {names[0]!r}") == r"\['\*'\] '\*'"


def test_join_escapes_only_plain_items():
    assert join_markdown(" | ", [Markdown("*a*"), "*b*"]) == r"*a* | \*b\*"
