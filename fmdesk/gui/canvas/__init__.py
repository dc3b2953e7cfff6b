"""Pictures on screen and in files."""
