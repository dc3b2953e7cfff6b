"""The small edits that a search tries. Each changes as few characters as it can, so formatting is kept."""
