# Draw instances, fit methods on them, and score the fits on test data.
# The batches are not outputs, since Snakemake deletes those of a job that is stopped.


rule fit_and_score:
    input:
        earlier_jobs,
    output:
        touch(f"{SCRATCH}/{{run}}/fit_and_score/{{job}}"),
    log:
        f"{RESULTS}/logs/fit_and_score/{{run}}/{{job}}.log",
    priority: urgency
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=megabytes,
        runtime=minutes,
    params:
        orders=orders_file,
    shell:
        "run_script fit_and_score {params.orders:q} {wildcards.job} 2>&1 | tee {log:q}"


use rule fit_and_score as solve_milps with:
    output:
        touch(f"{SCRATCH}/{{run}}/solve_milps/{{job}}"),
    log:
        f"{RESULTS}/logs/solve_milps/{{run}}/{{job}}.log",
