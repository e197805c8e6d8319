"""A run's answers in a few lines. Snakemake itself imports this, so it has to load fast."""

import csv
import json
from pathlib import Path
from typing import Any

# For each study of a run, the names of its "keys", "options", "tables" and "figures".
Contents = dict[str, dict[str, list[str]]]


def attached(root: Path, studies: Contents) -> dict[str, dict[str, Any]]:
    """Each figure's "findings" and "notes", as `analysis.plot.save` wrote them."""
    figures = [figure for study in studies.values() for figure in study["figures"]]
    return {name: json.loads((root / "figures" / f"{name}.json").read_bytes()) for name in figures}


def findings(root: Path, studies: Contents) -> list[dict[str, Any]]:
    """The fields of each `Finding`, and the figure that it comes from."""
    return [
        finding | {"figure": figure}
        for figure, extras in attached(root, studies).items()
        for finding in extras["findings"]
    ]


def last_lines(root: Path, studies: Contents) -> str:
    lines = _verdicts(root)
    for finding in findings(root, studies):
        lines += [finding["text"], *_aligned(finding["table"])]
        lines += [f"Warning: {warning}" for warning in finding["warnings"]]
    return "\n".join([*lines, f"Report: {(root / 'report.html').absolute()}"])


def _verdicts(root: Path) -> list[str]:
    with (root / "tables" / "claims.csv").open(newline="", encoding="utf-8") as file:
        claims = list(csv.DictReader(file))
    if not any(row["instances"] for row in claims):
        return ["This run tests none of the paper's claims."]
    return [
        "The paper's claims, each with its least favourable effect and 95% interval:",
        *_aligned([[row["claim"], row["verdict"], _evidence(row)] for row in claims]),
    ]


def _evidence(row: dict[str, str]) -> str:
    return row["result"] and " at ".join(filter(None, [row["result"], row["setting"]]))


def _aligned(rows: list[list[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return [("  " + "  ".join(map(str.ljust, row, widths))).rstrip() for row in rows]
