# The paper's own MILP protocol: 450 solves of 300 s from no start, which is 37.5 core-hours.
# Give it no more --cores than the machine has, or each MILP gets less done in its time.
name: paper
knapsack:
  milp: {time_limit: 300, start: none}
  stored_milps: false
