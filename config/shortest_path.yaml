# Elmachtoub and Grigas's experiment. docs/shortest-path.md compares the results with theirs.
name: shortest_path
studies: [shortest_path]
shortest_path:
  methods: [ls, spo_plus, absolute]
  n: [100, 1000]
  degree: [1, 4, 8]
  noise: 0.5
  lasso: true
  instances: 10
  test_size: 10000
