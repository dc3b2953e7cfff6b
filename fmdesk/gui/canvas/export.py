"""Pictures as PNG or SVG."""

from pathlib import Path

from PySide6.QtCore import QBuffer, QPoint, Qt
from PySide6.QtGui import QImage, QImageWriter, QPainter
from PySide6.QtSvg import QSvgGenerator
from PySide6.QtWidgets import QApplication, QWidget

from fmdesk.formats.write import write_file
from fmdesk.gui.canvas.canvas import Canvas
from fmdesk.gui.canvas.legend import Legend
from fmdesk.gui.canvas.link import Link
from fmdesk.gui.theme import GAP, Theme
from fmdesk.gui.widgets import ElidedLabel, column
from fmdesk.model.errors import InputError
from fmdesk.model.shape import Picture

_PNG_SCALE = 2


def export_picture(picture: Picture, title: str, colour: str, theme: Theme, path: Path) -> None:
    """One picture on a sheet of its own, with its caption and legend."""
    sheet, canvas, legend, caption = QWidget(), Canvas(theme), Legend(theme), ElidedLabel()
    sheet.setAttribute(Qt.WidgetAttribute.WA_DontShowOnScreen)
    sheet.setLayout(column(caption, (canvas, 1), legend, margin=GAP))
    caption.setText(" · ".join(filter(None, (title, picture.caption, *picture.notes))))
    canvas.show_picture(picture, colour)
    canvas.box.invertY(picture.y_down)
    legend.describe([canvas])
    link = Link([canvas], sheet)
    sheet.resize(720, 680)
    sheet.show()
    QApplication.processEvents()
    link.fit()
    QApplication.processEvents()
    try:
        export_widget(sheet, path)
    finally:
        sheet.close()
        sheet.deleteLater()


def export_widget(widget: QWidget, path: Path) -> None:
    suffix = path.suffix.lower()
    if suffix not in (".png", ".svg"):
        raise InputError(path, "a picture's name must end in .png or .svg")
    if suffix == ".png":
        write_png(widget_image(widget), path)
        return
    buffer, generator = QBuffer(), QSvgGenerator()
    generator.setOutputDevice(buffer)
    generator.setSize(widget.size())
    generator.setViewBox(widget.rect())
    generator.setResolution(widget.logicalDpiX())
    generator.setTitle("fmdesk picture")
    with QPainter(generator) as painter:
        widget.render(painter, QPoint())
    write_file(path, bytes(buffer.data().data()))


def widget_image(widget: QWidget) -> QImage:
    image = QImage(widget.size() * _PNG_SCALE, QImage.Format.Format_RGB32)
    image.setDevicePixelRatio(_PNG_SCALE)
    widget.render(image)
    return image


def write_png(image: QImage, path: Path) -> None:
    buffer = QBuffer()
    buffer.open(QBuffer.OpenModeFlag.WriteOnly)
    QImageWriter(buffer, b"PNG").write(image)
    write_file(path, bytes(buffer.data().data()))
