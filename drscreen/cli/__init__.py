"""The commands, in groups. Each only parses, calls and prints."""
