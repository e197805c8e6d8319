"""What a run was made from."""

import platform
from importlib import metadata
from typing import Any

FORMAT_VERSION = 1
PACKAGES = ["optgap", "numpy", "scipy", "numba", "highspy", "pyomo", "gurobipy", "pandas"]
PACKAGES += ["scikit-learn", "matplotlib", "snakemake", "yfinance", "pandas-datareader"]


def manifest(config: dict[str, Any], checksums: dict[str, str]) -> dict[str, Any]:
    installed = {name: next(iter(metadata.distributions(name=name)), None) for name in PACKAGES}
    versions = {name: package.version for name, package in installed.items() if package}
    return {
        "format_version": FORMAT_VERSION,
        "config": config,
        "versions": {"python": platform.python_version(), **versions},
        "data_checksums": checksums,
    }
