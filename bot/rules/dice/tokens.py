"""Tokenize an amount into numbers, dice, operators and words."""

import re
from enum import Enum
from typing import NamedTuple

from bot.errors import UserError
from bot.text_formatting import quote_input

MAX_LENGTH = 200
DASHES = str.maketrans(dict.fromkeys("‐‑‒–—―−﹣－", "-"))
_FULL_WIDTH = frozendict(
    {code + 0xFEE0: code for code in range(ord("!"), ord("~") + 1)}
)  # not NFKC, which reads 2² as 22
_SIGNS = frozendict({
    "+": "+", "plus": "+", "-": "−", "minus": "−", "*": "×", "x": "×", "×": "×", "times": "×", "/": "/", "÷": "/",
})  # fmt: skip
_LETTER_PATTERN = r"[^\W\d_]"


class TokenKind(Enum):
    """Token categories. Each value is a regular expression, and they are tried in declaration order."""

    DICE = (
        r"(?:[0-9]+ ?)?d ?(?:[0-9]+|%)(?:(?!x ?[0-9(])[a-z]{1,2}[<>]?[0-9]+|k[hl]?\b|![<>]?[0-9]*)*"
        r"(?: ?\([0-9*~!, >-]+\))?"  # the faces of a pasted roll
    )
    NUMBER = r"[0-9]{1,3}(?:,[0-9]{3})+(?![0-9]| ?d ?[0-9%])|[0-9]+"
    SIGN = rf"[-+*/×÷]|(?:plus|minus|times)(?!{_LETTER_PATTERN})|x(?= ?(?:[0-9(]|d[0-9%]))"
    SEPARATOR = rf"(?<![0-9]),|,(?![0-9])|;|&|and(?!{_LETTER_PATTERN})"
    TYPE = r"\[[^\[\]]*\]"
    PARENTHETICAL = r"\([^()0-9]+\)"
    WORD = (
        rf"persistent {_LETTER_PATTERN}+|cold[ -]iron|ghost[ -]touch|"  # each of these pairs is one token
        rf"non[ -](?:lethal|magic(?:al)?)\b|(?![dkx]\b){_LETTER_PATTERN}+(?:['’-]{_LETTER_PATTERN}+)*"
    )
    OPEN = r"\("
    CLOSE = r"\)"
    TOTAL = r"= ?[*`]*-?[0-9]+(?:,[0-9]{3})*[*`]*"


_TOKEN_REGEX = re.compile(
    "|".join(f"(?P<{kind.name}>{kind.value})" for kind in TokenKind) + r"|(?P<skip> |[.!]$)|.", re.I
)


class Token(NamedTuple):
    kind: TokenKind
    text: str  # in lower case; a sign is one of + − × /
    remaining_text: str  # the input from this token onward, quoted in errors


def normalize_input(text: str) -> str:
    if len(text) > MAX_LENGTH:
        raise UserError(f"Dice can be at most {MAX_LENGTH} characters long.")
    return " ".join(text.translate(_FULL_WIDTH).translate(DASHES).split())


def tokenize_text(text: str) -> list[Token]:
    tokens = []
    for match in _TOKEN_REGEX.finditer(text):
        token_text = match[0].lower()
        remaining_text = text[match.start() :]
        if match.lastgroup is None or any(char.isnumeric() and not char.isascii() for char in token_text):
            raise build_syntax_error(remaining_text)
        if match.lastgroup == "skip":
            continue
        kind = TokenKind[match.lastgroup]
        if kind is TokenKind.PARENTHETICAL:
            tokens += [token._replace(remaining_text=remaining_text) for token in tokenize_text(token_text[1:-1])]
        else:
            tokens.append(
                Token(
                    kind, _SIGNS.get(token_text, token_text) if kind is TokenKind.SIGN else token_text, remaining_text
                )
            )
    return tokens


def build_syntax_error(remaining_text: str) -> UserError:
    return UserError(
        f"I cannot read {quote_input(remaining_text)}. Type a number or dice, like 12, 2d6+3 or 1d8+2 fire."
    )
