"""Decision problems: what to choose, given costs, and what a wrong prediction loses."""
