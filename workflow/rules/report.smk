# Draw the figures, judge the paper's claims, and put both on one page.


report: "../report/workflow.rst"


rule plot_figure:
    input:
        tables_behind,
    output:
        report(
            f"{RESULTS}/figures/{{figure}}.png",
            caption="../report/figure.rst",
            category="Figures",
            labels={"figure": "{figure}"},
        ),
        multiext(f"{RESULTS}/figures/{{figure}}", *BESIDE_A_FIGURE),
        caption=f"{RESULTS}/figures/{{figure}}.txt",
    log:
        f"{RESULTS}/logs/plot_figure/{{figure}}.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=2000,
        runtime=30,
    params:
        order=figure_order,
        results=lambda _: RESULTS,
    shell:
        "run_script plot_figure {params.order:q} {params.results:q} 2>&1 | tee {log:q}"


rule judge_claims:
    input:
        tables_of(JUDGED),
    output:
        report(VERDICTS, caption="../report/claims.rst", category="Verdicts"),
    log:
        f"{RESULTS}/logs/judge_claims.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=2000,
        runtime=30,
    params:
        order=claims_order,
        results=lambda _: RESULTS,
    shell:
        "run_script judge_claims {params.order:q} {params.results:q} 2>&1 | tee {log:q}"


rule write_report:
    input:
        tables_of(CONTENTS),
        FIGURES,
        VERDICTS,
        f"{RESULTS}/manifest.json",
    output:
        report(PAGE, caption="../report/page.rst", category="Verdicts"),
    log:
        f"{RESULTS}/logs/write_report.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=2000,
        runtime=30,
    params:
        order=report_order,
        results=lambda _: RESULTS,
    shell:
        "run_script write_report {params.order:q} {params.results:q} 2>&1 | tee {log:q}"
