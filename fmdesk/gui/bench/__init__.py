"""The controls for writing, finding and breaking a repair."""
