# Draw the figures.


rule plot_figure:
    input:
        tables_behind,
    output:
        multiext(f"{RESULTS}/figures/{{figure}}", ".png", ".pdf", ".csv", ".txt"),
    log:
        f"{RESULTS}/logs/plot_figure/{{figure}}.log",
    conda:
        ENVIRONMENT
    params:
        order=figure_order,
    shell:
        "{PYTHON} {SCRIPTS}/plot_figure.py {params.order:q} {RESULTS:q} 2>&1 | tee {log:q}"
