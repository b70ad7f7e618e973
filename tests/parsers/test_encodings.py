import pytest

from bot.errors import UserError
from bot.parsers.encodings import ENCODING_LABELS, decode_text, get_locale_encoding

LOCALE_SAMPLES = [
    ("en-US", "cp1252", "Zoë"),
    ("pl", "cp1250", "Łucja Żółć"),
    ("cs", "cp1250", "Přemysl"),
    ("ru", "cp1251", "Ярослава"),
    ("el", "cp1253", "Ελένη"),
    ("tr", "cp1254", "Çağrı"),
    ("lt", "cp1257", "Žygimantė"),
    ("ja", "cp932", "さくら"),
    ("ko", "cp949", "민준"),
    ("zh-CN", "gbk", "李明"),
    ("zh-TW", "cp950", "陳偉"),
]


@pytest.mark.parametrize(("locale", "file_encoding", "name"), LOCALE_SAMPLES)
def test_locale_encoding_applies_only_to_non_unicode_text(locale, file_encoding, name):
    text = f"name;hp\r\n{name};12\r\n"
    fallback_encoding = get_locale_encoding(locale)
    decoded, (warning,) = decode_text(text.encode(file_encoding), fallback_encoding)
    assert decoded == text
    assert fallback_encoding in warning
    assert "encoding option" in warning
    for encoding in ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-32"):
        assert decode_text(text.encode(encoding), fallback_encoding) == (text, ())


@pytest.mark.parametrize("fallback_encoding", [*ENCODING_LABELS, "Windows-1250", "shift_jis", "latin-1"])
def test_ascii_text_has_no_warning(fallback_encoding):
    assert decode_text(b"name,hp\nTov,3", fallback_encoding) == ("name,hp\nTov,3", ())


def test_late_non_ascii_character_is_detected_as_utf8():
    text = "name,hp\n" * 50_000 + "Zoë,3"
    assert decode_text(text.encode(), "cp1250") == (text, ())


def test_late_non_ascii_character_uses_fallback_encoding():
    text = "name,hp\n" * 50_000 + "Łucja,3"
    assert decode_text(text.encode("cp1250"), "cp1250")[0] == text


@pytest.mark.parametrize("fallback_encoding", ["klingon", "zlib", "a\x00", ""])
def test_unknown_encoding_is_rejected(fallback_encoding):
    with pytest.raises(UserError, match="no encoding called"):
        decode_text(b"name,hp", fallback_encoding)
