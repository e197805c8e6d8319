"""A run's answers in a few lines. Snakemake itself imports this, so it has to load fast."""

import csv
from pathlib import Path


def recommendation(root: Path, studies: dict[str, dict[str, list[str]]]) -> str:
    """What the custom study's first caption opens with, and any warning that it ends with."""
    if "custom" not in studies:
        return ""
    caption = root / "figures" / f"{studies['custom']['figures'][0]}.txt"
    text, *warning = caption.read_text(encoding="utf-8").strip().partition(" Warning: ")
    return "".join([text.partition(" Each method was trained")[0], *warning])


def last_lines(root: Path, studies: dict[str, dict[str, list[str]]]) -> str:
    with (root / "tables" / "claims.csv").open(newline="", encoding="utf-8") as file:
        claims = list(csv.DictReader(file))
    width = max(len(row["claim"]) for row in claims)
    lines = [f"  {row['claim']:{width}}  {row['verdict']:12}  {_evidence(row)}" for row in claims]
    lines = ["The paper's claims, each with its least favourable effect and 95% interval:", *lines]
    if not any(row["instances"] for row in claims):
        lines = ["This run tests none of the paper's claims."]
    lines += [recommendation(root, studies), f"Report: {(root / 'report.html').absolute()}"]
    return "\n".join(line.rstrip() for line in lines if line)


def _evidence(row: dict[str, str]) -> str:
    return row["result"] and " at ".join(filter(None, [row["result"], row["setting"]]))
