"""Finds the files to screen."""
