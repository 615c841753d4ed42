"""Does the work: claim, screen, commit."""
