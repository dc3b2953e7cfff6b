"""New inputs that keep what all of a case's fixtures have in common."""
