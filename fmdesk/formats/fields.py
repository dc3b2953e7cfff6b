"""Finds the parts of a case in a record whose field names we do not know."""

from os import PathLike

from fmdesk.model.errors import InputError

ROLES = (
    "broken",
    "attempt",
    "fixed",
    "id",
    "title",
    "category",
    "contract",
    "root_cause",
    "family",
    "evaluation_group",
)


class UnknownFields(InputError):
    """The user must say which of `keys` holds what."""

    def __init__(self, where: str | PathLike[str], cause: str, keys: tuple[str, ...] = ()) -> None:
        super().__init__(where, cause)
        self.keys = keys

    def __reduce__(self) -> tuple[type["UnknownFields"], tuple[str, str, tuple[str, ...]]]:  # type: ignore[override]
        return type(self), (self.where, self.cause, self.keys)
