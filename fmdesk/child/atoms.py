"""Reads the tagged atoms that layout.py writes. The application uses it too."""

from collections.abc import Callable
from decimal import Decimal
from fractions import Fraction
from typing import Any

ATOM_READERS: dict[str, Callable[..., Any]] = {
    "int": lambda digits: int(digits, 16),
    "bytes": bytes.fromhex,
    "complex": complex,
    "fraction": lambda numerator, denominator: Fraction(int(numerator, 16), int(denominator, 16)),
    # A signalling NaN raises when it is compared.
    "decimal": lambda text: Decimal(text.replace("sNaN", "NaN")),
}
