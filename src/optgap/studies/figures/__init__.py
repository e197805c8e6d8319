"""One module per study, with one function per figure."""
