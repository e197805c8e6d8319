# snakemake --profile workflow/profiles/slurm --configfile config/paper.yaml
executor: slurm
jobs: 100
retries: 2
keep-going: true
latency-wait: 60

# For the rules that state none. Add your site's slurm_account and slurm_partition here.
default-resources:
  mem_mb: 2000
  runtime: 10

# Convex jobs take seconds, so several go in one submission, on at most `cores` cores.
cores: 4
local-cores: 1
groups:
  fit_and_score: convex
  plot_figure: figures
group-components:
  convex: 8
  figures: 8
