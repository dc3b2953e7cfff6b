"""`desktop`: put fmdesk in the desktop's menu of applications."""

import re
import sys
from pathlib import Path

import click
import platformdirs

import fmdesk
from fmdesk.cli.output import say
from fmdesk.formats.write import write_errors_named, write_file
from fmdesk.model.errors import FmdeskError
from fmdesk.storage.shipped import shipped_folder


@click.command()
@click.option("--remove", is_flag=True, help="Take it out again.")
def desktop(remove: bool) -> None:
    """Add fmdesk, with its icon, to your menu of applications on Linux."""
    if sys.platform in ("win32", "darwin"):
        raise FmdeskError("This system does not use desktop entries.")
    data, resources = platformdirs.user_data_path(), shipped_folder("resources")
    entry, icon = data / "applications/fmdesk.desktop", data / "icons/hicolor/scalable/apps/fmdesk.svg"
    if remove:
        for path in (entry, icon):
            with write_errors_named(path):
                path.unlink(missing_ok=True)
        say(f"Removed {entry}")
        return
    # This very copy, which need not be on the PATH, nor even installed.
    folder = str(Path(fmdesk.__file__).resolve().parent.parent).replace("\\", "\\\\")
    start = f"Exec={_quoted(sys.executable)} -m fmdesk %F\nPath={folder}"
    write_file(icon, (resources / "icons" / "fmdesk.svg").read_bytes())
    write_file(entry, (resources / "fmdesk.desktop").read_text().replace("Exec=fmdesk %F", start).encode())
    say(f"Wrote {entry}")


def _quoted(argument: str) -> str:
    """Escaped once as an argument, and again as a value of the file."""
    escaped = re.sub(r'["`$\\]', r"\\\g<0>", argument)
    return '"' + escaped.replace("\\", "\\\\").replace("%", "%%") + '"'
