"""Checks that cases are what they claim to be, one at a time or on all cores."""
