"""report.html: one page that needs no other file, no script and no network."""

import base64
import json
import struct
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import jinja2
import numpy as np
import pandas as pd

from optgap.analysis.results import Results, read_stored
from optgap.analysis.style import shown
from optgap.paper import claims, verdicts
from optgap.paper.departures import PROTOCOL, departures, open_choices
from optgap.report.health import health
from optgap.report.summary import recommendation

MAX_ROWS = 500
# The tables that a study may publish about its data, with their headings.
DATA_TABLES = {"data_quality": "Data quality", "downloads": "Downloads"}
PIXELS_PER_CSS_PIXEL = 1.6
SECTIONS = ["custom", *PROTOCOL]


@dataclass(frozen=True)
class Figure:
    name: str
    png: str
    width: int
    caption: str
    numbers: pd.DataFrame


def page(root: Path, studies: dict[str, dict[str, list[str]]]) -> str:
    """`studies` gives each one's `keys`, `tables` and `figures`. No other file is read."""
    manifest = json.loads((root / "manifest.json").read_text(encoding="utf-8"))
    config = manifest["config"]
    order = [study for study in dict.fromkeys([*SECTIONS, *studies]) if study in studies]
    published = {table for study in studies.values() for table in study["tables"]}
    judged, evidence = (
        read_stored(root / "tables" / f"{name}.csv") for name in ("claims", "claims_evidence")
    )
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent / "templates"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["cell"] = _cell
    environment.tests["numeric"] = lambda column: column.dtype.kind in "iuf"
    return environment.get_template("report.html").render(
        manifest=manifest,
        config=config,
        config_text=json.dumps(config, indent=2, ensure_ascii=False),
        of_the_paper=any(study in PROTOCOL for study in studies),
        recommendation=recommendation(root, studies),
        claims={claim.name: claim for claim in claims.CLAIMS},
        verdicts=judged.fillna("").to_dict("records"),
        evidence=evidence,
        min_instances=verdicts.MIN_INSTANCES,
        figures={
            study: [_figure(root, name) for name in studies[study]["figures"]] for study in order
        },
        departures=departures(config),
        open_choices=open_choices(config),
        health=health({study: Results(root, studies[study]["keys"]) for study in order}),
        data_tables={
            name: (heading, _as_written(root / "tables" / f"{name}.csv"))
            for name, heading in DATA_TABLES.items()
            if name in published
        },
        max_rows=MAX_ROWS,
        constants=_constants,
    )


def _figure(root: Path, name: str) -> Figure:
    stem = root / "figures" / name
    png = stem.with_suffix(".png").read_bytes()
    (pixels,) = struct.unpack(">I", png[16:20])  # the first field of a PNG's header
    return Figure(
        name,
        base64.b64encode(png).decode(),
        round(pixels / PIXELS_PER_CSS_PIXEL),
        stem.with_suffix(".txt").read_text(encoding="utf-8").strip(),
        read_stored(stem.with_suffix(".csv")).dropna(axis="columns", how="all"),
    )


def _as_written(path: Path) -> pd.DataFrame:
    """A ticker such as 0700 is not a number."""
    return pd.read_csv(path, dtype=str, keep_default_na=False)


def _constants(table: pd.DataFrame) -> dict[str, Any]:
    """The columns with one value, which is said once to keep the table narrow."""
    same = [name for name in table if table[name].nunique(dropna=False) == 1]
    return {name: table[name].iloc[0] for name in same} if len(same) < table.shape[1] else {}


def _cell(value: Any) -> str:
    if pd.isna(value):
        return ""
    if isinstance(value, bool) or not isinstance(value, int | float | np.number):
        return shown(value)
    return f"{value:,.0f}" if 1000 <= abs(float(value)) < 1e12 else f"{value:.4g}"
