"""Whose eye a file shows: headers, manifests and path patterns."""
