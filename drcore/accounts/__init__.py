"""People, and their logins."""
