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
    params:
        order=order(job_at("fits", "{study}", "{key}")),
    shell:
        "{PYTHON} {SCRIPTS}/fit_and_score.py {params.order:q} {output:q} 2>&1 | tee {log:q}"


use rule fit_and_score as solve_milps with:
    input:
        needs(job_at("milps", "{study}", "{key}")),
    output:
        directory(f"{RESULTS}/milps/{{study}}/{{key}}"),
    log:
        f"{RESULTS}/logs/solve_milps/{{study}}/{{key}}.log",
    params:
        order=order(job_at("milps", "{study}", "{key}")),
