"""The contact sheet: every fixture in every version."""
