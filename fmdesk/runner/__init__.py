"""Starts, limits, cancels and reaps the children that run case code."""
