"""From a source of prices and factors to daily returns that a study can draw from."""
