"""Loads the plug-in under PyQt6, with a stand-in for Krita 6's own module, and presses Fill Selection."""

import enum
import sys
import types
from unittest import mock

from PyQt6.QtWidgets import QApplication, QDockWidget

sys.modules["PyQt5"] = None  # Krita 6 refuses it
sys.modules["krita"] = krita = mock.Mock(DockWidget=QDockWidget)
krita.DockWidgetFactoryBase = types.SimpleNamespace(DockPosition=enum.Enum("DockPosition", "DockRight"))
program, application = krita.Krita.instance(), QApplication([])
program.version.return_value, program.activeDocument.return_value = "6.0.1 (git 1a2b3c)", None

__import__("daftgan_fill")
docker = krita.DockWidgetFactory.call_args.args[2]()
docker.fill.click()
print(docker.message.text())

document = program.activeDocument.return_value = mock.Mock()
document.colorModel.return_value, document.colorDepth.return_value = "RGBA", "U8"
program.readSetting.return_value = __file__  # not a program
docker.remove.click()
print(docker.message.text())
