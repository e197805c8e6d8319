"""Losses to train with. A module that defines LOSS is one, under its own name."""
