"""The errors that a user is meant to read."""

from os import PathLike


class FmdeskError(Exception):
    """Something the user can put right. The message says what."""


class InputError(FmdeskError):
    """Bad input, named by its file and its cause."""

    def __init__(self, where: str | PathLike[str], cause: str) -> None:
        super().__init__(f"{where}: {cause}")
        self.where, self.cause = str(where), cause

    def __reduce__(self) -> tuple[type["InputError"], tuple[str, str]]:
        return type(self), (self.where, self.cause)


class ManyCases(InputError):
    """One case was asked for, and the file or folder holds several."""


class Untrusted(InputError):
    """The code cannot be confined here, and the user has not allowed it to run."""


class FormatError(FmdeskError):
    """The cause alone, from code that does not know which file it is reading."""
