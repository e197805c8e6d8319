# How the Snakemake workflow catalog shows this workflow.
usage:
  mandatory-flags:
    desc: Install optgap with pip into Snakemake's environment first, since it plans the jobs.
    flags: --rerun-incomplete
  software-stack-deployment:
    conda: true
    singularity: false
    singularity+conda: false
  report: true
