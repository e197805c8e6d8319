"""Ways to solve a training program. `fit.fit` is the one entry point."""
