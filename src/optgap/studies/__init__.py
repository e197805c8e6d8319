"""One module per study: its settings, its instances and its metric."""
