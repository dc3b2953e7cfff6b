"""Where cases and the user's data are kept."""
