"""The controls and panes for stepping through two recordings."""
