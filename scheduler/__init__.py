"""Finds work and sends results."""
