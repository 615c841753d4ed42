"""Every rule that a clinician should check, as pure functions over frozen records."""
