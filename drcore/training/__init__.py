"""Datasets, recipes and the one training loop."""
