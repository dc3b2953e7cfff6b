"""Recordings: seeking in one, aligning two, and explaining what they show."""
