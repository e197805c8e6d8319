# Snakemake applies this to every run. It looks beside the Snakefile, so the clone's root links here.

# Snakemake's lock outlives a killed run. The workflow takes one that the system releases.
nolock: true
rerun-incomplete: true
# The jobs are alike, so solving a program to choose the next one would only cost time.
scheduler: greedy
# Not software-env: trying --sdm conda changes no result.
# Not input: a table waits for other jobs in each run.
rerun-triggers: [mtime, params, code]
