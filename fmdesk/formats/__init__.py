"""One reader for each form of a case, and the writer."""
