# What the figures and the report depend on.

REPORT = [f"{RESULTS}/figures/{name}{kind}" for name in PLAN.figures for kind in (".png", ".pdf")]


def tables_behind(wildcards):
    tables = PLAN.tables_of[PLAN.figures[wildcards.figure]]
    return [f"{RESULTS}/tables/{table}.csv" for table in tables]


def figure_order(wildcards):
    study = PLAN.figures[wildcards.figure]
    code = code_digest(f"optgap.report.figures.{study}", "optgap.report.plot")
    keys = list(getattr(SETTINGS, study).grid())
    return json.dumps({"study": study, "figure": wildcards.figure, "keys": keys, "code": code})
