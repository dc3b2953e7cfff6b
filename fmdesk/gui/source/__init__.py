"""Two sources side by side."""
