"""The list of cases, and the library behind it."""
