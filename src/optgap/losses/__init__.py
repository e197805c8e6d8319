"""Surrogate losses: the value per sample, and the training program that each one gives."""
