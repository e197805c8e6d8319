# Join the batches into tables, and record what the run was made from.


# A list is named by its content and replaces the one before. So other parts give a new table even
# where Snakemake has no record of the old ones, as when results were copied without .snakemake/.
rule list_parts:
    output:
        f"{RESULTS}/parts/{{table}}/{{key}}.txt",
    log:
        f"{RESULTS}/logs/list_parts/{{table}}/{{key}}.log",
    localrule: True
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=500,
        runtime=5,
    params:
        parts=lambda wildcards: PLAN.tables[wildcards.table],
    shell:
        # The folders go in on standard input, since they can be too many for a command line.
        "printf '%s\\n' {params.parts:q} | run_script list_parts {output:q} 2>&1 | tee {log:q}"


rule join_table:
    input:
        parts=lambda wildcards: PLAN.tables[wildcards.table],
        listing=lambda wildcards: PART_LISTS[wildcards.table],
    output:
        f"{RESULTS}/tables/{{table}}.csv",
    log:
        f"{RESULTS}/logs/join_table/{{table}}.log",
    wildcard_constraints:
        table="|".join(PLAN.tables),
    localrule: True
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=500,
        runtime=10,
    params:
        code=code_digest("optgap.sweep.tables"),
    shell:
        "run_script join_table {input.listing:q} {output:q} 2>&1 | tee {log:q}"


rule write_manifest:
    input:
        # It comes after the tables, so that it never describes a run that did not get that far.
        TABLES,
    output:
        f"{RESULTS}/manifest.json",
    log:
        f"{RESULTS}/logs/write_manifest.log",
    localrule: True
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=500,
        runtime=5,
    params:
        order=manifest_order,
        code=code_digest("optgap.sweep.manifest"),
    shell:
        "run_script write_manifest {params.order:q} {output:q} 2>&1 | tee {log:q}"
