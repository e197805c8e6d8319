"""`optgap report`: make the figures, claims and page again from a folder's stored tables."""

import json
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from optgap.analysis.plot import save
from optgap.analysis.results import Results
from optgap.paper.verdicts import write_verdicts
from optgap.report import first_release
from optgap.report.page import write_page
from optgap.report.stored_tables import check_rows
from optgap.report.summary import Contents, last_lines
from optgap.studies.registry import STUDIES, figures_module
from optgap.sweep import folder
from optgap.sweep.manifest import FORMAT_VERSION


def rebuild(root: Path) -> str:
    """Write `figures/`, the claims and `report.html` in a results folder of any release.

    It reads `manifest.json` and `tables/` alone, and returns the lines that a run ends with.
    A folder that cannot be used raises a `ValueError`, before anything in it is replaced.
    """
    manifest = _read_manifest(root)
    try:
        with ExitStack() as stack:
            stack.callback(folder.claim(root).release)
            studies = _checked_contents(root, manifest)
            _write(root, studies, manifest["config"].get("methods", {}))
    except OSError as error:
        raise ValueError(f"cannot write the report in {root}: {error.strerror or error}") from None
    return last_lines(root, studies)


def _write(root: Path, studies: Contents, own_methods: dict[str, Any]) -> None:
    """What the rules plot_figure, judge_claims and write_report do."""
    results = {name: Results.of(root, study, own_methods) for name, study in studies.items()}
    for name, study in studies.items():
        for figure in study["figures"]:
            save(figures_module(name), figure, results[name])
    write_verdicts(root, results)
    write_page(root, studies)


def _read_manifest(root: Path) -> dict[str, Any]:
    path = root / "manifest.json"
    if not path.is_file():
        raise ValueError(
            f"{root} has no manifest.json. Give the folder of a run that finished, "
            "such as results/reproduction"
        )
    try:
        manifest = json.loads(path.read_bytes())
        version, studies = int(manifest["format_version"]), list(manifest["config"]["studies"])
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise ValueError(f"{path} cannot be read as a run's manifest: {error!r}") from None
    if version > FORMAT_VERSION or not set(studies) <= set(STUDIES):
        raise ValueError(f"{root} was written by a later release. Upgrade optgap to open it")
    return manifest


def _checked_contents(root: Path, manifest: dict[str, Any]) -> Contents:
    if "studies" not in manifest:
        return first_release.checked_contents(root, manifest["config"])
    for study in manifest["studies"].values():
        for table in study["tables"]:
            check_rows(root, table, manifest["rows"][table])
    return manifest["studies"]
