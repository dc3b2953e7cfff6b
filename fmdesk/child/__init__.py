"""What runs beside case code. Standard library and relative imports only: see boot.py."""
