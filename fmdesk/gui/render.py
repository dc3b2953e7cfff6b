"""The process that paints for api/rendering.py. It reads a folder's request, and writes the images there."""

import os
import pickle
import sys
from pathlib import Path

from fmdesk.api.overview import ContactSheet
from fmdesk.api.rendering import CANNOT_START
from fmdesk.gui.display import load_qt, prepare_display
from fmdesk.model.errors import FmdeskError


def main(folder: Path) -> None:
    figures, names, hidden = pickle.loads((folder / "request").read_bytes())
    if sys.platform == "linux":  # Elsewhere, only the system's own platform finds its fonts.
        os.environ["QT_QPA_PLATFORM"] = "offscreen"
    prepare_display(needs_screen=False)
    load_qt()
    from PySide6.QtWidgets import QApplication

    from fmdesk.gui.canvas.export import Panel, Sheet
    from fmdesk.gui.canvas.ink import Ink
    from fmdesk.gui.overview.painting import save_sheet
    from fmdesk.gui.theme import Theme

    QApplication(["fmdesk"])
    for name in names:
        theme = Theme(Path(name).stem)
        if isinstance(figures, ContactSheet):
            save_sheet(figures, theme, folder / name)
            continue
        panels = [
            Panel(picture, caption, Ink(theme, colour), picture.y_down != flipped)
            for picture, caption, colour, flipped in figures
        ]
        with Sheet(panels, theme, hidden) as sheet:
            sheet.save(folder / name)


if __name__ == "__main__":
    try:
        main(Path(sys.argv[1]))
    except FmdeskError as error:
        print(error, file=sys.stderr)
        sys.exit(CANNOT_START)
    os._exit(0)  # Taking Qt apart would only cost time.
