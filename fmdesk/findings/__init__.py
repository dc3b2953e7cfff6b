"""A case's findings, as one HTML page to attach to a bug report."""
