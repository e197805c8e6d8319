# Ten methods on 27 standard tasks. docs/benchmark.md has the results, and says how to add a method.
name: benchmark
studies: [benchmark]
benchmark:
  methods: [mean, ls, spo_plus, pg, fenchel_young, blackbox, contrastive, ranking, boosted, auto]
  instances: 8
  test_size: 2000
  tasks:
    shortest_path: {degree: [1, 4, 8], n: [100, 1000]}
    knapsack_2d: {degree: [1, 4], n: [100, 1000]}
    tour: {degree: [1, 4], n: [100, 1000]}
    knapsack: {degree: [1, 5], n: [100, 1000]}
    multiclass: {n: [100, 1000]}
    portfolio: {m: [10, 30], n: 200}
    # For the published split, which shuffles the days, give split: shuffled.
    icon_knapsack: {capacity: [60, 120, 180], split: time}
    battery: {split: time}
    schedule: {number: 1, split: time}
