"""Writing that leaves either a whole file or none, tables, and checksums."""

import csv
import hashlib
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

PARTIAL = ".partial-"


@contextmanager
def whole(path: Path, *, replace: bool = True) -> Iterator[Path]:
    """Give a scratch path to make a file or a folder at. It becomes `path` only on success.

    Without `replace`, a folder that is at `path` by then stays, and the draft is dropped.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=PARTIAL, dir=path.parent) as scratch:
        draft = Path(scratch) / path.name
        yield draft
        _flush(draft)
        if replace and draft.is_dir() and path.exists():
            # Deleting it in place could be stopped halfway.
            path.rename(draft.with_name(f"old-{path.name}"))
        try:
            draft.replace(path)
        except OSError:
            if replace or not path.is_dir():
                raise


def _flush(path: Path) -> None:
    """Otherwise a power cut could leave the new name on an empty file."""
    for file in filter(Path.is_file, [path, *path.rglob("*")]):
        with file.open("ab") as opened:
            os.fsync(opened.fileno())


def write_rows(path: Path, rows: list[dict[str, Any]]) -> None:
    """A CSV table. A column that a row lacks stays empty in it."""
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list({column: None for row in rows for column in row}))
        writer.writeheader()
        writer.writerows(rows)


def checksum(path: Path) -> str:
    """The SHA-256 of a file, or of the names and contents of the files in a folder."""
    if path.is_dir():
        listing = [(file.name, checksum(file)) for file in sorted(path.iterdir())]
        return hashlib.sha256(repr(listing).encode()).hexdigest()
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
