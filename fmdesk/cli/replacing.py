"""What a command's output may take the place of."""

from pathlib import Path

from fmdesk.model.errors import InputError
from fmdesk.storage.store import refuse_kept_file


def refuse_to_replace(output: Path, force: bool, is_folder: bool = False) -> None:
    """Asked before the work is done, and not when it is over."""
    refuse_kept_file(output)
    if output.is_dir() and (not is_folder or any(output.iterdir())):
        raise InputError(output, "this folder is in the way; choose a new or empty one")
    if output.is_file() and not force:
        raise InputError(output, "it already exists; choose another name, or add --force")
