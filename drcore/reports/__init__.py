"""HTML pages and CSV exports."""
