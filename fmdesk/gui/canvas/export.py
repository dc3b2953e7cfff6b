"""Pictures as PNG or SVG."""

from collections.abc import Collection, Sequence
from pathlib import Path
from typing import NamedTuple

from PySide6.QtCore import QBuffer, QEvent, QPoint, Qt
from PySide6.QtGui import QImage, QImageWriter, QPainter
from PySide6.QtSvg import QSvgGenerator
from PySide6.QtWidgets import QApplication, QWidget

from fmdesk.formats.write import picture_kind, write_file
from fmdesk.gui.canvas.canvas import Canvas
from fmdesk.gui.canvas.ink import Ink
from fmdesk.gui.canvas.legend import Legend
from fmdesk.gui.canvas.link import Extent, Link
from fmdesk.gui.theme import GAP, Theme
from fmdesk.gui.widgets import Message, column, row
from fmdesk.model.shape import Picture

_PNG_SCALE = 2


class Panel(NamedTuple):
    picture: Picture
    caption: str
    ink: Ink
    y_down: bool


class Sheet(QWidget):
    """Pictures with their captions and legend, laid out off screen. Use it in a `with`."""

    def __init__(
        self,
        panels: Sequence[Panel],
        theme: Theme,
        hidden: Collection[str] = (),
        extent: Extent | None = None,
    ) -> None:
        super().__init__()
        self.setAttribute(Qt.WidgetAttribute.WA_DontShowOnScreen)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setPalette(theme.palette())
        canvases, captions = [Canvas(theme) for _ in panels], [Message() for _ in panels]
        for part, canvas, caption in zip(panels, canvases, captions, strict=True):
            caption.setText(part.caption)
            canvas.show_picture(part.picture, part.ink.version, part.ink.other_version)
            canvas.hide_layers(hidden)
            canvas.box.invertY(part.y_down)
        legend, link = Legend(theme), Link(canvases, self)
        legend.hidden = set(hidden)
        legend.describe(canvases)
        sides = [
            (column(caption, (canvas, 1)), 1) for caption, canvas in zip(captions, canvases, strict=True)
        ]
        self.setLayout(column((row(*sides), 1), legend, margin=GAP))
        self.resize(max(720, 600 * len(panels)), 680)
        self.show()
        # Laying out takes a pass before the view is fitted, and the axes' labels take another after it.
        for _ in range(2):
            QApplication.sendPostedEvents(None, QEvent.Type.LayoutRequest)
            link.fit(extent)
            self.grab()

    def __enter__(self) -> "Sheet":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def image(self) -> QImage:
        image = QImage(self.size() * _PNG_SCALE, QImage.Format.Format_RGB32)
        image.setDevicePixelRatio(_PNG_SCALE)
        self.render(image)
        return image

    def save(self, path: Path) -> None:
        if picture_kind(path) == ".png":
            write_png(self.image(), path)
            return
        buffer, generator = QBuffer(), QSvgGenerator()
        generator.setOutputDevice(buffer)
        generator.setSize(self.size())
        generator.setViewBox(self.rect())
        generator.setResolution(self.logicalDpiX())
        generator.setTitle("fmdesk picture")
        with QPainter(generator) as painter:
            self.render(painter, QPoint())
        write_file(path, bytes(buffer.data().data()))


def write_png(image: QImage, path: Path) -> None:
    write_file(path, png_bytes(image))


def png_bytes(image: QImage) -> bytes:
    buffer = QBuffer()
    buffer.open(QBuffer.OpenModeFlag.WriteOnly)
    writer = QImageWriter(buffer, b"PNG")
    writer.setCompression(35)  # A third quicker than the default, for a file 3% larger.
    writer.write(image)
    return bytes(buffer.data().data())
