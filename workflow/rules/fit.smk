# Fit one method on a batch of instances, and score it on test data.


rule fit_and_score:
    input:
        needs(job_at("fits", "{study}", "{key}")),
    output:
        directory(f"{RESULTS}/fits/{{study}}/{{key}}"),
    log:
        f"{RESULTS}/logs/fit_and_score/{{study}}/{{key}}.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=growing(2000),
        runtime=growing(10),
    params:
        order=order(job_at("fits", "{study}", "{key}")),
    shell:
        "run_script fit_and_score {params.order:q} {output:q} 2>&1 | tee {log:q}"


use rule fit_and_score as solve_milps with:
    input:
        needs(job_at("milps", "{study}", "{key}")),
    output:
        directory(f"{RESULTS}/milps/{{study}}/{{key}}"),
    log:
        f"{RESULTS}/logs/solve_milps/{{study}}/{{key}}.log",
    resources:
        mem_mb=growing(2000),
        runtime=milp_minutes,
    params:
        order=order(job_at("milps", "{study}", "{key}")),
