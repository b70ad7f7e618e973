"""Parsing of `resist`, `immune` and `vulnerable` from user input and stat blocks.

Each defence is stored in canonical form, such as `fire 10`, `slashing except magic or silver` or `DR 5/silver`.
"""

import re
from collections.abc import Iterable
from functools import lru_cache
from itertools import groupby
from typing import Literal, NamedTuple

from bot.errors import UserError
from bot.rules.core.value_types import CRITICAL_HITS
from bot.rules.dice.amounts import MAGIC, WORD_ALIASES
from bot.rules.dice.notation import parse_number
from bot.rules.dice.tokens import DASHES
from bot.text_formatting import quote_input

DefenceKind = Literal["resist", "immune", "vulnerable"]
DEFENCE_KINDS: tuple[DefenceKind, ...] = ("resist", "immune", "vulnerable")
ALL, PHYSICAL, REDUCTION, BLEED = "all", "physical", "DR", "bleed"
COMMON_DEFENCE_TYPES = (ALL, PHYSICAL, REDUCTION, BLEED)
PHYSICAL_TYPES = ("bludgeoning", "piercing", "slashing")
MAX_DEFENCES, MAX_TEXT_LENGTH, MAX_WORD_LENGTH = 50, 2_000, 40

_NAME = rf"(?:cold[ -]iron|ghost touch|[^\W\d_][^\W\d_'’]{{0,{MAX_WORD_LENGTH}}}(?:-[^\W\d_]{{1,{MAX_WORD_LENGTH}}})?)"
DOUBLED_IF_NONMAGICAL = "doubled against nonmagical"
_DOUBLING = r"doubled?(?: resistance)? (?:against|vs\.?|versus) non-? ?magic(?:al)?(?: attacks| weapons)?"
# The phrase follows an amount, or the type or exceptions after that amount. `_mark_doubling` moves it to the amount.
_AMOUNT_THEN_DOUBLING = re.compile(
    rf"([0-9])(\)?(?: {_NAME})??(?: \(?except [^0-9()]*?\)?)?)[,;]? ?(?:\({_DOUBLING}\)|{_DOUBLING})"
)
_DOUBLING_MARK = "\0"
_ITEM = re.compile(
    rf"(?P<name>{_NAME}) ?\(?(?:(?P<amount>[0-9]{{1,9}}){_DOUBLING_MARK}?)?\)?"
    rf"|(?P<first>[0-9]{{1,9}}){_DOUBLING_MARK}? (?P<last>{_NAME})"
)
_CLAUSE_SEPARATOR = re.compile(rf";(?! ?{_DOUBLING})|\n", re.IGNORECASE)
_CRITICAL_HITS = re.compile(r"crit(?:ical)?(?:s|[ -]hits?)")
_SEPARATOR = re.compile(r" ?(?:[,/&|]|\band\b) ?")
_REDUCTION = re.compile(r"\bdr ?([0-9]{1,9})(?: ?/ ?(.*?))?(?= ?(?:,|$|and dr ?[0-9]|\bdr ?[0-9]))")
_WEAPON = "(?:attacks?|weapons?|blades?)"
_METAL = "(?:silvered|silver|adamantine|cold iron|magical|magic)"
_NOT_OF_METAL = (
    rf"(?:(?:that|which) (?:are|is) ?n[o'’]?t(?: made (?:with|of|from))?|not(?: made (?:with|of|from))?) "
    rf"(?P<metals>{_METAL}(?: or {_METAL})*)(?: {_WEAPON})?"
)
_NONMAGICAL = re.compile(
    rf"(?P<lead>\(?(?:\b(?:from|by|with) )?)\b(?P<mundane>non-? ?magic(?:al)?|mundane)"
    rf"(?:,? non-?(?P<also>{_METAL}))?(?: {_WEAPON})?(?: {_NOT_OF_METAL})?\b\)?"
)
_FROM_WEAPONS = re.compile(rf"(?P<lead>\b(?:from|by|with) ){_WEAPON} {_NOT_OF_METAL}\b")
_EXCEPT = re.compile(r"(\()? ?\bexcept (?:for |from )?(?(1)([^()]*)\)|([^()]*)$)")
_EXCEPTION_SEPARATOR = re.compile(r" ?(?:, (?:or|and)\b|,|/|\bor\b|\band\b) ?")
_CONDITION = re.compile(
    r"\b(?:while|when|whenever|if|unless|from|against|in|during|that|one of|or|only|except|by)\b|\("
)
_RESERVED_WORDS = frozenset({
    "and", "or", "while", "when", "if", "for", "from", "except", "unless", "half", "critical", "dr", "none",
})  # fmt: skip


class Defence(NamedTuple):
    type: str  # a damage type, `ALL`, `PHYSICAL` or `REDUCTION`
    amount: int = 0  # 0 means that the damage is halved, ignored or doubled
    exceptions: tuple[tuple[str, ...], ...] = ()  # a hit with all tags of any one tuple bypasses the defence
    doubles_if_nonmagical: bool = False  # whether `amount` is doubled against a hit without the magic tag

    @property
    def exception_text(self) -> str:
        return " or ".join(" and ".join(tags) for tags in self.exceptions)

    @property
    def text(self) -> str:
        if self.type == REDUCTION:
            return f"DR {self.amount}/{self.exception_text or '—'}"
        text = f"{self.type} {self.amount}" if self.amount else self.type
        if self.doubles_if_nonmagical:
            text = f"{text} {DOUBLED_IF_NONMAGICAL}"
        return f"{text} except {self.exception_text}" if self.exceptions else text


class ParsedDefences(NamedTuple):
    defences: tuple[str, ...]
    unsupported: tuple[str, ...]  # the phrases that could not be parsed


def parse_defences(text: str, kind: DefenceKind) -> tuple[str, ...]:
    """Return the canonical defences in `text`, raising `UserError` for an unsupported phrase.

    `none` gives no defences.
    """
    defences, unsupported = parse_supported_defences(text, kind)
    if unsupported:
        examples = {"resist": "fire, cold 10; DR 5/silver", "immune": "fire, poison", "vulnerable": "fire, silver 5"}
        raise UserError(
            f"I cannot read {quote_input(unsupported[0])} in {kind}. Type one-word damage types, "
            f"like {examples[kind]}. "
            "The only conditions that I know are from nonmagical attacks, except, and for a resistance with an amount, "
            f"{DOUBLED_IF_NONMAGICAL}."
        )
    return defences


def parse_supported_defences(text: str, kind: DefenceKind) -> ParsedDefences:
    if len(text) > MAX_TEXT_LENGTH:
        raise UserError(f"{kind} takes at most {MAX_TEXT_LENGTH:,} characters.")
    defences: list[Defence] = []
    unsupported: list[str] = []
    for clause in _CLAUSE_SEPARATOR.split(text):
        clause_defences, unparsed = _parse_clause(_normalize_clause(clause), kind)
        defences += clause_defences
        if unparsed and not clause_defences:
            unsupported.append(" ".join(clause.split()))
        else:
            unsupported += unparsed
    texts = tuple(dict.fromkeys(defence.text for defence in defences))
    if len(texts) > MAX_DEFENCES:
        raise UserError(f"{kind} takes at most {MAX_DEFENCES} damage types.")
    if len("; ".join(texts)) > MAX_TEXT_LENGTH:  # longer text could not be parsed again
        raise UserError(f"{kind} takes at most {MAX_TEXT_LENGTH:,} characters, with each exception spelled out.")
    return ParsedDefences(texts, tuple(unsupported))


@lru_cache(maxsize=1024)
def parse_stored_defence(canonical_text: str) -> Defence:
    (defence,), _ = _parse_clause(
        _normalize_clause(canonical_text), "immune" if canonical_text.startswith(CRITICAL_HITS) else "resist"
    )
    return defence


def format_defences(canonical_texts: Iterable[str]) -> str:
    """Return text that `parse_defences` parses to `canonical_texts`."""
    clauses = []
    for exception, group in groupby(
        map(parse_stored_defence, canonical_texts), lambda defence: defence.type != REDUCTION and defence.exception_text
    ):
        names = ", ".join((defence._replace(exceptions=()) if exception else defence).text for defence in group)
        clauses.append(f"{names} except {exception}" if exception else names)
    return "; ".join(clauses)


def _normalize_clause(clause: str) -> str:
    clause = clause.lower().translate(DASHES).replace("damage reduction", "dr")
    clause = re.sub(r"\[([^\[\]]*)\]", r"\1", clause)  # a custom type may be in square brackets
    return " ".join(re.sub(r"\bdamages?\b|\.(?![0-9])", " ", clause).split()).replace(" ,", ",")


def _parse_clause(clause: str, kind: DefenceKind) -> tuple[list[Defence], list[str]]:
    """Return the defences in `clause` and its unparsed phrases.

    An unsupported condition invalidates the whole clause; any other unparsed phrase invalidates only itself.
    """
    if clause in ("", "none", "-", "n/a"):
        return [], []
    try:
        reductions = [_parse_reduction(match, kind) for match in _REDUCTION.finditer(clause)]
        defences, unparsed = _parse_conditional_items(_mark_doubling(_REDUCTION.sub("", clause)), kind)
    except UserError:
        return [], [clause]
    if any(_CONDITION.search(item_text) or _DOUBLING_MARK in item_text for item_text in unparsed):
        return [], [clause]
    return [*defences, *reductions], unparsed


def _mark_doubling(clause: str) -> str:
    """Replace each doubling phrase in `clause` with `_DOUBLING_MARK`, directly after the amount that it doubles."""
    if _DOUBLING_MARK in clause:
        raise UserError
    return _AMOUNT_THEN_DOUBLING.sub(rf"\1{_DOUBLING_MARK}\2", clause) if "double" in clause else clause


def _parse_reduction(match: re.Match[str], kind: DefenceKind) -> Defence:
    if kind != "resist" or not (amount := parse_number(match[1])):
        raise UserError
    alternatives = [] if match[2] is None or set(match[2]) == {"-"} else match[2].split(" or ")
    return Defence(
        REDUCTION, amount, tuple(tuple(map(_parse_name, alternative.split(" and "))) for alternative in alternatives)
    )


def _parse_conditional_items(clause: str, kind: DefenceKind) -> tuple[list[Defence], list[str]]:
    """Return the defences and unparsed phrases of `clause`, attaching each condition to the items that it qualifies."""
    match = _EXCEPT.search(clause) or _NONMAGICAL.search(clause) or _FROM_WEAPONS.search(clause)
    if match is None:
        return _parse_items(clause, kind)
    preceding, unparsed = _parse_conditional_items(clause[: match.start()], kind)
    following, unparsed_after = _parse_conditional_items(clause[match.end() :], kind)
    has_trailing_text = match.end() < len(clause) and not _SEPARATOR.match(clause, match.end())
    starts_item = not _SEPARATOR.split(clause[: match.start()])[-1].strip()
    if unparsed or (has_trailing_text and (match.re is _EXCEPT or match["lead"] or unparsed_after or not starts_item)):
        raise UserError
    if match.re is _EXCEPT:
        tags = [_parse_name(tag) for tag in _EXCEPTION_SEPARATOR.split(match[2] or match[3] or "")]
        covered = preceding[-1:] if match[1] and preceding and preceding[-1].amount else preceding
    else:
        tags = _get_bypass_tags(match)
        if has_trailing_text:  # nonmagical slashing
            covered = _filter_physical(following) or following
        elif preceding and (
            _filter_physical(preceding) or match["lead"] or not starts_item
        ):  # slashing from nonmagical attacks
            covered = _filter_physical(preceding) or preceding
        else:  # fire, nonmagical weapons
            covered = [Defence(PHYSICAL)]
            preceding += covered
    if not covered:
        raise UserError
    exceptions = tuple((tag,) for tag in tags)
    return [
        defence._replace(exceptions=tuple(dict.fromkeys(defence.exceptions + exceptions)))
        if defence in covered
        else defence
        for defence in (*preceding, *following)
    ], unparsed_after


def _filter_physical(defences: list[Defence]) -> list[Defence]:
    return [defence for defence in defences if defence.type in (*PHYSICAL_TYPES, PHYSICAL)]


def _get_bypass_tags(match: re.Match[str]) -> list[str]:
    groups = match.groupdict()
    metals = [groups.get("also"), *(groups["metals"] or "").split(" or ")]
    return [*([MAGIC] if groups.get("mundane") else []), *(_parse_name(metal) for metal in metals if metal)]


def _parse_items(text: str, kind: DefenceKind) -> tuple[list[Defence], list[str]]:
    defences, unparsed = [], []
    for item_text in filter(None, (segment.strip() for segment in _SEPARATOR.split(text))):
        try:
            defences.append(_parse_item(item_text, kind))
        except UserError:
            unparsed.append(item_text)
    return defences, unparsed


def _parse_item(item_text: str, kind: DefenceKind) -> Defence:
    if kind == "immune" and _CRITICAL_HITS.fullmatch(item_text):
        return Defence(CRITICAL_HITS)
    is_doubled = _DOUBLING_MARK in item_text
    if not (match := _ITEM.fullmatch(item_text)) or (is_doubled and kind != "resist"):
        raise UserError
    amount = match["amount"] or match["first"]
    if amount and (kind == "immune" or not parse_number(amount)):
        raise UserError
    return Defence(_parse_name(match["name"] or match["last"]), int(amount or 0), doubles_if_nonmagical=is_doubled)


def _parse_name(text: str) -> str:
    text = re.sub(f" {_WEAPON}$", "", text.strip())
    name = WORD_ALIASES.get(text, text)
    if not re.fullmatch(_NAME, name) or _RESERVED_WORDS.intersection(name.split("-")):
        raise UserError
    if _normalize_clause(name) != name or _NONMAGICAL.search(name):  # a name such as damage5 would not round-trip
        raise UserError
    return name
