# Prepare the data, and draw the instances.

for step in PLAN.step_rules:

    rule:
        name:
            step
        input:
            needs(job_at("data", step, "{key}")),
        output:
            directory(f"{RESULTS}/data/{step}/{{key}}"),
        log:
            f"{RESULTS}/logs/{step}/{{key}}.log",
        # A cluster's nodes often have no network.
        localrule: step.startswith("fetch_")
        conda:
            ENVIRONMENT
        threads: 1
        resources:
            mem_mb=growing(2000),
            runtime=growing(10),
        params:
            order=order(job_at("data", step, "{key}")),
        shell:
            "run_script prepare_data {params.order:q} {output:q} 2>&1 | tee {log:q}"


rule draw_instances:
    input:
        needs(job_at("instances", "{study}", "{key}")),
    output:
        directory(f"{RESULTS}/instances/{{study}}/{{key}}"),
    log:
        f"{RESULTS}/logs/draw_instances/{{study}}/{{key}}.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=growing(2000),
        runtime=growing(2),
    params:
        order=order(job_at("instances", "{study}", "{key}")),
    shell:
        "run_script draw_instances {params.order:q} {output:q} 2>&1 | tee {log:q}"
