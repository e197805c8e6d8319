# The default run: the paper's full grid. The MILP at the paper's budget comes from stored fits.
# Every grid key takes one value or a list. README.md beside this file lists all keys.
name: reproduction
seed: 0
studies: [portfolio, knapsack, multiclass, guarantees]
solver: auto

portfolio:
  methods: [ls, spo_plus]
  m: [10, 15, 20, 25, 30]
  n: [100, 200, 300, 400, 500]
  instances: 100
  test_days: 10
  factor_lag: 0
  prices: {source: snapshot}
  factors: {source: snapshot}

knapsack:
  methods: [ls, spo_plus, reg]
  m: 10
  k: 5
  n: [100, 200, 300, 400, 500]
  degree: [1, 3, 5]
  noise: 0.1
  truth: positive
  instances: 30
  test_size: 10000
  # A local search makes every fit of reg, and 2 instances of each cell then get 2 s of MILP.
  # Give a time_limit, and all of them get a MILP.
  milp: {lam: 0.01, start: descent}

multiclass:
  methods: [ls, spo_plus]
  m: 4
  k: 4
  intercept: false
  n: [100, 200, 300, 400, 500, 600, 700, 800, 900, 1000]
  instances: 100
  test_size: 100000
