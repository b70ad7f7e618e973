"""Text decoding. A legacy encoding cannot be detected in a short file, so the caller supplies a fallback."""

lazy import chardet

from bot.errors import UserError
from bot.parsers.limits import MAX_BYTES
from bot.text_formatting import quote_input

DEFAULT_ENCODING = "cp1252"
# Each Windows code page, with its script and the Discord locales that use it.
_LEGACY_ENCODINGS = frozendict(
    {
        DEFAULT_ENCODING: ("Western European", ""),
        "cp1250": ("Central European", "cs hr hu pl ro"),
        "cp1251": ("Cyrillic", "bg ru uk"),
        "cp1253": ("Greek", "el"),
        "cp1254": ("Turkish", "tr"),
        "cp1255": ("Hebrew", ""),
        "cp1256": ("Arabic", ""),
        "cp1257": ("Baltic", "lt"),
        "cp1258": ("Vietnamese", "vi"),
        "cp874": ("Thai", "th"),
        "cp932": ("Japanese", "ja"),
        "cp949": ("Korean", "ko"),
        "gb18030": ("Simplified Chinese", "zh-CN"),
        "big5hkscs": ("Traditional Chinese", "zh-TW"),
    }
)
ENCODING_LABELS = frozendict(
    {encoding: f"{encoding}: {alphabet}" for encoding, (alphabet, _) in _LEGACY_ENCODINGS.items()}
)
_UNICODE_ENCODINGS = [
    "ascii",
    "utf-8",
    "utf-8-sig",
    "utf-16",
    "utf-16-le",
    "utf-16-be",
    "utf-32",
    "utf-32-le",
    "utf-32-be",
]
_ENCODING_HINT = "with the encoding option set to its alphabet, like cp1250, or save it as UTF-8"


def get_locale_encoding(locale: str) -> str:
    return next(
        (encoding for encoding, (_, locales) in _LEGACY_ENCODINGS.items() if locale in locales.split()),
        DEFAULT_ENCODING,
    )


def require_known_encoding(encoding: str) -> None:
    """Raise `UserError` if `encoding` is unknown, even when the file needs no fallback encoding."""
    if encoding not in _LEGACY_ENCODINGS:
        decode_text(b"", encoding)


def decode_text(data: bytes, fallback_encoding: str) -> tuple[str, tuple[str, ...]]:
    """Return the decoded `data`, and a warning if it was not Unicode and `fallback_encoding` was used."""
    try:
        detection = chardet.detect(
            data,
            max_bytes=MAX_BYTES,
            include_encodings=[*_UNICODE_ENCODINGS, fallback_encoding],
            no_match_encoding=fallback_encoding,
            compat_names=False,
        )
    except ValueError:
        raise UserError(
            f"I know no encoding called {quote_input(fallback_encoding)}. Pick one of those offered, like cp1250."
        ) from None
    encoding = detection["encoding"] or fallback_encoding
    try:
        text = data.decode(encoding).lstrip("\ufeff")
    except UnicodeDecodeError:
        text = None
    if text is None or "\x00" in text:
        raise UserError(
            f"That file is not text in Unicode or {fallback_encoding}. If it is text, import it again {_ENCODING_HINT}."
        )
    if encoding in _UNICODE_ENCODINGS:
        return text, ()
    return text, (
        f"The file is not Unicode, so it was read as {fallback_encoding}. If a letter looks wrong, "
        f"import it again {_ENCODING_HINT}.",
    )
