"""Parsing of a hit's save, such as `dex 15 negates`, from the `save` option or from within `damage`."""

import re

from bot.errors import UserError
from bot.rules.core.ruleset import Ruleset
from bot.rules.core.save_names import SAVE_NAMES, find_short_save_name
from bot.rules.core.save_rules import HitSave
from bot.rules.core.variables import MAX_BONUS
from bot.text_formatting import quote_input

_SUGGESTED_DCS = (10, 12, 15, 18, 20)
_NAME = r"(?:basic\s+)?(?!dc\b)([a-z]+)"
_KNOWN_NAME = rf"(?:basic\s+)?(?:{'|'.join([*SAVE_NAMES.values(), *SAVE_NAMES])})"
_DC = r"([0-9]{1,9})(?![0-9a-z]|[.,][0-9])"
_OUTCOME = r"negates|(?:(?:for|or)\s+)?half(?:\s+damage)?(?:\s+on\s+(?:a\s+)?(?:success(?:ful\s+save)?|save))?"
_OPTION_PATTERN = re.compile(
    rf"(?:save\s+)?(?:{_NAME}(?:\s+save)?[\s:,]*(?:dc\s*)?{_DC}|(?:dc\s*)?{_DC}\s+{_NAME}(?:\s+save)?)"
    rf"(?:[\s,]+({_OUTCOME}))?"
)
_EMBEDDED_FORMS = (
    rf"save\s+{_NAME}\s*(?:dc\s*)?{_DC}",  # save dex 15
    rf"save\s+dc\s*{_DC}\s+{_NAME}",  # save DC 15 dex
    rf"dc\s*{_DC}\s+{_NAME}\s+save\b",  # DC 15 dex save
    rf"{_KNOWN_NAME}\s+save\s+(?:dc\s*)?{_DC}",  # dex save 15
)
_EMBEDDED_PATTERN = re.compile(
    r"#.*|\[[^\[\]]*\]"  # a remark or a bracketed word, in which `save` is not a keyword
    r"|(?:[,;]\s*)?(?P<parenthesis>\()?"
    rf"\b(?P<save>(?:{'|'.join(_EMBEDDED_FORMS)})(?:[\s,]+(?:{_OUTCOME})\b)?)(?(parenthesis)\))"
    r"(?!\s*[-+−–*/×]\s*[0-9]+\s*(?:$|#))"  # a trailing constant could belong to the DC or to the damage
    r"|(?P<incomplete>\bsave\b)",
    re.IGNORECASE | re.DOTALL,
)


def split_save(rules: Ruleset, damage_text: str, save_text: str | None) -> tuple[str, HitSave | None]:
    """Return `damage_text` without its save, and the save that it or `save_text` specifies."""
    save_texts = [save_text] if save_text else []

    def remove_save(match: re.Match[str]) -> str:
        if match["incomplete"]:
            _require_saves(rules)
            raise UserError(
                f"A save needs its name and one number as its DC, like 8d6 fire save {rules.saves.evasion_save} 15."
            )
        if not match["save"]:
            return match[0]
        save_texts.append(match["save"])
        return " "

    if "save" in damage_text.lower():
        damage_text = _EMBEDDED_PATTERN.sub(remove_save, damage_text).strip(" ,;")
    if len(save_texts) > 1:
        raise UserError("A hit takes one save. Give it once, in save or in damage.")
    return damage_text, parse_hit_save(rules, save_texts[0]) if save_texts else None


def parse_hit_save(rules: Ruleset, text: str) -> HitSave:
    _require_saves(rules)
    match = _OPTION_PATTERN.fullmatch(text.strip().lower())
    if not match:
        example = f"{rules.saves.evasion_save} 15"
        raise UserError(
            f"I cannot read {quote_input(text)} as a save. Give its name and DC, like {example} or {example} negates."
        )
    name, dc = _resolve_save_name(rules, match[1] or match[4]), int(match[2] or match[3])
    if dc > MAX_BONUS:
        raise UserError(f"A DC must be from 0 to {MAX_BONUS}, not {dc:,}.")
    return HitSave(name, dc, negates=match[5] == "negates")


def _resolve_save_name(rules: Ruleset, text: str) -> str:
    name = find_short_save_name(text)
    if name is None or name not in rules.save_names:
        raise UserError(
            f"{quote_input(text)} is not a save in the {rules.key} rules. They have {', '.join(rules.save_names)}."
        )
    return name


def _require_saves(rules: Ruleset) -> None:
    if not rules.saves.names:
        raise UserError(f"The {rules.key} rules have no saving throws. Name those who take half damage in half.")


def suggest_saves(rules: Ruleset, query: str) -> list[str]:
    """Return complete values of the `save` option that match the partial input `query`."""
    words = [word for word in re.findall(r"[a-z]+", query.lower()) if word not in ("save", "dc", "basic")]
    prefix = words[0] if words else ""
    names = [name for name, full_name in rules.saves.names.items() if full_name.lower().startswith(prefix)]
    if dc_match := re.search(r"[0-9]{1,3}", query):
        suffixes = (" negates",) if words[1:] and "negates".startswith(words[-1]) else ("", " negates")
        return [f"{name} {dc_match[0]}{suffix}" for suffix in suffixes for name in names]
    return [f"{name} {dc}" for name in names for dc in (_SUGGESTED_DCS if prefix else (15,))]
