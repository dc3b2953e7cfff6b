"""The SQLite library of cases: adding, searching, splitting and exporting them."""
