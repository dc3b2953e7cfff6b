"""Points, paths, rings, boxes and circles, and how they are read out of a program's values."""
