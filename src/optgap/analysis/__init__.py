"""Estimates, intervals and the parts that all figures share. They read stored tables alone."""
