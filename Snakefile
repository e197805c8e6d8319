# The workflow is in workflow/. This file lets `snakemake` find it, and names the default target.


include: "workflow/Snakefile"


rule default:
    default_target: True
    input:
        rules.all.input,
