"""Runs a project's tests with pytest, in a scratch folder, and looks inside them."""
