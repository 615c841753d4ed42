"""Alarms, programme figures, and which processes are alive."""
