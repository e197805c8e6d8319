# Does Figure 2's finding rest on the snapshot's unadjusted splits, or on same-day factors?
# The paper's grid, four times over. All four variants get the same stocks and days.
name: robustness
studies: [portfolio]
portfolio:
  splits: [keep, repair]
  factor_lag: [0, 1]
