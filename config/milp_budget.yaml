# Is the regularized gap's poor showing due to the loss, or to the solver's budget?
# It takes 65 core-minutes, nearly all for the twelve solves at the paper's protocol.
name: milp_budget
studies: [knapsack]
knapsack:
  n: 100
  degree: 3
  instances: 12
  milp: {start: none, time_limit: [2, 10, 300]}
  milp_also:
    - {start: descent, time_limit: [2, 10]}
  stored_milps: false
