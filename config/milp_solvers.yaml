# Is it HiGHS? The MILP from no start, at the largest n that Gurobi's free licence admits:
# 24 samples give 1,992 rows, of 2,000. Each of these takes 2 core-minutes:
#   snakemake --cores 1 --configfile config/milp_solvers.yaml
#   snakemake --cores 1 --configfile config/milp_solvers.yaml --config name=milp_gurobi solver=pyomo-gurobi
name: milp_highs
studies: [knapsack]
knapsack:
  methods: reg
  n: 24
  instances: 4
  milp: {start: none, time_limit: 10}
  milp_also:
    - {start: descent, instances: 0}
  stored_milps: false
