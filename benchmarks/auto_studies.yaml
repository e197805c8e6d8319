# The automatic blend beside each study's own methods, on a seed that its design never saw.
name: auto_studies
seed: 101
studies: [portfolio, knapsack, multiclass, shortest_path]
portfolio: {methods: [ls, spo_plus, auto], instances: 10, test_days: 50}
knapsack: {methods: [ls, spo_plus, reg, auto], instances: 15, milp: {instances: 0}}
multiclass: {methods: [ls, spo_plus, auto], instances: 50, test_size: 20000}
shortest_path: {methods: [ls, spo_plus, absolute, auto], instances: 6, test_size: 5000}
