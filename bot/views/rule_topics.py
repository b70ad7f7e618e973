"""Lookup and rendering of the topics of /rules."""

import re
from collections.abc import Iterable, Mapping

from bot.errors import UserError
from bot.rules.core.ruleset import Ruleset
from bot.rules.core.settings import Setting
from bot.rules.core.value_types import HelpTopic
from bot.text_formatting import quote_input
from bot.views import pagination, routes
from bot.views.markdown import Markdown, escape_text, render_markdown
from bot.views.pagination import Block, Document, SelectMenu

SETTINGS_TOPIC = "settings"


def get_topic_titles(rules: Ruleset) -> dict[str, str]:
    return {key: topic.title for key, topic in rules.all_help_topics.items()} | {SETTINGS_TOPIC: "Settings"}


def find_topic(rules: Ruleset, text: str) -> str:
    """Return the key of the topic that best matches `text`.

    The precedence is key, keyword, title, number of whole-word matches, then key prefix.
    """
    query = _normalize_search_text(text)
    titles = get_topic_titles(rules)
    topics = rules.all_help_topics
    word_pattern = re.compile(rf"\b{re.escape(query)}(?:s|e?d|ing)?\b")
    match_counts = {
        key: len(word_pattern.findall(_normalize_search_text(*topic.printed_rules, *topic.rulings)))
        for key, topic in topics.items()
    }
    matching_keys = [
        *(key for key in titles if key == query),
        *(key for key, topic in topics.items() if query in topic.keywords),
        *(key for key, title in titles.items() if word_pattern.search(_normalize_search_text(key, title))),
        *sorted((key for key in match_counts if match_counts[key]), key=lambda key: -match_counts[key]),
        *(key for key in titles if key.startswith(query)),
    ]
    if not matching_keys:
        raise UserError(f"The {rules.key} rules have no topic {quote_input(text)}. They have: {', '.join(titles)}.")
    return matching_keys[0]


def _normalize_search_text(*texts: str) -> str:
    """Join and case-fold `texts`, unify spelling variants, and split command names into words."""
    text = " ".join(re.findall(r"[^\s_/]+", " ".join(texts).casefold()))
    return text.replace("stabilis", "stabiliz").replace("deathsave", "death save")


def build_rules_document(
    rules: Ruleset, key: str, settings: Iterable[Setting], setting_values: Mapping[str, str]
) -> Document:
    menu = Block([], [SelectMenu("Topics", routes.ShowRules(""), get_topic_titles(rules))])
    if key == SETTINGS_TOPIC:
        lines = [_format_setting(setting, setting_values) for setting in settings]
        title = "Settings"
        blocks = [Block([line]) for line in lines]
    elif topic := rules.all_help_topics.get(key):
        title = topic.title
        blocks = _build_topic_blocks(topic)
    else:
        title = f"The {rules.key} rules"
        blocks = pagination.build_paragraphs([f"{rules.summary}."])
        if changed_settings := [
            setting for setting in settings if setting.get_value(setting_values) != setting.initial_value
        ]:
            lines = [
                Markdown("**This campaign differs**"),
                *(_format_setting(setting, setting_values) for setting in changed_settings),
            ]
            blocks = [*(Block([line]) for line in lines), blocks[0]._replace(spaced=True)]
        blocks += [
            Block([render_markdown(t"`{name}` {topic_title}")]) for name, topic_title in get_topic_titles(rules).items()
        ]
    return Document(title, [menu, *blocks], routes.ShowRules(key), footer=f"{rules.key} rules")


def _format_setting(setting: Setting, setting_values: Mapping[str, str]) -> Markdown:
    value = setting.get_value(setting_values) or "none"
    return render_markdown(t"`{setting.key}` **{value}**: {Markdown(setting.description)}")


def _build_topic_blocks(topic: HelpTopic) -> list[Block]:
    blocks = []
    for heading, lines in (("From the rule text", topic.printed_rules), ("Our rulings, not the text’s", topic.rulings)):
        if lines:
            blocks.append(Block([render_markdown(t"**{heading}**")], spaced=True))
        blocks += [Block([render_markdown(t"• {_escape_except_bold(line)}")]) for line in lines]
    return blocks


def _escape_except_bold(line: str) -> Markdown:
    """Escape `line` but keep `**bold**`, the only markup in topics, whose text is built in and trusted."""
    return Markdown(escape_text(line).replace(r"\*\*", "**"))
