"""What a run was made from."""

import platform
from importlib import metadata
from typing import Any

FORMAT_VERSION = 1
# Snakemake's own process reports these, since a job's conda environment has neither.
DRIVERS = ["optgap", "snakemake"]
PACKAGES = ["numpy", "scipy", "numba", "highspy", "pyomo", "gurobipy", "pandas"]
PACKAGES += ["scikit-learn", "matplotlib", "yfinance", "pandas-datareader"]


def versions(names: list[str]) -> dict[str, str]:
    installed = {name: next(iter(metadata.distributions(name=name)), None) for name in names}
    return {name: package.version for name, package in installed.items() if package}


def manifest(
    config: dict[str, Any], checksums: dict[str, str], drivers: dict[str, str]
) -> dict[str, Any]:
    return {
        "format_version": FORMAT_VERSION,
        "config": config,
        "versions": {"python": platform.python_version(), **drivers, **versions(PACKAGES)},
        "data_checksums": checksums,
    }
