"""What the fetch steps share: a cache that can be trusted, and patience with a busy service."""

import json
import sys
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import TypeVar

import pandas as pd
import tenacity
from tqdm import tqdm

from optgap.files import checksum, whole

T = TypeVar("T")
DOWNLOADS = Path("data/downloads")
TIMEOUT = (5, 30)  # seconds to connect, and to read
ATTEMPTS, FIRST_WAIT = 7, 2.0  # the waits double, and add up to two minutes
CUT_SHORT = "a reply that was cut short"
USE_SNAPSHOT = "Check the network, or use `source: snapshot`, which needs none"


class Busy(Exception):
    """A rate limit or a passing fault, for which it is worth asking again."""


@dataclass(frozen=True)
class Download:
    """A table in the cache. A record beside it holds its date and checksum."""

    path: Path

    def record(self) -> dict[str, str] | None:
        """None unless the table is there, and as it was stored."""
        try:
            record = json.loads(self.path.with_suffix(".json").read_bytes())
            return record if record["sha256"] == checksum(self.path) else None
        except (FileNotFoundError, ValueError, KeyError):
            return None

    def store(self, table: pd.DataFrame) -> None:
        with whole(self.path) as draft:
            table.to_csv(draft, index_label="date")
        record = {"fetched": today(), "sha256": checksum(self.path)}
        with whole(self.path.with_suffix(".json")) as draft:
            draft.write_text(json.dumps(record))

    def table(self) -> pd.DataFrame:
        return pd.read_csv(self.path, index_col=0, parse_dates=True)


def write_receipts(output: Path, days: dict[Download, int]) -> None:
    """Write this step's part of the table of downloads."""
    rows = [
        {"file": download.path.as_posix(), "days": count, **(download.record() or {})}
        for download, count in days.items()
    ]
    pd.DataFrame(rows).to_csv(output / "downloads.csv", index=False)


def patiently(request: Callable[[], T]) -> T:
    """Ask again, after ever longer waits, for as long as the service is `Busy`."""
    return tenacity.Retrying(
        retry=tenacity.retry_if_exception_type(Busy),
        wait=tenacity.wait_exponential(multiplier=FIRST_WAIT),
        stop=tenacity.stop_after_attempt(ATTEMPTS),
        before_sleep=_announce_wait,
        reraise=True,
    )(request)


def today() -> str:
    return datetime.now(UTC).date().isoformat()


def say(message: str) -> None:
    tqdm.write(message, file=sys.stderr)


def _announce_wait(state: tenacity.RetryCallState) -> None:
    cause = state.outcome and state.outcome.exception()
    say(f"Waiting {state.upcoming_sleep:g} s after {cause}.")
