"""Measures of a model against labelled photographs."""
