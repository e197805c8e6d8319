"""Numbers as people write them: $1,234.50, 1.234,50, (12.5), 3%."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from optgap.arguments import Array
from optgap.data.readers.grid import Text, filled, flags, matches

MARKS = (".", ",")
MISSING = r"|na|n/[ae]|n\.a\.|nan|null|none|<na>|#n/a(?: n/a)?|[-\x{2013}\x{2014}.]|--"

_CURRENCY = r"(?:[A-Z]{0,2}\p{Sc}|USD|EUR|GBP|CHF|JPY)"
_EXPONENT = r"(?:e[+-]?\d+)?"
_SPACE = r"[ '\x{2019}\x{a0}\x{202f}]"
_MINUS = r"[-\x{2212}\x{2013}]"


def _digits(decimal: str) -> str:
    """The pattern of a number with no sign, whose groups of thousands are whole."""
    group = f"(?:[{',' if decimal == '.' else '.'}]|{_SPACE})"
    lakhs = r"|[1-9]\d?(?:,\d\d)+,\d{3}" if decimal == "." else ""
    whole = rf"(?:\d+|[1-9]\d{{0,2}}(?:{group}\d{{3}})+{lakhs})"
    return rf"(?:{whole}(?:[{decimal}]\d*)?|[{decimal}]\d+){_EXPONENT}"


def _dressed(digits: str) -> str:
    """The pattern of those digits with a sign, a currency, or an accountant's brackets."""
    sign, before = f"(?:[+]|{_MINUS})", rf"(?:{_CURRENCY}\pZ*)?"
    amount = rf"{digits}(?:\pZ*(?:{_CURRENCY}|%))?"
    signed = f"(?:{sign}?{before}|{before}{sign}){amount}|{before}{amount}-"
    return rf"{signed}|{before}\({before}{amount}\)"


_WITH = {mark: _dressed(_digits(mark)) for mark in MARKS}
NUMBER = "|".join(_WITH.values())


def decimal_mark(text: Text) -> str | None:
    """The mark of most cells that can be read in only one way, if there are any."""
    point, comma = (matches(text, _WITH[mark]) for mark in MARKS)
    points, commas = (point & ~comma).sum(), (comma & ~point).sum()
    return None if points == commas == 0 else "." if points >= commas else ","


def has_mark(text: Text) -> Array:
    """Which cells are numbers whose value depends on the decimal mark."""
    return matches(text, ".*[.,].*") & matches(text, NUMBER)


def parse(text: Text, decimal: str, *, percent: float = 100) -> tuple[Array, Array]:
    """The values, NaN where there is none, and which cells are neither numbers nor missing.

    A number with a percent sign is divided by `percent`.
    """
    if decimal == ".":
        try:
            values = _floats(text, filled(text))
            return values, np.isinf(values)
        except pa.ArrowInvalid:
            pass  # not all are plain numbers
    text = pc.utf8_normalize(text, "NFKC")
    is_number = matches(text, _WITH[decimal])
    bare = pc.replace_substring_regex(text, f"(?i){_CURRENCY}", "")
    bare = pc.replace_substring_regex(bare, rf"{_MINUS}|\(", "-")
    bare = pc.replace_substring_regex(bare, f"[^-0-9eE{decimal}]", "")
    bare = pc.replace_substring_regex(bare, "^(.+)-$", r"-\1")
    values = _floats(pc.replace_substring(bare, ",", "."), is_number)
    values[flags(pc.match_substring(text, "%"))] /= percent
    return values, ~(is_number | matches(text, MISSING)) | np.isinf(values)


def _floats(text: Text, where: Array) -> Array:
    values = np.full(len(text), np.nan)
    values[where] = text.filter(where).cast(pa.float64()).to_numpy()
    return values
