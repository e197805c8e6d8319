"""Folders of stored results. Each is written whole, with the checksums of its files."""

import json
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from optgap.files import checksum, whole

CHECKSUMS = "checksums.json"
BATCH_NAME = re.compile(r"(\w+)-([0-9a-f]{16})(?:-([0-9a-f]{16}))?-(\d+)-(\d+)")


class JobError(RuntimeError):
    """A job cannot go on. The message says why, and needs no traceback."""


class BatchName(NamedTuple):
    """A batch's folder: its method, digests and instances. The first release's have no `code`."""

    method: str
    settings: str
    code: str
    first: int
    stop: int

    def __str__(self) -> str:
        return "-".join(str(part) for part in self if part != "")

    @classmethod
    def of(cls, folder: str) -> "BatchName | None":
        if match := BATCH_NAME.fullmatch(folder.rpartition("/")[2]):
            return cls(match[1], match[2], match[3] or "", int(match[4]), int(match[5]))
        return None


def names_in(parent: str) -> set[str]:
    """Listing a folder, unlike asking for a file, leaves NFS no stale note that one is absent."""
    try:
        return set(os.listdir(parent))  # noqa: PTH208
    except (FileNotFoundError, NotADirectoryError):
        return set()


@contextmanager
def storing(folder: Path) -> Iterator[Path]:
    """Give an empty folder to fill. If another job stores `folder` meanwhile, that one stays."""
    with whole(folder, replace=folder.exists()) as draft:
        draft.mkdir()
        yield draft
        files = {
            file.relative_to(draft).as_posix(): [file.stat().st_size, checksum(file)]
            for file in sorted(draft.rglob("*"))
            if file.is_file()
        }
        record = json.dumps({"folder": folder.name, "files": files})
        (draft / CHECKSUMS).write_text(record, encoding="utf-8")


def checksums(folder: Path) -> dict[str, tuple[int, str]]:
    """Each file's size and checksum, as stored. Empty if that record is missing or damaged."""
    try:
        record = json.loads((folder / CHECKSUMS).read_bytes())
        files = {name: (size, stored) for name, (size, stored) in record["files"].items()}
        return files if record["folder"] == folder.name else {}
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        return {}


def damage(folder: Path, *, only: str | None = None, by_size: bool = False) -> str:
    """What is wrong with a stored folder, or with `only` one file of it. Empty if nothing is."""
    if not (files := checksums(folder)):
        return f"its {CHECKSUMS} is missing or damaged" if folder.exists() else "it is missing"
    for name, (size, stored) in files.items():
        if only not in (None, name):
            continue
        try:
            if (found := (folder / name).stat().st_size) != size:
                return f"{name} has {found:,} bytes in place of {size:,}"
            if not by_size and checksum(folder / name) != stored:
                return f"{name} has changed since it was stored"
        except OSError as error:
            return f"{name} cannot be read: {error.strerror}"
    return ""
