"""Users' text on its way in from a file, and out to a spreadsheet."""

from charset_normalizer import from_bytes

FORMULA_SIGNS = ("=", "+", "-", "@", "\t", "\r")


def decode(content: bytes) -> str:
    """Read UTF-8, UTF-16 with its byte order mark, or Windows' Western code page."""
    # With no chunk to sample, an encoding is judged only by whether the bytes are valid in it.
    # Judged by how much it looks like prose, a table of numbers and symbols is often misread.
    match = from_bytes(
        content,
        cp_isolation=["utf_8", "utf_16", "cp1252"],
        steps=1,
        chunk_size=0,
        preemptive_behaviour=False,
    ).best()
    if match is None:
        raise ValueError("is not text in UTF-8, UTF-16 or Windows-1252. Save it as UTF-8")
    return str(match)


def as_cell(cell: str) -> str:
    """A leading apostrophe stops a spreadsheet from running a cell as a formula."""
    return f"'{cell}" if cell.lstrip(" ").startswith(FORMULA_SIGNS) else cell
