import pytest

from optgap.text import decode

WESTERN = [
    "",
    "€",
    "Köln",
    "Genève;Prix (€)\r\n1\xa0234,5;2\r\n",
    "date,€,£\n",
    "°C,m²,§",
    "1\n" * 9999 + "é",
]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_western_text_is_read_as_it_was_saved(encoding):
    assert [decode(text.encode(encoding)) for text in WESTERN] == WESTERN


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("text", ["\N{MINUS SIGN}1,5", "Łódź", "価格", "# coding: cp1252 é"])
def test_unicode_is_never_taken_for_a_code_page(text, encoding):
    mark = "" if encoding == "utf-8" else "\ufeff"
    assert decode((mark + text).encode(encoding)) == text


def test_other_bytes_are_refused():
    with pytest.raises(ValueError, match="Save it as UTF-8"):
        decode(bytes(range(256)))
