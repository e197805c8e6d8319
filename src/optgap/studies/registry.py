"""The studies that a config can name: each module that defines STUDY, under its own name."""

from optgap.discovery import defined_in, modules_defining
from optgap.studies.study import Study

STUDIES = dict(sorted(modules_defining("STUDY", "studies", "paper").items()))


def study_named(name: str) -> type[Study]:
    return defined_in(STUDIES[name], "STUDY")


def figures_module(study: str) -> str:
    """The module that has a function for each of the study's figures."""
    return f"{STUDIES[study].rpartition('.')[0]}.figures.{study}"
