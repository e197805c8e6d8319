# The paper's three studies and three methods, too small to show anything but that they run.
name: smoke
studies: [portfolio, knapsack, multiclass]
portfolio: {m: 5, n: [40, 80], instances: 3}
knapsack: {n: [20, 40], degree: 3, instances: 3, test_size: 1000, milp: {time_limit: 0.3}}
multiclass: {n: [50, 100], instances: 3, test_size: 2000}
