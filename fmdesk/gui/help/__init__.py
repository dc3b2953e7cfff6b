"""Finding out what the window can do. All of it comes from the table of commands."""
