"""Repairs that come from outside the case."""
