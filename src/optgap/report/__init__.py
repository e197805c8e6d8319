"""Figures, claims and the HTML page. They read result tables only."""
