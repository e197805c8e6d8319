"""How the solvers did: certificates, fallbacks, MILP gaps and times."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import pandas as pd

from optgap.analysis.results import Results
from optgap.analysis.style import described, look_of
from optgap.paper.claims import MILP_KEYS

CERTIFICATE = ["status", "objective", "bound", "solver", "fallback", "seconds"]


@dataclass(frozen=True)
class Health:
    methods: pd.DataFrame
    milps: pd.DataFrame
    fallbacks: pd.DataFrame


def health(studies: dict[str, Results]) -> Health:
    """Each row covers all cells of a study. A method without certificates has no row."""
    methods, milps, fallbacks = [], [], []
    for study, results in studies.items():
        for (method, *options), fits in _fits(study, results):
            name = {"Study": study, "Method": look_of(method).label}
            if method == "reg":
                settings = described(dict(zip(MILP_KEYS, options, strict=True)))
                milps.append({"Study": study, "Settings": settings} | _of_milps(fits))
                name["Method"] += f" ({settings})" if settings else ""
            methods.append(name | _of_fits(fits))
            reasons = fits["fallback"].value_counts().items()
            fallbacks += [name | {"Fits": count, "Reason": why} for why, count in reasons]
    return Health(pd.DataFrame(methods), pd.DataFrame(milps), pd.DataFrame(fallbacks))


def _fits(study: str, results: Results) -> Iterable[tuple[Any, pd.DataFrame]]:
    """One row per fit, although a table may repeat a fit for each test day. Grouped by method."""
    columns = [*results.keys, "instance", "method", *MILP_KEYS, *CERTIFICATE, "milp_improved"]
    table = pd.concat(chunk.drop_duplicates() for chunk in results.chunks(study, columns))
    if not {"method", "status", "seconds"} <= set(table):
        return []
    table = table.reindex(columns=list(dict.fromkeys(columns)))
    fits = table.dropna(subset="status").drop_duplicates()
    return fits.groupby(["method", *MILP_KEYS], dropna=False)


def _of_fits(fits: pd.DataFrame) -> dict[str, Any]:
    routes = fits["solver"].value_counts()
    return {
        "Fits": len(fits),
        "Certified": (fits["status"] == "optimal").sum(),
        "Fallbacks": fits["fallback"].notna().sum(),
        "Median time": fits["seconds"].median(),
        "Longest": fits["seconds"].max(),
        "Total": fits["seconds"].sum(),
        "Solver": ", ".join(routes.index),
    }


def _of_milps(fits: pd.DataFrame) -> dict[str, Any]:
    # A solved MILP has no gap, even where rounding leaves a trace of loss above a bound of 0.
    unsolved = fits["status"] != "optimal"
    gaps = (1 - fits["bound"] / fits["objective"]).clip(lower=0).where(unsolved, 0).fillna(0)
    improved = fits["milp_improved"].dropna()
    return {
        "MILPs": len(fits),
        "Solved": (~unsolved).sum(),
        "Bettered their start": improved.astype(bool).sum() if len(improved) else None,
        "Median gap": f"{gaps.median():.1%}",
        "Largest gap": f"{gaps.max():.1%}",
    }
