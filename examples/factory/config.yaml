# A worked example on simulated data. docs/own-problem.md walks through it.
name: factory
studies: [custom]
custom:
  problem:
    file: examples/factory/schedule.lp
    predicted: [night, morning, afternoon, evening]
  table: examples/factory/simulated_prices.csv
  time: date
  methods: [mean, ls, spo_plus, random_forest]
