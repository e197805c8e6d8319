"""From a config to jobs, and from jobs to tables. Nothing here knows Snakemake."""
