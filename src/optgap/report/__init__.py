"""The report's page, and the lines that a run ends with. They read result tables only."""
