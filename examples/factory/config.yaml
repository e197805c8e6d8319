# A table with a row per day, on simulated data. docs/own-problem.md explains the keys.
name: factory
studies: [custom]
custom:
  problem:
    file: examples/factory/schedule.lp
    predicted: [night, morning, afternoon, evening]
  table: examples/factory/simulated_prices.csv
  time: date
  methods: [mean, ls, spo_plus, random_forest]
