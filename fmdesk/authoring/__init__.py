"""Makes cases out of other things: a user's own files, or a checkout of QuixBugs."""
