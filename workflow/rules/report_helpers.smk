# What the figures, the claims and the report depend on, and what a finished run prints.

from optgap.files import checksum
from optgap.paper.claims import CLAIMS
from optgap.report.summary import last_lines
from optgap.resources import PACKAGE
from optgap.studies.registry import figures_module

PAGE = f"{RESULTS}/report.html"
VERDICTS = [f"{RESULTS}/tables/{table}.csv" for table in ("claims", "claims_evidence")]
FIGURES = [
    f"{RESULTS}/figures/{name}{kind}"
    for name in PLAN.figures
    for kind in (".png", ".pdf", ".csv", ".txt")
]
REPORT = [*FIGURES, *VERDICTS, PAGE]

# The report reads only what is named here, so files left by an earlier config cannot enter it.
CONTENTS = {
    name: {
        "keys": list(study.grid()),
        "tables": [table for table in PLAN.tables_of[name] if table != f"{name}_batches"],
        "figures": study.figures(),
    }
    for name, study in SETTINGS.chosen().items()
}
JUDGED = [name for name in CONTENTS if any(claim.study == name for claim in CLAIMS)]


def tables_of(studies):
    return [f"{RESULTS}/tables/{t}.csv" for study in studies for t in CONTENTS[study]["tables"]]


def tables_behind(wildcards):
    return [f"{RESULTS}/tables/{t}.csv" for t in PLAN.tables_of[PLAN.figures[wildcards.figure]]]


def figure_order(wildcards):
    study = PLAN.figures[wildcards.figure]
    code = code_digest(figures_module(study), "optgap.analysis.plot")
    keys = CONTENTS[study]["keys"]
    return json.dumps({"study": study, "figure": wildcards.figure, "keys": keys, "code": code})


def claims_order(wildcards):
    keys = {study: CONTENTS[study]["keys"] for study in JUDGED}
    return json.dumps({"keys": keys, "code": code_digest("optgap.paper.verdicts")})


def report_order(wildcards):
    code = [code_digest("optgap.report.page"), checksum(PACKAGE / "report" / "templates")]
    return json.dumps({"studies": CONTENTS, "code": code})


onsuccess:
    # After a run for some other target, the page on disk may be out of date.
    asked_for = any(job.rule.name == "write_report" for job in workflow.dag.jobs)
    if asked_for and Path(PAGE).exists():
        print(f"\n{last_lines(Path(RESULTS), CONTENTS)}\n", flush=True)
