"""Sweeps a PACS and fetches its photographs into the spool. Import it only where one is set."""
