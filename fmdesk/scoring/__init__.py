"""Tasks for models, and their answers in bulk."""
