"""Krita 5 is built on Qt 5, and Krita 6 on Qt 6. Each refuses the other's PyQt."""

from krita import Krita

if int(Krita.instance().version().split(".")[0]) >= 6:
    from PyQt6 import QtCore, QtWidgets
else:
    from PyQt5 import QtCore, QtWidgets

__all__ = ["QtCore", "QtWidgets"]
