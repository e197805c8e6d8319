"""The methods that a config can list. A module that defines METHOD is one, under its own name."""
