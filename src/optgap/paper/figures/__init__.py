"""Figures 2 to 4, a module per study."""
