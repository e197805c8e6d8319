# Join the batches into tables, and record what the run was made from.


rule join_table:
    input:
        lambda wildcards: PLAN.tables[wildcards.table],
    output:
        f"{RESULTS}/tables/{{table}}.csv",
    log:
        f"{RESULTS}/logs/join_table/{{table}}.log",
    wildcard_constraints:
        table="|".join(PLAN.tables),
    conda:
        ENVIRONMENT
    params:
        code=code_digest("optgap.sweep.tables"),
    shell:
        # The folders go in on standard input, since they can be too many for a command line.
        "printf '%s\\n' {input:q} | {PYTHON} {SCRIPTS}/join_table.py {output:q} 2>&1 | tee {log:q}"


rule write_manifest:
    output:
        f"{RESULTS}/manifest.json",
    log:
        f"{RESULTS}/logs/write_manifest.log",
    conda:
        ENVIRONMENT
    params:
        order=lambda _: json.dumps({"config": SETTINGS.resolved(), "checksums": PLAN.checksums}),
        code=code_digest("optgap.sweep.manifest"),
    shell:
        "{PYTHON} {SCRIPTS}/write_manifest.py {params.order:q} {output:q} 2>&1 | tee {log:q}"
