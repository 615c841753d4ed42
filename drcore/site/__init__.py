"""What holds for a whole site: its home folder, its rules and its model."""
