"""A program's values as the application holds them: inert, with one equality, one text and one JSON form."""
