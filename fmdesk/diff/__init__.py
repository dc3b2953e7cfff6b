"""What differs between two sources or two values."""
